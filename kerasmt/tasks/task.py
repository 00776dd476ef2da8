"""What a translator and a language model share: training on text, scoring and storing."""

import hashlib
import json
import os
import warnings
from typing import Any, ClassVar, Self

import keras
import numpy as np

from kerasmt import atomic
from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus
from kerasmt.internals import classproperty, pop_validation_flag
from kerasmt.kernels.tensors import Tensor
from kerasmt.models.backbone import Backbone
from kerasmt.options import check_count, check_positive
from kerasmt.saving import zoo
from kerasmt.saving.preset import read_preset, write_preset
from kerasmt.tasks.defaults import settled_seed, suitable_batch_tokens
from kerasmt.tasks.inference import Inference, check_lengths
from kerasmt.text.batches import Batches, SentenceBatches, widths
from kerasmt.text.cache import tokenize_corpus
from kerasmt.text.preprocessor import Preprocessor
from kerasmt.token_ids import Examples
from kerasmt.training.optimizer import fixed_rate, innermost
from kerasmt.training.precision import training_policy
from kerasmt.training.strategies import from_chief, is_chief
from kerasmt.training.trainer import Logs, Trainer
from kerasmt.trust import check_format

Corpus = ParallelCorpus | TextCorpus

_FINE_TUNING_SHARE = 0.5  # of the peak rate for training from nothing


