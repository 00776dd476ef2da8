"""`fit` and `evaluate` on text: from whatever users hand over to a feed of batches."""

import hashlib
import itertools
import json
import math
import warnings
from collections.abc import Callable, Container, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasmt._support.options import check_count, check_positive
from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus
from kerasmt.tasks import fine_tuning
from kerasmt.tasks.defaults import suitable_batch_tokens
from kerasmt.text.elements import Columns, checked_weights
from kerasmt.text.tokenizing import tokenize_corpus
from kerasmt.tokens.batches import Batches, SentenceBatches, report_skipped, trainable_rows
from kerasmt.tokens.token_ids import Examples, check_lengths
from kerasmt.training.feeds import (
    MOST_TO_REPLAY,
    TYPICAL_TOKENS,
    CorpusFeed,
    Feed,
    PipelineFeed,
    Replayed,
    count_of,
    elements_of,
)
from kerasmt.training.loop import Validation, listed
from kerasmt.training.optimizer import ScheduledAdam, fixed_rate, innermost
from kerasmt.training.run import Run
from kerasmt.training.strategies import from_chief
from kerasmt.training.trainer import Logs, Trainer

Corpus = ParallelCorpus | TextCorpus

_PIPELINE = "a pipeline"
_EVALUATION_TOKENS = 2048
_TYPICAL_EXAMPLES = 16_000


