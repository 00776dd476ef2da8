"""The translation task."""

import os
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from kerasmt._support.registry import register
from kerasmt.corpora import CorpusError, ParallelCorpus
from kerasmt.evaluation.search_tuning import WEAK_PERPLEXITY, tune_search
from kerasmt.models import TRANSLATION_BACKBONES, Backbone
from kerasmt.models.configuration import declared_options
from kerasmt.prose.languages import checked_languages
from kerasmt.prose.modes import Mode, check_mode, suitable_mode
from kerasmt.saving.preset import write_task_options
from kerasmt.tasks import building, transfer
from kerasmt.tasks.back_translation import SHARE_LEFT, with_back_translations
from kerasmt.tasks.inspection import tokens_of
from kerasmt.tasks.results import Alignment, Gates
from kerasmt.tasks.task import Task
from kerasmt.tasks.translating import Translating
from kerasmt.text.preprocessor import TranslatorPreprocessor
from kerasmt.training.best_preset import BestPreset
from kerasmt.training.callback_order import listed
from kerasmt.training.inputs import Data, as_parallel, as_text, predicted, to_predict
from kerasmt.training.run import Run

_FEWEST_STEPS_TO_TUNE = 200  # a shorter run is only a trial
_DEFAULT_TOKENIZING = {
    "tokenizer": "subword",
    "vocabulary_size": None,
    "lowercase": False,
    "min_count": 1,
    "max_length": 100,
    "prose": False,
}