class Task(Trainer):
    """A backbone and its preprocessor.

    Args:
        backbone: The model.
        preprocessor: Its tokenizers.
        seed: Chooses the order of the batches.
        dtype: What training computes in: `"float32"`, `"mixed_bfloat16"` or `"mixed_float16"`.
            By default, the fastest that this machine has.
    """

    kind: ClassVar[str]

    def __init__(
        self,
        backbone: Backbone,
        preprocessor: Preprocessor,
        *,
        seed: int | None = None,
        dtype: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(compile=False, **kwargs)
        tokenizers = preprocessor.tokenizers()
        for side, tokenizer in tokenizers.items():
            option = (
                side.replace("ids", "vocabulary_size") if len(tokenizers) > 1 else "vocabulary_size"
            )
            size = backbone.options.get(option, tokenizer.vocabulary_size())
            if size != tokenizer.vocabulary_size():
                raise ValueError(
                    f"The backbone's {option} is {size:,}, but the tokenizer has "
                    f"{tokenizer.vocabulary_size():,} ids."
                )
        self.backbone, self.preprocessor = backbone, preprocessor
        self.seed = settled_seed(seed)
        self.training_dtype = training_policy(dtype)
        # Only float32 is stored: a half type that suits this machine may be slow on the next.
        self._stored_dtype = "float32" if dtype and self.training_dtype == "float32" else None
        self._inference = Inference([backbone], list(tokenizers))
        self.built = True
        self.compile()

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        """The log-probability of every token id at each target position."""
        return self.backbone.output_layer(self.backbone(inputs, training=training))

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
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Train, with Keras's progress bar, history and callbacks.

        Sentences are shuffled and bucketed by length. Those that are blank or longer than the
        preprocessor's `max_length` are skipped, with a warning that says how many.

        Args:
            x: A corpus, a list of sentences, or a `tf.data.Dataset` of strings or string pairs.
            y: The targets, if `x` is a list of sources.
            batch_size: Sentences in a batch, over all replicas.
            epochs: 1 by default, or as many as fit into `minutes`.
            verbose: As in Keras.
            callbacks: As in Keras.
            validation_data: A corpus, a data set, or `(sources, targets)`.
            validation_split: Hold out this share instead. No source lands on both sides.
            batch_tokens: Tokens in a batch, in place of `batch_size`. If both are left out, this
                is chosen to suit the corpus.
            minutes: Stop after this much training time, with a schedule that fits it.
            shuffle: If false, batches follow the corpus's order.
            kwargs: `initial_epoch`, `steps_per_epoch`, `validation_steps`, `validation_freq` and
                `validation_batch_size`, as in Keras.
        """
        _refuse_weights(kwargs)
        if minutes is not None:
            check_positive("minutes", minutes)
        if epochs is not None or minutes is None:
            epochs = 1 if epochs is None else epochs
            check_count("epochs", epochs, least=0)
        corpus = self._as_corpus(x, y)
        if validation_split and validation_data is None:
            corpus, validation_data = corpus.split(max(round(validation_split * len(corpus)), 1))
        validation_size = kwargs.pop("validation_batch_size", None)
        validation = None
        if validation_data is not None:
            validation = self._evaluation_batches(self._as_corpus(validation_data), validation_size)
        examples = self._tokenized(corpus, bool(verbose))
        batches = self._training_batches(examples, batch_size, batch_tokens, shuffle)

        def identity() -> dict[str, Any]:
            return self._identity(corpus) | {"batches": [batches.steps_per_epoch, shuffle]}

        self._agree_with_chief(batches, identity)
        options = kwargs | {"verbose": verbose}
        return self._fit_batches(
            batches, validation, epochs, minutes, identity, callbacks, **options
        )

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: Any = "auto",
        *,
        steps: int | None = None,
        return_dict: bool = False,
        **kwargs: Any,
    ) -> Logs:
        """The loss and the perplexity a token, and any compiled metrics. Nothing is skipped."""
        _refuse_weights(kwargs)
        if pop_validation_flag(kwargs):
            batches = self._validation
        else:
            tokens = kwargs.pop("batch_tokens", None)
            batches = self._evaluation_batches(self._as_corpus(x, y), batch_size, tokens)
        return self._evaluate_batches(batches, steps, return_dict, verbose=verbose, **kwargs)

    def train_on_batch(self, x: Any, y: Any = None, return_dict: bool = False) -> Logs:
        """One update from these sentences. The default optimiser runs at about half its peak."""
        corpus = self._as_corpus(x, y)
        history = self.fit(corpus, batch_size=len(corpus), verbose=0).history
        logs = {name: values[0] for name, values in history.items()}
        return logs if return_dict else list(logs.values())

    def test_on_batch(self, x: Any, y: Any = None, return_dict: bool = False) -> Logs:
        return self.evaluate(x, y, verbose=0, return_dict=return_dict)

    def save(self, filepath: Any, overwrite: bool = True, **kwargs: Any) -> None:
        """Write a `.keras` file, which `keras.saving.load_model` opens after `import kerasmt`."""
        if not str(filepath).endswith(".keras"):
            raise ValueError(f"{filepath} must end in .keras. For a folder, use save_to_preset.")
        if not overwrite and os.path.lexists(filepath):
            raise FileExistsError(f"{filepath} exists, and overwrite is false.")
        if is_chief(self.distribute_strategy):
            with atomic.replacing_file(filepath) as path:
                super().save(path, **kwargs)

    def save_to_preset(
        self, preset_dir: str | os.PathLike[str], weights_dtype: str = "float32"
    ) -> None:
        """Write a folder that `from_preset` opens.

        `"float16"` halves its size, and `"int8"` halves it again. Both open as float32.
        """
        if is_chief(self.distribute_strategy):
            write_preset(self, preset_dir, weights_dtype)

    @classmethod
    def from_preset(
        cls, preset: str | os.PathLike[str], load_weights: bool = True, **kwargs: Any
    ) -> Self:
        """Open a name of the zoo or a folder, compiled for fine-tuning.

        `kwargs` go to the constructor: `dtype` and `seed`, for example.
        """
        folder = zoo.locate(preset)
        if (kind := zoo.read_metadata(folder).get("task")) != cls.kind:
            raise ValueError(f"{preset} holds a {kind}. Open it with {kind}.from_preset.")
        task = cls(**read_preset(folder, load_weights) | kwargs)
        if load_weights:
            task.compile(learning_rate=task.backbone.peak_learning_rate * _FINE_TUNING_SHARE)
        return task

    @classproperty
    def presets(cls) -> dict[str, dict[str, Any]]:
        """The zoo's presets for this task, with their metadata."""
        found = {name: zoo.read_metadata(zoo.ZOO / name) for name in zoo.presets()}
        return {name: metadata for name, metadata in found.items() if metadata["task"] == cls.kind}

    def stored_options(self) -> dict[str, Any]:
        return {"seed": self.seed, "dtype": self._stored_dtype}

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.stored_options() | {"format_version": zoo.FORMAT_VERSION}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        config = dict(config)
        check_format(config.pop("format_version", None), zoo.FORMAT_VERSION, "The model")
        return cls(**keras.saving.deserialize_keras_object(config))

    def get_build_config(self) -> None:
        return None

    def _as_corpus(self, x: Any, y: Any = None) -> Any:
        raise NotImplementedError

    def _tokenized(self, corpus: Corpus, verbose: bool = False) -> Examples:
        if not len(corpus):
            raise CorpusError("The corpus is empty.")
        return tokenize_corpus(self.preprocessor, corpus, verbose)

    def _training_batches(
        self, examples: Examples, batch_size: int | None, batch_tokens: int | None, shuffle: bool
    ) -> Batches:
        limit = self.preprocessor.max_length
        blank = np.logical_or.reduce([side.lengths == 0 for side in examples.values()])
        too_long = ~blank & (widths(examples) - 1 > limit)
        rows = np.flatnonzero(~blank & ~too_long)
        skipped = f"{blank.sum():,} blank and {too_long.sum():,} longer than max_length={limit}"
        if not len(rows):
            raise CorpusError(f"Nothing is left to train on, with {skipped}.")
        if len(rows) < len(blank):
            message = f"Skipped {len(blank) - len(rows):,} of {len(blank):,} examples: {skipped}."
            warnings.warn(message, stacklevel=3)
        tokens = int(examples["target_ids"].lengths[rows].sum(dtype=np.int64)) + len(rows)
        sizes = _batch_sizes(batch_size, batch_tokens, suitable_batch_tokens(tokens))
        batch_size, batch_tokens = (size and size * self.accumulation_steps for size in sizes)
        noise = self.preprocessor.training_noise(examples, rows)
        return SentenceBatches(examples, rows, batch_size, batch_tokens, self.seed, shuffle, noise)

    def _evaluation_batches(
        self, corpus: Corpus, batch_size: int | None, batch_tokens: int | None = None
    ) -> Batches:
        examples = check_lengths(self._tokenized(corpus))
        sizes = _batch_sizes(batch_size, batch_tokens, 2048)
        return SentenceBatches(examples, np.arange(len(corpus)), *sizes)

    def _identity(self, corpus: Corpus) -> dict[str, Any]:
        options = self.backbone.options
        tokenizers = self.preprocessor.tokenizers().values()
        return {
            "model": type(self.backbone).__name__,
            # A Keras cell's configuration holds a name that changes from one process to the next.
            **{k: v["class_name"] if isinstance(v, dict) else v for k, v in options.items()},
            "tokenizers": [tokenizer.fingerprint() for tokenizer in tokenizers],
            "corpus": corpus.fingerprint(),
            "optimizer": type(innermost(self.optimizer)).__name__,
            "learning_rate": fixed_rate(self.optimizer),
            "label_smoothing": self._objective.label_smoothing,
        }

    def _agree_with_chief(self, batches: Batches, identity: Any) -> None:
        """Workers must cut the same batches, though each may have drawn a seed of its own."""
        strategy = self.distribute_strategy
        if strategy.num_replicas_in_sync == 1:
            return
        own = hashlib.sha256(json.dumps(identity()).encode()).hexdigest()
        batches.seed, chiefs = json.loads(
            from_chief(strategy, lambda: json.dumps([batches.seed, own]).encode())
        )
        if chiefs != own:
            raise ValueError("This worker's corpus, tokenizers or options differ from the chief's.")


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


def _refuse_weights(kwargs: dict[str, Any]) -> None:
    for name in ("sample_weight", "class_weight"):
        if kwargs.pop(name, None) is not None:
            raise ValueError(f"{name} is not supported. To stress some examples, repeat them.")
