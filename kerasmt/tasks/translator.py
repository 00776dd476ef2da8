"""The translation task."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, Self, overload

import numpy as np

from kerasmt.corpora import ParallelCorpus
from kerasmt.layers.sequences import END
from kerasmt.models import TRANSLATION_BACKBONES, Backbone
from kerasmt.options import (
    MAX_BEAM,
    MAX_DRAWS,
    MAX_TOKENS,
    check_choice,
    check_count,
    check_positive,
)
from kerasmt.registry import register
from kerasmt.saving.saved_model import export_translator
from kerasmt.sentence_sums import perplexity_of, sum_by_sentence
from kerasmt.tasks import defaults
from kerasmt.tasks.candidates import BLANK, best_texts, ranked_candidates
from kerasmt.tasks.inference import check_lengths
from kerasmt.tasks.inputs import as_aligned, as_parallel, as_sentences
from kerasmt.tasks.results import Alignment, Candidates, Gates
from kerasmt.tasks.task import Task, settled_seed
from kerasmt.text.preprocessor import TranslatorPreprocessor, encode_sentences
from kerasmt.text.tokenizer import Tokenizer
from kerasmt.token_ids import Ints, TokenIds


@register
class Translator(Task):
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
    """

    kind = "Translator"

    @classmethod
    def from_corpus(
        cls,
        corpus: Any,
        model: str | type[Backbone] = "attention",
        *,
        tokenizer: str = "subword",
        vocabulary_size: int | None = None,
        lowercase: bool = False,
        min_count: int = 1,
        max_length: int = 100,
        seed: int | None = None,
        dtype: str | None = None,
        **model_options: Any,
    ) -> Self:
        """Learn the tokenizers and build a compiled, untrained model.

        Args:
            corpus: The training pairs.
            model: `"attention"`, `"cho"`, `"rctm1"`, `"rctm2"` or a backbone class.
            tokenizer: `"subword"`, `"word"`, `"whitespace"` or `"character"`.
            vocabulary_size: A ceiling for each side. Subwords by default suit the corpus.
            lowercase: Lowercase both sides.
            min_count: The other tokenizers keep what they have seen this often.
            max_length: Training skips pairs with a side of more tokens.
            seed: The same seed gives the same model.
            dtype: What training computes in.
            model_options: The backbone's arguments. `dropout` by default suits the corpus.
        """
        backbone_class = defaults.backbone_class(model, TRANSLATION_BACKBONES, model_options)
        corpus, seed = as_parallel(corpus), settled_seed(seed)
        preprocessor = TranslatorPreprocessor.from_corpus(
            corpus,
            max_length,
            tokenizer=tokenizer,
            vocabulary_size=vocabulary_size,
            lowercase=lowercase,
            min_count=min_count,
        )
        sizes = {
            "source_vocabulary_size": preprocessor.source_tokenizer.vocabulary_size(),
            "target_vocabulary_size": preprocessor.target_tokenizer.vocabulary_size(),
        }
        lengths = preprocessor.target_tokenizer.encode(corpus.sample(1000).targets).lengths
        tokens = len(corpus) * (lengths.mean() + 1)
        backbone = defaults.build_backbone(backbone_class, sizes | model_options, tokens, seed)
        return cls(backbone, preprocessor, seed=seed, dtype=dtype)

    @property
    def source_tokenizer(self) -> Tokenizer:
        return self.preprocessor.source_tokenizer

    @property
    def target_tokenizer(self) -> Tokenizer:
        return self.preprocessor.target_tokenizer

    @overload
    def translate(  # type: ignore[overload-overlap]
        self,
        sources: str,
        beam_size: int = ...,
        *,
        length_penalty: float = ...,
        max_length: int | None = ...,
    ) -> str: ...

    @overload
    def translate(
        self,
        sources: Iterable[str],
        beam_size: int = ...,
        *,
        length_penalty: float = ...,
        max_length: int | None = ...,
    ) -> list[str]: ...

    def translate(
        self,
        sources: str | Iterable[str],
        beam_size: int = 5,
        *,
        length_penalty: float = 1.0,
        max_length: int | None = None,
    ) -> str | list[str]:
        """Translate a string to a string, or a list to a list. A blank translates to a blank.

        Args:
            sources: Sentences of at most 1,024 tokens.
            beam_size: From 1, which is greedy search, to 1,000.
            length_penalty: Hypotheses rank by `log P / length ** length_penalty`.
            max_length: The most tokens to write. By default it grows with the source.
        """
        _check_search(beam_size, length_penalty)
        source_ids, limits = self._searchable(sources, max_length)
        batches = self._inference.search(source_ids, limits, beam_size, length_penalty)
        texts = best_texts(batches, self.target_tokenizer, len(source_ids))
        return texts[0] if isinstance(sources, str) else texts

    def candidates(
        self,
        source: str | Iterable[str],
        n: int = 10,
        *,
        method: str = "beam",
        beam_size: int | None = None,
        length_penalty: float | None = None,
        max_length: int | None = None,
        num_samples: int | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        seed: int | None = None,
    ) -> Any:
        """Up to `n` distinct `Candidate`s, best first. A list of sources gives a list of lists.

        Args:
            source: A sentence, or several.
            n: At most 1,000.
            method: `"beam"`, or `"sample"` to draw, merge duplicates and rank.
            beam_size: By default wide enough for `n`.
            length_penalty: 1 for beam search, and 0 for samples, which rank by probability.
            max_length: The most tokens to write. By default it grows with the source.
            num_samples: The number of draws: by default `20 * n`, and at least 200.
            temperature: Below 1, draws keep closer to the likeliest tokens.
            top_k: Draw each token from this many of the likeliest.
            seed: The same seed gives the same draws.
        """
        check_choice("method", method, ("beam", "sample"))
        check_count("n", n, most=MAX_BEAM)
        penalty = float(method == "beam") if length_penalty is None else length_penalty
        width = max(n, 5) if beam_size is None else beam_size
        _check_search(width, penalty)
        texts = as_sentences(source)
        ids, limits = self._searchable(texts, max_length)
        if method == "beam":
            if (num_samples, temperature, top_k) != (None, 1.0, None):
                raise ValueError('num_samples, temperature and top_k need method="sample".')
            batches = self._inference.search(ids, limits, width, penalty)
        else:
            draws = min(max(20 * n, 200), MAX_DRAWS) if num_samples is None else num_samples
            seeds = [settled_seed(seed)] * len(ids)
            batches = self._inference.sample(ids, limits, seeds, draws, temperature, top_k)
        found = ranked_candidates(batches, self.target_tokenizer, len(ids), penalty)
        found = [
            ranked[:n] if limit else [BLANK] for ranked, limit in zip(found, limits, strict=True)
        ]

        if method == "beam" and beam_size is None:  # several ways to cut one text may fill a beam
            short = [row for row, ranked in enumerate(found) if limits[row] and len(ranked) < n]
            wider: dict[str, Any] = {
                "beam_size": min(4 * width, MAX_BEAM),
                "max_length": max_length,
            }
            again = self.candidates(
                [texts[row] for row in short], n, length_penalty=penalty, **wider
            )
            for row, ranked in zip(short, again, strict=True):
                found[row] = ranked
        return Candidates(found[0]) if isinstance(source, str) else list(map(Candidates, found))

    def back_translate(self, text: Iterable[str], beam_size: int = 5) -> ParallelCorpus:
        """Turn text in this model's source language into pairs for the opposite direction.

            backward = kerasmt.Translator.from_corpus(corpus.reversed())
            backward.fit(corpus.reversed(), epochs=20)
            larger = corpus + backward.back_translate(target_language_text)

        Each pair is `(translation, sentence)`, so the real text is the target. Blanks are dropped.
        """
        sentences = as_sentences(text)
        pairs = zip(self.translate(sentences, beam_size), sentences, strict=True)
        return ParallelCorpus(pair for pair in pairs if pair[0].strip())

    def score(self, sources: Any, targets: Any, *, length_term: bool = True) -> Any:
        """The natural log of P(target | source): an array for lists, a number for two strings.

        `length_term=False` leaves out the P(m | e) of a model that is told the target's length.
        """
        examples = self.preprocessor.encode(*as_aligned(sources, targets))
        scores = self._sentence_scores(examples, length_term)
        return scores[0] if isinstance(sources, str) else scores

    def score_tokens(self, sources: Any, token_ids: Sequence[Any]) -> Any:
        """Like `score`, for targets given as a candidate's `token_ids`.

        Ids that do not close with the end symbol are scored as the beginning of a target.
        """
        if isinstance(sources, str):
            return self.score_tokens([sources], [token_ids])[0]
        closed = np.array([len(ids) > 0 and ids[-1] == END for ids in token_ids], bool)
        targets = TokenIds.from_lists(
            [ids[: len(ids) - end] for ids, end in zip(token_ids, closed, strict=True)]
        )
        source_ids = self._source_ids(as_aligned(sources, [""] * len(targets))[0])
        size = self.target_tokenizer.vocabulary_size()
        if ((targets.values <= END) | (targets.values >= size)).any():
            raise ValueError(f"Token ids run from 1 to {size - 1:,}, and 0 may close a target.")
        tokens, priors = self._inference.log_probs(
            {"source_ids": source_ids, "target_ids": targets}
        )
        tokens[np.cumsum(targets.lengths + 1)[~closed] - 1] = 0.0
        return sum_by_sentence(tokens, targets.lengths + 1) + priors

    def perplexity(self, x: Any, y: Any = None, *, length_term: bool = True) -> float:
        """exp of the mean of -log P a target token, the end symbol counted. Nothing is skipped."""
        examples = self._tokenized(as_parallel(x, y))
        tokens = examples["target_ids"].lengths.sum() + len(examples["target_ids"])
        return perplexity_of(self._sentence_scores(examples, length_term).sum(), tokens)

    def encode(self, sentences: str | Iterable[str]) -> np.ndarray:
        """One vector a sentence: the context, or the mean of the encoder's states."""
        vectors = self._inference.vectors(self._source_ids(sentences))
        return vectors[0] if isinstance(sentences, str) else vectors

    def align(self, source: str, target: str | None = None) -> Alignment:
        """The attention between `source` and `target`, which by default is its translation."""
        examples = self.preprocessor.encode([source], [target or ""])
        if target is None:
            best = self.candidates(source, n=1)[0].token_ids
            examples["target_ids"] = TokenIds.from_lists(
                [[token for token in best if token != END]]
            )
        tokens = []
        for side, tokenizer in self.preprocessor.tokenizers().items():
            vocabulary = tokenizer.get_vocabulary()
            tokens.append([vocabulary[token] for token in examples[side].stream()])
        return Alignment(tokens[0], tokens[1], self._inference.alignment(examples))

    def gates(self, source: str) -> Gates:
        """The update and reset gates of the encoder's first layer, as it reads `source`."""
        ids = self._source_ids(source).stream()
        values = np.asarray(self.backbone.gates(ids[None]), np.float32)[0]
        vocabulary = self.source_tokenizer.get_vocabulary()
        return Gates([vocabulary[token] for token in ids], values[:, 0], values[:, 1])

    def predict(self, x: Any, batch_size: Any = None, verbose: Any = None, **options: Any) -> Any:
        """Keras's name for `translate`."""
        return self.translate(x, **options)

    predict_on_batch = predict

    def export(
        self,
        filepath: str | os.PathLike[str],
        beam_size: int = 5,
        length_penalty: float = 1.0,
        max_length: int | None = None,
    ) -> None:
        """Write a SavedModel, which needs only `tensorflow` and `tensorflow_text` to run.

        `serving_default` takes `source`, a vector of strings, and returns `translation`, `log_prob`
        and `finished`. `score` takes `source` and `target`, and returns `log_prob`.
        """
        _check_search(beam_size, length_penalty)
        self._searchable([], max_length)
        export_translator(self, filepath, beam_size, length_penalty, max_length)

    def _as_corpus(self, x: Any, y: Any = None) -> ParallelCorpus:
        return as_parallel(x, y)

    def _source_ids(self, sources: str | Iterable[str]) -> TokenIds:
        source_ids = encode_sentences(self.source_tokenizer, as_sentences(sources))
        return check_lengths({"source_ids": source_ids})["source_ids"]

    def _searchable(self, sources: Any, max_length: int | None) -> tuple[TokenIds, Ints]:
        """The sources' ids, and the most tokens to write for each: none for a blank."""
        if max_length is not None:
            check_count("max_length", max_length, most=MAX_TOKENS)
        source_ids = self._source_ids(sources)
        limits = self.preprocessor.output_limits(source_ids.lengths, max_length)
        return source_ids, limits.numpy()


def _check_search(beam_size: int, length_penalty: float) -> None:
    check_count("beam_size", beam_size, most=MAX_BEAM)
    check_positive("length_penalty", length_penalty, or_zero=True)
