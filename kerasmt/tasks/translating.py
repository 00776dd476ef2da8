"""What a translator and an ensemble share: searching, scoring and exporting."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from kerasmt._support.options import MAX_BEAM, MAX_DRAWS, MAX_TOKENS, check_choice, check_count
from kerasmt.corpora import ParallelCorpus
from kerasmt.documents.translator import Texts, TextTranslator
from kerasmt.kernels.tensors import require_tensorflow_backend
from kerasmt.layers.sequences import END
from kerasmt.prose.results import Draft
from kerasmt.saving.formats import ONNX, chosen_format
from kerasmt.search import Hypotheses, SearchOptions
from kerasmt.tasks import inspection
from kerasmt.tasks.building import settled_seed
from kerasmt.tasks.candidates import BLANK, drafts, ranked_candidates
from kerasmt.tasks.inference import Inference
from kerasmt.tasks.inspection import NextToken, Prefix, Trace
from kerasmt.tasks.results import Candidates
from kerasmt.text.preprocessor import TranslatorPreprocessor
from kerasmt.text.tokenizers import Tokenizer
from kerasmt.tokens.requests import Request, SearchSettings, no_answer
from kerasmt.tokens.sentence_sums import perplexity_of, sum_by_sentence
from kerasmt.tokens.token_ids import Examples, Ints, TokenIds, check_lengths
from kerasmt.tokens.tokenizing import tokenize_corpus
from kerasmt.training.inputs import as_aligned, as_parallel, as_sentences


class Translating(TextTranslator):
    """The methods of whatever turns sources into targets."""

    preprocessor: TranslatorPreprocessor
    _inference: Inference

    @property
    def source_tokenizer(self) -> Tokenizer:
        return self.preprocessor.source_tokenizer

    @property
    def target_tokenizer(self) -> Tokenizer:
        return self.preprocessor.target_tokenizer

    def _as_texts(self, texts: Texts) -> list[str]:
        return as_sentences(texts)

    def _drafts(self, sentences: list[str], search: SearchSettings) -> list[list[Draft]]:
        options = SearchOptions(search.beam_size, search.length_penalty).checked()
        batches = self._inference.search(self._request(sentences, search), options)
        return drafts(batches, self.target_tokenizer, len(sentences))

    def _token_log_probs(self, sources: TokenIds, targets: TokenIds) -> list[np.ndarray]:
        tokens, _ = self._inference.log_probs({"source_ids": sources, "target_ids": targets})
        return np.split(tokens, np.cumsum(targets.lengths + 1)[:-1])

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
            length_penalty: The model's own for beam search, and 0 for samples.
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
        usual = self.length_penalty * (method == "beam")
        penalty = usual if length_penalty is None else length_penalty
        if no_repeat_ngram_size is None:
            no_repeat_ngram_size = self.no_repeat_ngram_size
        width = max(n, 5) if beam_size is None else beam_size
        options = SearchOptions(width, penalty, temperature, top_k, top_p).checked()
        settings = SearchSettings(width, penalty, max_length, no_repeat_ngram_size, prefix)
        request = self._request(source, settings)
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
        found = self.translate(sentences, beam_size, details=True)
        pairs = zip((each.text for each in found), sentences, strict=True)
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

    def trace(self, source: str, target: str | None = None) -> Trace:
        """Each target token's probability, and the states and gates that led to it.

        The target is by default the best of `candidates`. An ensemble shows its own probabilities,
        and its first member's states.
        """
        tokenizers = self.preprocessor.tokenizers()
        return inspection.trace(self._inference, tokenizers, self._pair(source, target))

    def next_tokens(self, source: str, prefix: Prefix = "", n: int = 5) -> list[NextToken]:
        """The `n` likeliest tokens after `prefix`, as `(token, probability)`, likeliest first.

        `prefix` is text, or a list of tokens such as this method and `trace` give.
        """
        inspection.check_strings(source=source)
        source_ids = self._source_ids(source)
        return inspection.next_tokens(self._inference, self.target_tokenizer, source_ids, prefix, n)

    def perplexity(self, x: Any, y: Any = None, *, length_term: bool = True) -> float:
        """exp of the mean of -log P a target token, the end symbol counted. Nothing is skipped."""
        corpus = as_parallel(x, y)
        examples = tokenize_corpus(self.preprocessor.tokenizers(), corpus)
        tokens = examples["target_ids"].lengths.sum() + len(corpus)
        return perplexity_of(self._inference.sentence_scores(examples, length_term).sum(), tokens)

    def export(
        self,
        filepath: str | os.PathLike[str],
        beam_size: int = 5,
        length_penalty: float | None = None,
        max_length: int | None = None,
        *,
        format: str | None = None,
        quantization: str | None = None,
        shortlist: int | None = None,
    ) -> None:
        """Write a folder that translates without Keras, with these settings of its search.

        A SavedModel needs `tensorflow` and `tensorflow_text` to run. Its `serving_default` takes
        `source`, a vector of strings, and returns `translation`, `log_prob`, `finished` and
        `doubtful`. Its `score` takes `source` and `target`. `kerasmt.runtime.load` opens an ONNX
        export.

        Args:
            filepath: A new folder, or an earlier export.
            beam_size: As for `translate`.
            length_penalty: As for `translate`.
            max_length: As for `translate`.
            format: `"tf_saved_model"`, which is the default, or `"onnx"`.
            quantization: An ONNX export is in `"int8"` by default. In `"float32"` it is four times
                the size and slower, and gives exactly this model's translations.
            shortlist: An ONNX export scores only this many target tokens for each batch, which
                is faster and may change some words. Try half of the vocabulary.
        """
        penalty = self.length_penalty if length_penalty is None else length_penalty
        options = SearchOptions(beam_size, penalty).checked()
        if max_length is not None:
            check_count("max_length", max_length, most=MAX_TOKENS)
        is_onnx = chosen_format(filepath, format, quantization, shortlist) == ONNX
        require_tensorflow_backend("Exporting")
        if not self._writes_files():
            return
        search = SearchSettings(*options[:2], max_length, self.no_repeat_ngram_size, None)
        model = (self._inference.backbones, self.preprocessor, filepath, search)
        if is_onnx:
            from kerasmt.exports.onnx.folder import export_onnx  # its converter is slow to import

            export_onnx(*model, quantization, shortlist, self.prose, self.languages)
        else:
            from kerasmt.exports.saved_model import export_translator

            export_translator(*model, self.prose, self.languages)

    def _writes_files(self) -> bool:
        return True

    def _source_ids(self, sources: Texts) -> TokenIds:
        source_ids = self.source_tokenizer.encode_sentences(as_sentences(sources))
        return check_lengths({"source_ids": source_ids})["source_ids"]

    def _pair(self, source: str, target: str | None) -> Examples:
        """With no target, the very tokens of the translation. Its text may be cut otherwise."""
        inspection.check_strings(source=source, target="" if target is None else target)
        examples = self.preprocessor.encode([source], [target or ""])
        if target is None:
            best = self.candidates(source, n=1)[0].token_ids
            examples["target_ids"] = TokenIds.from_lists([[each for each in best if each != END]])
        return examples

    def _request(self, sources: Texts, search: SearchSettings) -> Request:
        prefixes = None if search.prefix is None else as_sentences(search.prefix)
        return Request.of(
            self._source_ids(sources),
            self.target_tokenizer.encode,
            self.preprocessor.length_ratio,
            search._replace(prefix=prefixes),
        )


def _all_answered(
    batches: Iterable[tuple[Ints, Hypotheses]], request: Request
) -> Iterator[tuple[Ints, Hypotheses]]:
    for rows, found in batches:
        if request.is_constrained and (failed := rows[np.isneginf(found.log_probs.max(1))]).size:
            raise no_answer(failed.min())
        yield rows, found
