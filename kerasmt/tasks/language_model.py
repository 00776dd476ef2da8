"""The language-modelling task."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self, overload

import numpy as np

from kerasmt._support.options import MAX_TOKENS, check_count, check_positive
from kerasmt._support.registry import register
from kerasmt.baselines.scoring import TokenScorer
from kerasmt.kernels.tensors import require_tensorflow_backend
from kerasmt.models import LANGUAGE_BACKBONES, Backbone, LanguageBackbone
from kerasmt.saving.formats import SAVED_MODEL, chosen_format
from kerasmt.search import SearchOptions
from kerasmt.tasks import building, inspection
from kerasmt.tasks.inference import Inference
from kerasmt.tasks.inspection import NextToken, Prefix, Trace
from kerasmt.tasks.reading import DynamicReader, Reader
from kerasmt.tasks.task import Task
from kerasmt.text.preprocessor import LanguageModelPreprocessor
from kerasmt.text.tokenizers import Tokenizer
from kerasmt.tokens.requests import Request
from kerasmt.tokens.sentence_sums import perplexity_of, sum_by_sentence
from kerasmt.tokens.token_ids import TokenIds, check_lengths
from kerasmt.training.inputs import as_sentences, as_text, predicted, to_predict

DYNAMIC_RATE = 1.0


@register
class LanguageModel(Task):
    """Trains, scores, generates and exports a model of one language.

        text = kerasmt.datasets.phrasebook().train.targets
        model = kerasmt.LanguageModel.from_corpus(text, hidden_dim=128)
        model.fit(text, epochs=5)
        model.generate("le", seed=0)

    Args:
        backbone: A `kerasmt.models.LanguageBackbone`.
        preprocessor: A `kerasmt.text.LanguageModelPreprocessor`.
        running_text: Carry the state from each sentence to the next, in `fit`, `perplexity` and
            `token_log_probs`. `score` always takes each sentence alone.
        kwargs: `seed` and `dtype`, as for a `Translator`.
    """

    kind = "LanguageModel"

    def __init__(
        self,
        backbone: LanguageBackbone,
        preprocessor: LanguageModelPreprocessor,
        *,
        running_text: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(backbone, preprocessor, **kwargs)
        self.running_text = running_text
        self._reader = Reader(backbone)

    @classmethod
    def from_corpus(
        cls,
        text: Any,
        model: str | type[Backbone] = "rnn",
        *,
        tokenizer: str = "subword",
        vocabulary_size: int | None = None,
        lowercase: bool = False,
        min_count: int = 1,
        max_length: int = 100,
        running_text: bool = False,
        seed: int | None = None,
        dtype: str | None = None,
        **model_options: Any,
    ) -> Self:
        """Like `Translator.from_corpus`. `model` is `"rnn"`, `"feedforward"` or a class."""
        backbone_class = building.backbone_class(model, LANGUAGE_BACKBONES, model_options)
        text, seed = as_text(text), building.settled_seed(seed)
        preprocessor = LanguageModelPreprocessor.from_corpus(
            text,
            max_length,
            tokenizer=tokenizer,
            vocabulary_size=vocabulary_size,
            lowercase=lowercase,
            min_count=min_count,
        )
        size = {"vocabulary_size": preprocessor.tokenizer.vocabulary_size()}
        lengths = preprocessor.tokenizer.encode(list(text.sample(1000))).lengths
        # With no source to lean on, a model overfits as a translator would on a third of the text.
        tokens = len(text) * (lengths.mean() + 1) / 3
        backbone = building.build_backbone(backbone_class, size | model_options, tokens, seed)
        return cls(backbone, preprocessor, running_text=running_text, seed=seed, dtype=dtype)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.preprocessor.tokenizer

    @overload
    def score(self, sentences: str) -> float: ...  # type: ignore[overload-overlap]

    @overload
    def score(self, sentences: Iterable[str]) -> np.ndarray: ...

    def score(self, sentences: str | Iterable[str]) -> float | np.ndarray:
        """The natural log of each sentence's probability: an array, or a number for a string."""
        scores = self._inference.sentence_scores(self.preprocessor.encode(as_sentences(sentences)))
        return scores[0] if isinstance(sentences, str) else scores

    def token_log_probs(self, sentences: Any, dynamic: bool = False) -> np.ndarray:
        """One flat array for all the tokens, read in order, with each sentence's end symbol."""
        if dynamic:
            return self.dynamic().token_log_probs(sentences)
        examples = self.preprocessor.encode(as_sentences(sentences))
        if self.running_text:
            return self._reader.log_probs(examples["target_ids"])
        return self._inference.log_probs(examples)[0]

    def perplexity(self, text: Any, dynamic: bool = False) -> float:
        """exp of the mean of -log P a token, end symbols counted."""
        log_probs = self.token_log_probs(text, dynamic)
        return perplexity_of(log_probs.sum(), len(log_probs))

    def trace(self, text: str) -> Trace:
        """Each token's probability in one sentence, and the states and gates that led to it."""
        inspection.check_strings(text=text)
        examples = self.preprocessor.encode([text])
        return inspection.trace(self._inference, self.preprocessor.tokenizers(), examples)

    def next_tokens(self, prefix: Prefix = "", n: int = 5) -> list[NextToken]:
        """Like a translator's `next_tokens`, with no source."""
        blank = TokenIds.from_lists([[]])
        return inspection.next_tokens(self._inference, self.tokenizer, blank, prefix, n)

    def dynamic(self, learning_rate: float = DYNAMIC_RATE) -> "DynamicEvaluation":
        """A view that learns from each stretch of text after scoring it. The weights stay."""
        check_positive("learning_rate", learning_rate, or_zero=True)
        return DynamicEvaluation(self, learning_rate)

    @overload
    def generate(self, prompt: str = ..., **options: Any) -> str: ...

    @overload
    def generate(self, prompt: Iterable[str], **options: Any) -> list[str]: ...

    def generate(  # type: ignore[misc]
        self,
        prompt: str | Iterable[str] = "",
        *,
        max_length: int = 100,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> str | list[str]:
        """Draw the rest of a sentence. Return it with its prompt, or a list for a list of prompts.

        Args:
            prompt: The beginning, which may be empty.
            max_length: The most tokens to add.
            temperature: Below 1, draws keep closer to the likeliest tokens.
            top_k: Draw each token from this many of the likeliest. 1 is greedy.
            top_p: Draw from the fewest likeliest tokens that have this much probability together.
            seed: The same seed gives the same text.
        """
        check_count("max_length", max_length, most=MAX_TOKENS)
        options = SearchOptions(temperature=temperature, top_k=top_k, top_p=top_p).checked()
        prompts = as_sentences(prompt)
        ids = check_lengths(self.preprocessor.encode(prompts))["target_ids"]
        seed = building.settled_seed(seed)
        seeds = [(seed, row) for row in range(len(ids))]
        limits = np.full(len(ids), max_length, np.int32)
        texts = [""] * len(ids)
        for rows, found in self._inference.sample(Request(ids, limits), options, seeds, 1):
            whole = np.concatenate([ids.padded(rows), found.token_ids[:, 0]], axis=1)
            for row, text in zip(rows, self.tokenizer.decode(whole), strict=True):
                texts[row] = text
        return texts[0] if isinstance(prompt, str) else texts

    def predict(
        self,
        x: Any,
        batch_size: Any = None,
        verbose: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
    ) -> float | np.ndarray:
        """Keras's name for `score`."""
        return predicted(self.score, to_predict(x, self.tokenizer, steps), batch_size, callbacks)

    predict_on_batch = predict

    def export(
        self,
        filepath: str | os.PathLike[str],
        max_length: int = 100,
        temperature: float = 1.0,
        top_k: int | None = None,
        *,
        format: str | None = None,
        quantization: str | None = None,
    ) -> None:
        """Write a SavedModel, which needs only `tensorflow` and `tensorflow_text` to run.

        `serving_default`, also named `score`, takes `text` and returns `log_prob`. `generate` takes
        `prompt` and a whole number `seed`, and returns `text` and `finished`.
        """
        if chosen_format(filepath, format, quantization) != SAVED_MODEL:
            raise ValueError("Only translators are exported to ONNX. Export a SavedModel.")
        check_count("max_length", max_length, most=MAX_TOKENS)
        options = SearchOptions(temperature=temperature, top_k=top_k).checked()
        require_tensorflow_backend("Exporting")
        if self.trainer.devices.is_chief:
            from kerasmt.exports.saved_model import export_language_model

            export_language_model(self.backbone, self.preprocessor, filepath, options, max_length)

    def stored_options(self) -> dict[str, Any]:
        return super().stored_options() | {"running_text": self.running_text}


@dataclass(frozen=True)
class DynamicEvaluation:
    """A language model that learns as it reads. No token is scored after it was learned from."""

    model: LanguageModel
    learning_rate: float

    @property
    def tokenizer(self) -> Tokenizer:
        return self.model.tokenizer

    def token_log_probs(self, sentences: Any) -> np.ndarray:
        model = self.model
        text = model.preprocessor.encode(as_sentences(sentences))["target_ids"]
        return DynamicReader(model.backbone, self.learning_rate).log_probs(text, model.running_text)

    def learner(self) -> "Learner":
        """For rescoring, where only the chosen hypotheses may be learned from."""
        return Learner(self.model, self.learning_rate)

    def score(self, sentences: Any) -> np.ndarray:
        sentences = as_sentences(sentences)
        lengths = self.model.preprocessor.encode(sentences)["target_ids"].lengths
        return sum_by_sentence(self.token_log_probs(sentences), lengths + 1)

    def perplexity(self, text: Any) -> float:
        log_probs = self.token_log_probs(text)
        return perplexity_of(log_probs.sum(), len(log_probs))


class Learner(TokenScorer):
    """A copy of a language model, which scores each sentence alone and learns only when told to."""

    def __init__(self, model: LanguageModel, learning_rate: float) -> None:
        self.tokenizer, self._encode = model.tokenizer, model.preprocessor.encode
        self._reader = DynamicReader(model.backbone, learning_rate)
        self._inference = Inference([self._reader.backbone])

    def token_log_probs(self, sentences: Any, dynamic: bool = False) -> np.ndarray:
        return self._inference.log_probs(self._encode(as_sentences(sentences)))[0]

    def learn(self, sentence: str) -> None:
        self._reader.log_probs(self._encode([sentence])["target_ids"], running=False)