@register
class Translator(Translating, Task):
    """Trains, translates, scores and exports any backbone that reads a source.

        data = kerasmt.datasets.phrasebook()
        translator = kerasmt.Translator.from_corpus(data.train, model="cho", hidden_dim=128)
        translator.fit(data.train, validation_data=data.validation, epochs=10)
        translator.translate(data.test.sources[0])

    Args:
        backbone: A `kerasmt.models.Backbone`.
        preprocessor: A `kerasmt.text.TranslatorPreprocessor`.
        seed: Chooses the order of the batches.
        dtype: What training computes in: `"float32"`, `"mixed_bfloat16"` or `"mixed_float16"`.
            By default, the fastest that this machine has.
        prose: Whether `translate` takes any text, or gives each string to the model as it is.
            `"auto"` gives it as it is, unless it has several sentences.
        languages: The source's and the target's BCP 47 tags, such as `("en", "fr")`. They choose
            the rules for sentences, numbers, quotation marks and plurals.
        length_penalty: The default of `translate` and of the exports.
        no_repeat_ngram_size: Likewise. `fit` sets both for a weak model, on its validation pairs.
    """

    kind = "Translator"

    def __init__(
        self,
        backbone: Backbone,
        preprocessor: TranslatorPreprocessor,
        *,
        seed: int | None = None,
        dtype: str | None = None,
        prose: Mode = False,
        languages: tuple[str, str] | None = None,
        length_penalty: float = 1.0,
        no_repeat_ngram_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        check_mode(prose)
        super().__init__(backbone, preprocessor, seed=seed, dtype=dtype, **kwargs)
        self.prose, self.languages = prose, languages
        self.length_penalty, self.no_repeat_ngram_size = length_penalty, no_repeat_ngram_size

    @property
    def languages(self) -> tuple[str, str] | None:
        """The source's and the target's BCP 47 tags, or None if they were never given."""
        return tuple(self._languages.split()) or None  # type: ignore[return-value]

    @languages.setter
    def languages(self, languages: tuple[str, str] | None) -> None:
        self._languages = " ".join(checked_languages(languages) or ())  # Keras would track a tuple

    @classmethod
    def from_corpus(
        cls,
        corpus: Any,
        model: str | type[Backbone] = "attention",
        *,
        languages: tuple[str, str] | None = None,
        start_from: str | os.PathLike[str] | None = None,
        tokenizer: str = "subword",
        vocabulary_size: int | None = None,
        lowercase: bool = False,
        min_count: int = 1,
        max_length: int = 100,
        prose: bool | None = None,
        shared_vocabulary: bool = False,
        preprocessor: TranslatorPreprocessor | None = None,
        seed: int | None = None,
        dtype: str | None = None,
        **model_options: Any,
    ) -> Self:
        """Learn the tokenizers and build a compiled, untrained model.

        Args:
            corpus: The training pairs.
            model: `"attention"`, `"cho"`, `"rctm1"`, `"rctm2"`, `"transformer"` or a class.
            languages: The source's and the target's BCP 47 tags, such as `("en", "de")`.
            start_from: A preset whose network to take, with new subwords for the corpus's
                languages. Of the other options, it takes only `vocabulary_size`, `max_length`
                and `dropout`. The zoo's opposite direction is taken if it suits `languages` better.
            tokenizer: `"subword"`, `"word"`, `"whitespace"` or `"character"`.
            vocabulary_size: A ceiling for each side. Subwords by default suit the corpus.
            lowercase: Lowercase both sides.
            min_count: The other tokenizers keep what they have seen this often.
            max_length: Training skips pairs with a side of more tokens.
            prose: Suit everyday writing. The tokenizers fold odd spaces and marks and split digits,
                `fit` adds noise such as capitals and rare names, and `translate` takes any text.
                By default, a model that learns single sentences only has longer texts cut for it.
            shared_vocabulary: One tokenizer serves both languages, and one table of word vectors
                serves the source, the target and the output.
            preprocessor: Another translator's, to use in place of learning tokenizers.
            seed: The same seed gives the same model.
            dtype: What training computes in.
            model_options: The backbone's arguments. `dropout` by default suits the corpus.
        """
        languages = checked_languages(languages)
        if shared_vocabulary is not False:
            model_options["shared_vocabulary"] = shared_vocabulary
        backbone_class = building.backbone_class(model, TRANSLATION_BACKBONES, model_options)
        if shared_vocabulary and "tie_embeddings" in declared_options(backbone_class):
            model_options.setdefault("tie_embeddings", True)
        corpus, seed = as_parallel(corpus), building.settled_seed(seed)
        tokenizing: dict[str, Any] = {
            "tokenizer": tokenizer,
            "vocabulary_size": vocabulary_size,
            "lowercase": lowercase,
            "min_count": min_count,
            "max_length": max_length,
            "prose": False if prose is None else prose,
        }
        if start_from is not None:
            dropout = model_options.pop("dropout", None)
            given = tokenizing | model_options | {"model": model, "preprocessor": preprocessor}
            _check_transfer(corpus, given)
            parent = transfer.suitable_parent(start_from, languages)
            parts = transfer.transferred(parent, corpus, vocabulary_size, max_length, dropout, seed)
            mode = _prose_mode(prose, parts[1], corpus, languages)
            return cls(*parts, seed=seed, dtype=dtype, prose=mode, languages=languages)
        if preprocessor is None:
            preprocessor = TranslatorPreprocessor.from_corpus(
                corpus, shared_vocabulary=shared_vocabulary, **tokenizing
            )
        else:
            _check_reuse(preprocessor, corpus, tokenizing, shared_vocabulary)
        sizes = {
            "source_vocabulary_size": preprocessor.source_tokenizer.vocabulary_size(),
            "target_vocabulary_size": preprocessor.target_tokenizer.vocabulary_size(),
        }
        tokens = building.target_tokens(preprocessor, corpus)
        backbone = building.build_backbone(backbone_class, sizes | model_options, tokens, seed)
        translator = cls(backbone, preprocessor, seed=seed, dtype=dtype, languages=languages)
        translator.prose = _prose_mode(prose, preprocessor, corpus, languages)
        return translator

    def stored_options(self) -> dict[str, Any]:
        own: dict[str, Any] = {"prose": self.prose, "languages": list(self.languages or ())}
        own["length_penalty"] = self.length_penalty != 1 and self.length_penalty
        own["no_repeat_ngram_size"] = self.no_repeat_ngram_size
        return super().stored_options() | {name: value for name, value in own.items() if value}

    def encode(self, sentences: str | Iterable[str]) -> np.ndarray:
        """One vector a sentence: the context, or the mean of the encoder's states."""
        vectors = self._inference.vectors(self._source_ids(sentences))
        return vectors[0] if isinstance(sentences, str) else vectors

    def align(self, source: str, target: str | None = None) -> Alignment:
        """The attention between `source` and `target`, which by default is its translation."""
        examples = self._pair(source, target)
        sources = tokens_of(self.source_tokenizer, examples["source_ids"])
        targets = tokens_of(self.target_tokenizer, examples["target_ids"])
        return Alignment(sources, targets, self._inference.alignment(examples))

    def gates(self, source: str) -> Gates:
        """The update and reset gates of the encoder's first layer, as it reads `source`."""
        ids = self._source_ids(source)
        values = np.asarray(self.backbone.gates(ids.stream()[None]), np.float32)[0]
        return Gates(tokens_of(self.source_tokenizer, ids), values[:, 0], values[:, 1])

    def predict(
        self,
        x: Any,
        batch_size: Any = None,
        verbose: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
        **options: Any,
    ) -> str | list[str]:
        """Keras's name for `translate`."""
        texts = to_predict(x, self.source_tokenizer, steps)
        return predicted(lambda some: self.translate(some, **options), texts, batch_size, callbacks)

    predict_on_batch = predict

    def _with_monolingual(
        self, data: Data, text: Any, held_out: Any, callbacks: Any, **budget: Any
    ) -> tuple[Data, float | None]:
        if not data.is_corpus or data.weights is not None:
            raise ValueError("monolingual needs a corpus without weights, and not a pipeline.")
        if isinstance(text, str | os.PathLike):
            raise TypeError("monolingual takes sentences. To read a file, use read_text.")
        answers = set(held_out.targets if held_out else ())  # training on them would flatter it
        text = as_text(sentence for sentence in as_text(text) if sentence not in answers)
        pairs = with_back_translations(self, data.source, text, callbacks, **budget)
        return Data(pairs), budget["minutes"] and budget["minutes"] * SHARE_LEFT

    def _after_validation(self, corpus: Any, run: Run, callbacks: Any) -> None:
        if run.step < _FEWEST_STEPS_TO_TUNE or run.diverged:
            return
        is_weak = self.history.history.get("val_perplexity", [0])[-1] > WEAK_PERPLEXITY
        if is_weak or self.no_repeat_ngram_size or self.length_penalty != 1:  # those are stale now
            tune_search(self, corpus)
            for callback in listed(callbacks):
                if isinstance(callback, BestPreset) and self._writes_files():
                    write_task_options(self, callback.folder)

    def _writes_files(self) -> bool:
        return self.trainer.devices.is_chief


def _prose_mode(
    given: bool | None, preprocessor: Any, corpus: ParallelCorpus, languages: tuple[str, str] | None
) -> Mode:
    if mode := given or preprocessor.source_tokenizer.prose:
        return mode
    return suitable_mode(corpus.sample(200), languages) if given is None else False


def _check_transfer(corpus: ParallelCorpus, given: dict[str, Any]) -> None:
    if not len(corpus):
        raise CorpusError("The corpus is empty.")
    defaults = _DEFAULT_TOKENIZING | {"model": "attention", "preprocessor": None}
    others = given.keys() - {"vocabulary_size", "max_length", "prose"}
    if fixed := sorted(name for name in others if given[name] != defaults.get(name, ...)):
        raise ValueError(f"The preset of start_from has its own {' and '.join(fixed)}.")


def _check_reuse(
    preprocessor: Any, corpus: ParallelCorpus, tokenizing: dict[str, Any], shared_vocabulary: bool
) -> None:
    if not isinstance(preprocessor, TranslatorPreprocessor):
        raise TypeError(
            f"preprocessor must be a translator's own, not a {type(preprocessor).__name__}."
        )
    if not len(corpus):
        raise CorpusError("The corpus is empty.")
    if given := [name for name, value in tokenizing.items() if value != _DEFAULT_TOKENIZING[name]]:
        raise ValueError(
            f"The preprocessor has its own {' and '.join(given)}. Give one or the other."
        )
    source, target = (side.fingerprint() for side in preprocessor.tokenizers().values())
    if shared_vocabulary and source != target:
        raise ValueError("shared_vocabulary needs one tokenizer, and this preprocessor has two.")