class Fitting(Trainer):
    """The part of a task that trains and evaluates."""

    seed: int
    _figures: keras.callbacks.Callback
    _steps_trained = 0

    @property
    def provenance(self) -> dict[str, str]:
        """The `parent` preset, and the `credit` and `licence` that a preset's card passes on."""
        return self.backbone.provenance

    @provenance.setter
    def provenance(self, provenance: dict[str, str]) -> None:
        self.backbone.provenance = provenance

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int | None = None,
        verbose: Any = "auto",
        callbacks: Any = None,
        *,
        validation_data: Any = None,
        validation_split: float = 0.0,
        batch_tokens: int | None = None,
        minutes: float | None = None,
        shuffle: bool = True,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: int | Container[int] = 1,
        validation_minutes: float | None = None,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Train, with Keras's progress bar, history and callbacks.

        A corpus is shuffled and bucketed by length. A pipeline is read afresh in each epoch, and
        keeps its own batches. Sentences that are blank or longer than the preprocessor's
        `max_length` are skipped, with a warning that says how many.

        Args:
            x: A corpus, a list, or a pipeline: a `tf.data.Dataset`, a `PyDataset` or a generator.
            y: The targets, if `x` is a list of sources.
            batch_size: Sentences in a batch, over all replicas.
            epochs: 1 by default, or as many as fit into `minutes`. A preset that is fine-tuned on
                fewer than 1,000 examples takes at most 6, unless this says otherwise.
            verbose: As in Keras. 2 also prints a line each minute.
            callbacks: As in Keras.
            validation_data: A corpus, a pipeline, or `(sources, targets)` and perhaps weights.
            validation_split: Hold out this share instead. No source lands on both sides.
            batch_tokens: Tokens in a batch, in place of `batch_size`. If both are left out, this
                is chosen to suit the corpus.
            minutes: Stop after this much training time, with a schedule that fits it.
            shuffle: If false, batches follow the corpus's order.
            sample_weight: Multiplies the loss of each example of a corpus or a list.
            initial_epoch: As in Keras.
            steps_per_epoch: As in Keras. An endless pipeline needs this or `minutes`.
            validation_steps: As in Keras.
            validation_batch_size: As in Keras.
            validation_freq: As in Keras.
            validation_minutes: Within a long epoch, also validate this often.
        """
        _refuse_others("fit", kwargs)
        for name, value in {"minutes": minutes, "validation_minutes": validation_minutes}.items():
            if value is not None:
                check_positive(name, value)
        if epochs is not None or minutes is None:
            epochs = 1 if epochs is None else epochs
            check_count("epochs", epochs, least=0)
        if steps_per_epoch is not None:
            check_count("steps_per_epoch", steps_per_epoch)
        if isinstance(validation_freq, int):
            check_count("validation_freq", validation_freq)
        data = self._corpus_or_pipeline(x, y, sample_weight, steps_per_epoch)
        if validation_split and validation_data is None:
            data, validation_data = self._split(data, validation_split, sample_weight)
        validation = None
        if validation_data is not None:
            feed = self._evaluation_feed(
                *_with_weights(validation_data), validation_steps, validation_batch_size
            )
            validation = Validation(feed, validation_steps, validation_freq, validation_minutes)

        if isinstance(data, Corpus):
            if epochs is None and "parent" in self.provenance:
                epochs = fine_tuning.most_epochs(len(data))
            examples = self._tokenized(data, bool(verbose))
            weights = None if sample_weight is None else checked_weights(sample_weight, len(data))
            feed = CorpusFeed(
                self._training_batches(examples, batch_size, batch_tokens, shuffle, weights),
                self._row_multiple(True),
            )
        else:
            _check_ends(data, steps_per_epoch or minutes, "steps_per_epoch or minutes")
            feed = self._pipeline_feed(
                data, batch_size, batch_tokens, steps_per_epoch, True, shuffle
            )

        def identity(stored: dict[str, Any] | None = None) -> dict[str, Any]:
            if stored and not stored.get("optimizer_options"):
                self._drop_optimizer_options()
            found = self._identity() | {"steps_per_epoch": steps_per_epoch}
            if isinstance(data, Corpus):
                return found | _corpus_identity(data, weights, feed, shuffle)
            return self._pipeline_identity(data, found, stored)

        self._agree_with_chief(feed, identity)
        run = Run(feed, steps_per_epoch, epochs, minutes, self._blank_state(feed), identity)
        run.begin_at(initial_epoch)
        if not initial_epoch:
            run.offset = self._offset(feed, in_whole_passes=not (steps_per_epoch or minutes))
        try:
            return self._run(run, validation, [*listed(callbacks), self._figures], verbose)
        finally:
            self._steps_trained = run.offset + run.step

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: Any = "auto",
        *,
        steps: int | None = None,
        return_dict: bool = False,
        sample_weight: Any = None,
        batch_tokens: int | None = None,
        callbacks: Any = None,
        **kwargs: Any,
    ) -> Logs:
        """The loss and the perplexity a token, and any compiled metrics. Nothing is skipped."""
        _refuse_others("evaluate", kwargs)
        feed = (
            x
            if isinstance(x, Feed)
            else self._evaluation_feed(x, y, sample_weight, steps, batch_size, batch_tokens)
        )
        logs = self._evaluate_feed(feed, steps, callbacks, verbose)
        return logs if return_dict else list(logs.values())

    def train_on_batch(
        self, x: Any, y: Any = None, return_dict: bool = False, sample_weight: Any = None
    ) -> Logs:
        """One update from these sentences. The default optimiser runs at about half its peak."""
        history = self.fit(
            self._one_batch(x, y, sample_weight), steps_per_epoch=1, verbose=0
        ).history
        logs = {name: values[0] for name, values in history.items()}
        return logs if return_dict else list(logs.values())

    def test_on_batch(
        self, x: Any, y: Any = None, return_dict: bool = False, sample_weight: Any = None
    ) -> Logs:
        return self.evaluate(
            self._one_batch(x, y, sample_weight), steps=1, verbose=0, return_dict=return_dict
        )

    def _as_corpus(self, x: Any, y: Any = None) -> Any:
        raise NotImplementedError

    def _optimizer_defaults(self) -> dict[str, Any]:
        if "parent" in self.provenance:
            rate = self.backbone.peak_learning_rate * fine_tuning.RATE_SHARE
            return {"learning_rate": rate, "epsilon": fine_tuning.EPSILON}
        return {"learning_rate": self.backbone.peak_learning_rate} | self.backbone.optimizer_options

    def _one_batch(self, x: Any, y: Any, weights: Any) -> Iterator[Any]:
        if not isinstance(x, dict):
            corpus = self._as_corpus(x, y)
            is_parallel = isinstance(corpus, ParallelCorpus)
            x = (
                {"source": corpus.sources, "target": corpus.targets}
                if is_parallel
                else {"text": list(corpus)}
            )
        return iter([x if weights is None else x | {"weight": weights}])

    def _corpus_or_pipeline(self, x: Any, y: Any, weights: Any, steps: int | None) -> Any:
        is_pipeline = isinstance(x, tf.data.Dataset | keras.utils.PyDataset)
        if isinstance(x, Iterator) and y is None and weights is None:
            x, is_pipeline = self._from_generator(x, steps)
        if is_pipeline and y is None and weights is not None:
            raise ValueError("A pipeline gives its own weights, as a third item of each element.")
        return x if is_pipeline and y is None else self._as_corpus(x, y)

    def _from_generator(self, generator: Iterator[Any], steps: int | None) -> tuple[Any, bool]:
        """A generator of plain examples, with no number of steps, must end: it is a corpus."""
        opening = list(itertools.islice(generator, 1))
        whole = itertools.chain(opening, generator)
        try:
            first = Columns.of(opening[0], len(self.preprocessor.tokenizers()))
        except (IndexError, ValueError):  # a corpus takes more forms of one example
            is_example = (
                not opening
                or not steps
                or all(isinstance(each, str) for each in _values(opening[0]))
            )
            return whole, not is_example
        if first.is_batch or not first.is_text:
            return whole, True
        return (Replayed(whole), True) if steps or first.weights else (whole, False)

    def _split(self, data: Any, share: float, weights: Any) -> tuple[Corpus, ...]:
        if not isinstance(data, Corpus):
            weights = Columns.of(
                next(elements_of(data)), len(self.preprocessor.tokenizers())
            ).weights
        if weights is not None:
            raise ValueError("With weights, give validation_data and not validation_split.")
        if not isinstance(data, Corpus):
            warnings.warn(
                "validation_split reads a pipeline once and whole. Give validation_data instead.",
                stacklevel=3,
            )
        corpus = self._as_corpus(data)
        return corpus.split(max(round(share * len(corpus)), 1))

    def _offset(self, feed: Feed, in_whole_passes: bool) -> int:
        """Carry on from where the last `fit` stopped, so that short ones see new batches."""
        done = max(self._steps_trained, int(self.optimizer.iterations.numpy()))
        length = feed.steps_per_pass if in_whole_passes else None
        return -(-done // length) * length if length else done

    def _row_multiple(self, training: bool) -> int:
        return self.distribute_strategy.num_replicas_in_sync * (
            self.accumulation_steps if training else 1
        )

    def _tokenized(self, corpus: Corpus, verbose: bool = False) -> Examples:
        if not len(corpus):
            raise CorpusError("The corpus is empty.")
        return tokenize_corpus(self.preprocessor, corpus, verbose)

    def _training_batches(
        self,
        examples: Examples,
        batch_size: int | None,
        batch_tokens: int | None,
        shuffle: bool,
        weights: np.ndarray | None = None,
    ) -> Batches:
        rows, skipped = trainable_rows(examples, self.preprocessor.max_length)
        report_skipped(skipped, len(rows))
        tokens = int(examples["target_ids"].lengths[rows].sum(dtype=np.int64)) + len(rows)
        sizes = _batch_sizes(batch_size, batch_tokens, suitable_batch_tokens(tokens))
        batch_size, batch_tokens = (size and size * self.accumulation_steps for size in sizes)
        noise = self.preprocessor.training_noise(examples, rows)
        return SentenceBatches(
            examples, rows, batch_size, batch_tokens, self.seed, shuffle, noise, weights
        )

    def _evaluation_batches(
        self,
        corpus: Corpus,
        batch_size: int | None,
        batch_tokens: int | None,
        weights: np.ndarray | None,
    ) -> Batches:
        examples = check_lengths(self._tokenized(corpus))
        sizes = _batch_sizes(batch_size, batch_tokens, _EVALUATION_TOKENS)
        return SentenceBatches(examples, np.arange(len(corpus)), *sizes, weights=weights)

    def _evaluation_feed(
        self,
        x: Any,
        y: Any,
        weights: Any,
        steps: int | None,
        batch_size: int | None,
        batch_tokens: int | None = None,
    ) -> Feed:
        data = self._corpus_or_pipeline(x, y, weights, steps)
        if not isinstance(data, Corpus):
            _check_ends(data, steps, "steps, or validation_steps to fit")
            return self._pipeline_feed(data, batch_size, batch_tokens, steps, False, False)
        weights = None if weights is None else checked_weights(weights, len(data))
        return CorpusFeed(
            self._evaluation_batches(data, batch_size, batch_tokens, weights),
            self._row_multiple(False),
        )

    def _pipeline_feed(
        self,
        pipeline: Any,
        batch_size: int | None,
        batch_tokens: int | None,
        steps: int | None,
        training: bool,
        shuffle: bool,
    ) -> PipelineFeed:
        _batch_sizes(batch_size, batch_tokens, 1)
        examples = count if 0 < (count := count_of(pipeline)) < math.inf else _TYPICAL_EXAMPLES
        default = (
            suitable_batch_tokens(TYPICAL_TOKENS * examples) if training else _EVALUATION_TOKENS
        )
        parts = self.accumulation_steps if training else 1
        return PipelineFeed(
            pipeline,
            self.preprocessor,
            self.distribute_strategy,
            self._row_multiple(training),
            batch_size and batch_size * parts,
            batch_tokens and batch_tokens * parts,
            default * parts,
            parts,
            training,
            shuffle,
            self.seed,
            steps,
        )

    def _identity(self) -> dict[str, Any]:
        options, loss = self.backbone.options, self._objective.loss
        tokenizers = self.preprocessor.tokenizers().values()
        return {
            "model": type(self.backbone).__name__,
            # A Keras cell's configuration holds a name that changes from one process to the next.
            **{k: v["class_name"] if isinstance(v, dict) else v for k, v in options.items()},
            "tokenizers": [tokenizer.fingerprint() for tokenizer in tokenizers],
            "optimizer": type(innermost(self.optimizer)).__name__,
            "learning_rate": fixed_rate(self.optimizer),
            "label_smoothing": self._objective.label_smoothing,
            "cooldown": getattr(innermost(self.optimizer), "cooldown", None),
            "optimizer_options": self._applied_optimizer_options(),
            "loss": loss
            if loss is None or isinstance(loss, str)
            else getattr(loss, "__name__", type(loss).__name__),
        }

    def _applied_optimizer_options(self) -> dict[str, float]:
        """Those that suit the corpus, unless the optimiser is the user's own."""
        options = dict(self.backbone.optimizer_options)
        return options if options.items() <= innermost(self.optimizer).get_config().items() else {}

    def _drop_optimizer_options(self) -> None:
        """A run that began without them, as in earlier releases, must end as it began."""
        if options := self._applied_optimizer_options():
            plain = ScheduledAdam().get_config()
            for name in options:
                setattr(innermost(self.optimizer), name, plain[name])
            self.make_train_function(force=True)

    def _pipeline_identity(
        self, data: Any, found: dict[str, Any], stored: dict[str, Any] | None
    ) -> dict[str, Any]:
        if stored and stored["corpus"] != _PIPELINE and count_of(data) < math.inf:
            # That run read a data set whole, as a corpus. A generator may never end.
            ends = itertools.islice(data, MOST_TO_REPLAY) if isinstance(data, Replayed) else data
            return stored | found | {"corpus": self._as_corpus(ends).fingerprint()}
        return found | {"corpus": _PIPELINE}  # nothing can be known of one without reading it

    def _agree_with_chief(self, feed: Feed, identity: Callable[[], dict[str, Any]]) -> None:
        """Workers must cut the same batches, though each may have drawn a seed of its own."""
        strategy = self.distribute_strategy
        if strategy.num_replicas_in_sync == 1:
            return
        own = hashlib.sha256(json.dumps(identity()).encode()).hexdigest()
        feed.seed, chiefs = json.loads(
            from_chief(strategy, lambda: json.dumps([feed.seed, own]).encode())
        )
        if chiefs != own:
            raise ValueError("This worker's corpus, tokenizers or options differ from the chief's.")


