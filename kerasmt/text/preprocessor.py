"""A task's tokenizers, and what it knows of the lengths of its sentences."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras
import keras_hub
import numpy as np

from kerasmt._support.inherited import refused
from kerasmt._support.options import LENGTH_MARGIN, MAX_TOKENS, check_count
from kerasmt._support.registry import register
from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus
from kerasmt.kernels.tensors import ON_TENSORFLOW, Tensor
from kerasmt.saving.parts import PartOfAPreset
from kerasmt.text.tokenizers import Tokenizer
from kerasmt.tokens.kinds import learn_tokenizer
from kerasmt.tokens.token_ids import Examples

SAMPLE_SIZE = 250_000  # sentences that a tokenizer learns from, so that memory stays bounded


def _padded_ids(tokenizer: Tokenizer, texts: Any) -> Tensor:
    if ON_TENSORFLOW or not isinstance(texts, str | Sequence | np.ndarray):
        return tokenizer.operations().padded(texts)
    ids = tokenizer.encode_sentences([texts] if isinstance(texts, str) else texts)
    padded = ids.padded(np.arange(len(ids)))
    return padded[0] if isinstance(texts, str) else padded


def length_ratio(
    source: Tokenizer, target: Tokenizer, sources: Sequence[str], targets: Sequence[str]
) -> float:
    """Of the target's tokens to the source's: enough for nearly all of these pairs."""
    every = slice(None, None, len(sources) // 10_000 + 1)
    k = source.encode_sentences(sources[every]).lengths
    m = target.encode_sentences(targets[every]).lengths * (k > 0)  # a blank source tells nothing
    needed = np.quantile((m + 1 - LENGTH_MARGIN) / np.maximum(k, 1), 0.999, method="higher")
    return max(2.0, round(1.1 * float(needed), 2))


class Preprocessor(PartOfAPreset, keras_hub.models.Preprocessor):
    """Holds a tokenizer for each of a backbone's inputs."""

    preset_file = "preprocessor.json"
    quantize = stateless_call = compute_output_spec = refused(
        "It works on strings, and has no weights."
    )

    def __init__(self, max_length: int = 100, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_count("max_length", max_length, most=MAX_TOKENS)
        self.max_length = max_length
        self.built = True

    def tokenizers(self) -> dict[str, Tokenizer]:
        raise NotImplementedError

    def encode(self, *sides: Sequence[str]) -> Examples:
        """The token ids of one list of sentences for each tokenizer."""
        pairs = zip(self.tokenizers().items(), sides, strict=True)
        return {name: tokenizer.encode_sentences(texts) for (name, tokenizer), texts in pairs}

    def call(self, x: Any, y: Any = None, sample_weight: Any = None) -> dict[str, Tensor]:
        """A backbone's inputs, and any `weight`, from a string or a batch for each tokenizer.

        `x` may also be a dictionary of `source` and `target`, or of `text`.
        """
        if isinstance(x, Mapping):
            sample_weight = x.get("weight", x.get("sample_weight", sample_weight))
            x, y = (
                (x["source"], x.get("target"))
                if "source" in x
                else (x.get("text", x.get("target")), None)
            )
        if len(self.tokenizers()) == 1 and y is not None:
            y, sample_weight = None, y
        inputs = {} if sample_weight is None else {"weight": sample_weight}
        for (name, tokenizer), texts in zip(self.tokenizers().items(), (x, y), strict=False):
            if texts is not None:
                inputs[name] = _padded_ids(tokenizer, texts)
        return inputs

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "max_length": self.max_length}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**keras.saving.deserialize_keras_object(config))


@register
class TranslatorPreprocessor(Preprocessor):
    """The two tokenizers of a `Translator`.

        preprocessor = TranslatorPreprocessor.from_corpus(kerasmt.datasets.phrasebook().train)
        inputs = preprocessor(["the cat sleeps"], ["le chat dort"])

    Args:
        source_tokenizer: For the sources.
        target_tokenizer: For the targets.
        max_length: Training skips pairs with a side of more tokens.
        length_ratio: Search writes at most `length_ratio * k + 10` tokens for a source of `k`.
    """

    def __init__(
        self,
        source_tokenizer: Tokenizer,
        target_tokenizer: Tokenizer,
        max_length: int = 100,
        length_ratio: float = 2.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(max_length, **kwargs)
        self.source_tokenizer, self.target_tokenizer = source_tokenizer, target_tokenizer
        self.length_ratio = length_ratio

    @classmethod
    def from_corpus(
        cls,
        corpus: ParallelCorpus,
        max_length: int = 100,
        *,
        shared_vocabulary: bool = False,
        **options: Any,
    ) -> Self:
        """Learn from a seeded sample of `corpus`.

        `options` are `tokenizer`, `vocabulary_size`, `lowercase`, `min_count` and `prose`.
        """
        pairs = [pair for pair in corpus.sample(SAMPLE_SIZE) if all(map(str.strip, pair))]
        if not pairs:
            raise CorpusError("The corpus is empty: no pair has text on both sides.")
        sources, targets = zip(*pairs, strict=True)

        def learned(sample: Sequence[str], *sides: int) -> Tokenizer:
            whole = (pair[at] for pair in corpus if all(map(str.strip, pair)) for at in sides)
            return Tokenizer.of(learn_tokenizer(sample, whole=whole, **options))

        if shared_vocabulary:
            source = target = learned(sources + targets, 0, 1)
        else:
            source, target = learned(sources, 0), learned(targets, 1)
        return cls(source, target, max_length, length_ratio(source, target, sources, targets))

    def tokenizers(self) -> dict[str, Tokenizer]:
        return {"source_ids": self.source_tokenizer, "target_ids": self.target_tokenizer}

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "source_tokenizer": keras.saving.serialize_keras_object(self.source_tokenizer),
            "target_tokenizer": keras.saving.serialize_keras_object(self.target_tokenizer),
            "length_ratio": self.length_ratio,
        }


@register
class LanguageModelPreprocessor(Preprocessor):
    """The tokenizer of a `LanguageModel`.

    Args:
        tokenizer: For the text.
        max_length: Training on sentences skips those of more tokens.
    """

    def __init__(self, tokenizer: Tokenizer, max_length: int = 100, **kwargs: Any) -> None:
        super().__init__(max_length, **kwargs)
        self.tokenizer = tokenizer

    @classmethod
    def from_corpus(cls, text: TextCorpus, max_length: int = 100, **options: Any) -> Self:
        """Learn from a seeded sample of `text`, with `TranslatorPreprocessor`'s options."""
        sentences = [sentence for sentence in text.sample(SAMPLE_SIZE) if sentence.strip()]
        if not sentences:
            raise CorpusError("The corpus is empty: every line is blank.")
        return cls(Tokenizer.of(learn_tokenizer(sentences, whole=text, **options)), max_length)

    def tokenizers(self) -> dict[str, Tokenizer]:
        return {"target_ids": self.tokenizer}

    def get_config(self) -> dict[str, Any]:
        tokenizer = keras.saving.serialize_keras_object(self.tokenizer)
        return super().get_config() | {"tokenizer": tokenizer}
