"""What a translator and an ensemble share: searching, scoring and exporting."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from kerasmt.corpora import CorpusError, ParallelCorpus
from kerasmt.layers.sequences import END
from kerasmt.options import MAX_BEAM, MAX_DRAWS, MAX_TOKENS, check_choice, check_count
from kerasmt.saving.saved_model import export_translator
from kerasmt.search import Hypotheses, SearchOptions
from kerasmt.sentence_sums import perplexity_of, sum_by_sentence
from kerasmt.tasks.candidates import BLANK, best_texts, ranked_candidates
from kerasmt.tasks.defaults import settled_seed
from kerasmt.tasks.inference import Infers, Request
from kerasmt.tasks.inputs import as_aligned, as_parallel, as_sentences
from kerasmt.tasks.results import Candidates
from kerasmt.text.cache import tokenize_corpus
from kerasmt.text.preprocessor import TranslatorPreprocessor, check_lengths, encode_sentences
from kerasmt.text.tokenizer import UNKNOWN, Tokenizer
from kerasmt.token_ids import Ints, TokenIds

Texts = str | Iterable[str]


class Translating(Infers):
    """The methods of whatever turns sources into targets."""

    preprocessor: TranslatorPreprocessor

    @property
    def source_tokenizer(self) -> Tokenizer:
        return self.preprocessor.source_tokenizer

    @property
    def target_tokenizer(self) -> Tokenizer:
        return self.preprocessor.target_tokenizer

    @overload
    def translate(self, sources: str, beam_size: int = ..., **options: Any) -> str: ...

    @overload
    def translate(
        self, sources: Iterable[str], beam_size: int = ..., **options: Any
    ) -> list[str]: ...

    def translate(  # type: ignore[misc]
        self,
        sources: Texts,
        beam_size: int = 5,
        *,
        length_penalty: float = 1.0,
        max_length: int | None = None,
        prefix: Texts | None = None,
        no_repeat_ngram_size: int | None = None,
    ) -> str | list[str]:
        """Translate a string to a string, or a list to a list. A blank translates to a blank.

        Args:
            sources: Sentences of at most 1,024 tokens.
            beam_size: From 1, which is greedy search, to 1,000.
            length_penalty: Hypotheses rank by `log P / length ** length_penalty`.
            max_length: The most tokens to write. By default it grows with the source.
            prefix: How the translation begins. A list of sources takes a list of prefixes.
            no_repeat_ngram_size: No run of this many tokens comes twice.
        """
        options = SearchOptions(beam_size, length_penalty).checked()
        request = self._request(sources, max_length, prefix, no_repeat_ngram_size)
        batches = _all_answered(self._inference.search(request, options), request)
        texts = best_texts(batches, self.target_tokenizer, len(request.sources))
        return texts[0] if isinstance(sources, str) else texts

    @overload
    def candidates(self, source: str, n: int = ..., **options: Any) -> Candidates: ...

    @overload
    def candidates(
        self, source: Iterable[str], n: int = ..., **options: Any
    ) -> list[Candidates]: ...

    def candidates(  # type: ignore[misc]
        self,
        source: Texts,
        n: int = 10,
        *,
        method: str = "beam",
        beam_size: int | None = None,
        length_penalty: float | None = None,
        max_length: int | None = None,
        prefix: Texts | None = None,
        no_repeat_ngram_size: int | None = None,
        num_samples: int | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> Candidates | list[Candidates]:
        """Up to `n` distinct `Candidate`s, best first. A list of sources gives a list of lists.

        Args:
            source: A sentence, or several.
            n: At most 1,000.
            method: `"beam"`, or `"sample"` to draw, merge duplicates and rank.
            beam_size: By default wide enough for `n`.
            length_penalty: 1 for beam search, and 0 for samples, which rank by probability.
            max_length: The most tokens to write. By default it grows with the source.
            prefix: As for `translate`.
            no_repeat_ngram_size: As for `translate`.
            num_samples: The number of draws: by default `20 * n`, and at least 200.
            temperature: Below 1, draws keep closer to the likeliest tokens.
            top_k: Draw each token from this many of the likeliest.
            top_p: Draw from the fewest likeliest tokens that have this much probability together.
            seed: The same seed gives the same draws.
        """
        check_choice("method", method, ("beam", "sample"))
        check_count("n", n, most=MAX_BEAM)
        penalty = float(method == "beam") if length_penalty is None else length_penalty
        width = max(n, 5) if beam_size is None else beam_size
        options = SearchOptions(width, penalty, temperature, top_k, top_p).checked()
        request = self._request(source, max_length, prefix, no_repeat_ngram_size)
        if method == "beam":
            if (num_samples, temperature, top_k, top_p) != (None, 1.0, None, None):
                raise ValueError('num_samples, temperature, top_k and top_p need method="sample".')
            batches = self._inference.search(request, options)
        else:
            draws = min(max(20 * n, 200), MAX_DRAWS) if num_samples is None else num_samples
            seeds = [settled_seed(seed)] * len(request.sources)
            batches = self._inference.sample(request, options, seeds, draws)
        tokenizer, blank = self.target_tokenizer, request.limits == 0
        found = ranked_candidates(_all_answered(batches, request), tokenizer, len(blank), penalty)

        if method == "beam" and beam_size is None:  # several ways to cut one text may fill a beam
            short = ~blank & np.array([len(ranked) < n for ranked in found], bool)
            wider = options._replace(beam_size=min(4 * options.beam_size, MAX_BEAM))
            batches = self._inference.search(request.select(short), wider)
            again = ranked_candidates(batches, tokenizer, short.sum(), penalty)
            for row, ranked in zip(np.flatnonzero(short), again, strict=True):
                found[row] = ranked
        lists = [Candidates([BLANK] if blank[row] else found[row][:n]) for row in range(len(found))]
        return lists[0] if isinstance(source, str) else lists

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

    @overload
    def score(self, sources: str, targets: str, *, length_term: bool = ...) -> float: ...  # type: ignore[overload-overlap]

    @overload
    def score(
        self, sources: Iterable[str], targets: Iterable[str], *, length_term: bool = ...
    ) -> np.ndarray: ...

    def score(
        self, sources: Texts, targets: Texts, *, length_term: bool = True
    ) -> float | np.ndarray:
        """The natural log of P(target | source): an array for lists, a number for two strings.

        `length_term=False` leaves out the P(m | e) of a model that is told the target's length.
        """
        examples = self.preprocessor.encode(*as_aligned(sources, targets))
        scores = self._inference.sentence_scores(examples, length_term)
        return scores[0] if isinstance(sources, str) else scores

    def score_tokens(self, sources: Texts, token_ids: Sequence[Any]) -> float | np.ndarray:
        """Like `score`, for targets given as a candidate's `token_ids`.

        Ids that do not close with the end symbol are scored as the beginning of a target.
        """
        rows = [token_ids] if isinstance(sources, str) else token_ids
        closed = np.array([len(ids) > 0 and ids[-1] == END for ids in rows], bool)
        targets = TokenIds.from_lists(
            [ids[: len(ids) - end] for ids, end in zip(rows, closed, strict=True)]
        )
        source_ids = self._source_ids(as_aligned(sources, [""] * len(targets))[0])
        size = self.target_tokenizer.vocabulary_size()
        if ((targets.values <= END) | (targets.values >= size)).any():
            raise ValueError(f"Token ids run from 1 to {size - 1:,}, and 0 may close a target.")
        tokens, priors = self._inference.log_probs(
            {"source_ids": source_ids, "target_ids": targets}
        )
        tokens[np.cumsum(targets.lengths + 1)[~closed] - 1] = 0.0
        scores = sum_by_sentence(tokens, targets.lengths + 1) + priors
        return scores[0] if isinstance(sources, str) else scores

    def perplexity(self, x: Any, y: Any = None, *, length_term: bool = True) -> float:
        """exp of the mean of -log P a target token, the end symbol counted. Nothing is skipped."""
        if not len(corpus := as_parallel(x, y)):
            raise CorpusError("The corpus is empty.")
        examples = tokenize_corpus(self.preprocessor, corpus)
        tokens = examples["target_ids"].lengths.sum() + len(corpus)
        return perplexity_of(self._inference.sentence_scores(examples, length_term).sum(), tokens)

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
        options = SearchOptions(beam_size, length_penalty).checked()
        if max_length is not None:
            check_count("max_length", max_length, most=MAX_TOKENS)
        if self._writes_files():
            export_translator(
                self._inference.backbones, self.preprocessor, filepath, options, max_length
            )

    def _writes_files(self) -> bool:
        return True

    def _source_ids(self, sources: Texts) -> TokenIds:
        source_ids = encode_sentences(self.source_tokenizer, as_sentences(sources))
        return check_lengths({"source_ids": source_ids})["source_ids"]

    def _request(
        self, sources: Texts, max_length: int | None, prefix: Texts | None, ngram_size: int | None
    ) -> Request:
        if max_length is not None:
            check_count("max_length", max_length, most=MAX_TOKENS)
        if ngram_size is not None:
            check_count("no_repeat_ngram_size", ngram_size, most=MAX_TOKENS, least=0)
        source_ids = self._source_ids(sources)
        limits = self.preprocessor.output_limits(source_ids.lengths, max_length).numpy()
        if prefix is None:
            return Request(source_ids, limits, None, ngram_size)
        prefixes = self._prefix_ids(prefix, len(source_ids), max_length or MAX_TOKENS)
        if max_length is None:
            limits = np.where(limits > 0, np.minimum(limits + prefixes.lengths, MAX_TOKENS), 0)
        return Request(source_ids, limits, prefixes, ngram_size)

    def _prefix_ids(self, prefix: Texts, count: int, limit: int) -> TokenIds:
        texts = as_sentences(prefix)
        if len(texts) != count:
            raise ValueError(
                f"There are {count:,} sources but {len(texts):,} prefixes. "
                'Give a list with one for each source, and "" for none.'
            )
        # A space belongs to the token after it, so a last one would be a token of its own.
        ids = self.target_tokenizer.encode([t.rstrip() if isinstance(t, str) else t for t in texts])
        if (too_long := np.flatnonzero(ids.lengths > limit)).size:
            row = too_long[0]
            raise ValueError(
                f"Prefix {row + 1:,} has {ids.lengths[row]:,} tokens, "
                f"and a translation has at most {limit:,}."
            )
        if (unknown := np.repeat(np.arange(count), ids.lengths)[ids.values == UNKNOWN]).size:
            raise ValueError(
                f"Prefix {unknown[0] + 1:,} holds a token that the target vocabulary lacks."
            )
        return ids


def _all_answered(
    batches: Iterable[tuple[Ints, Hypotheses]], request: Request
) -> Iterator[tuple[Ints, Hypotheses]]:
    """A model that chooses its lengths first may have none that suits the constraints."""
    for rows, found in batches:
        if (
            request.constraints(rows)
            and (failed := rows[np.isneginf(found.log_probs.max(axis=1))]).size
        ):
            raise ValueError(
                f"No translation of source {failed.min() + 1:,} that the model would write fits "
                "prefix and no_repeat_ngram_size. Shorten the one, or raise the other."
            )
        yield rows, found