def _corpus_identity(
    corpus: Corpus, weights: np.ndarray | None, feed: Feed, shuffle: bool
) -> dict[str, Any]:
    return {
        "corpus": corpus.fingerprint(),
        "batches": [feed.steps_per_pass, shuffle],
        "sample_weight": None if weights is None else hashlib.sha256(weights.tobytes()).hexdigest(),
    }


def _with_weights(data: Any) -> tuple[Any, Any, Any]:
    """`validation_data` as `x`, `y` and weights. Three sentences or pairs are a corpus."""
    is_triple = isinstance(data, tuple) and len(data) == 3
    return data if is_triple and not isinstance(data[2], str | tuple) else (data, None, None)


def _batch_sizes(
    batch_size: int | None, batch_tokens: int | None, default_tokens: int
) -> tuple[int | None, int | None]:
    if batch_size is None:
        batch_tokens = default_tokens if batch_tokens is None else batch_tokens
        check_count("batch_tokens", batch_tokens)
    elif batch_tokens is None:
        check_count("batch_size", batch_size)
    else:
        raise ValueError("Give batch_size or batch_tokens, not both.")
    return batch_size, batch_tokens


def _values(element: Any) -> Any:
    if isinstance(element, dict):
        return element.values()
    return element if isinstance(element, tuple | list) else [element]


def _check_ends(pipeline: Any, limit: float | None, options: str) -> None:
    if count_of(pipeline) == math.inf and not limit:
        raise ValueError(f"The data set repeats for ever. Give {options}.")


def _refuse_others(method: str, options: dict[str, Any]) -> None:
    if options.pop("class_weight", None) is not None:
        raise ValueError("class_weight is not supported. sample_weight weighs each example.")
    if options:
        raise TypeError(f"{method} has no option {next(iter(options))!r}.")
