"""IBM Model 1 (Brown et al. 1993), and Model 2 in fast-align's form (Dyer et al. 2013).

    P(f | e) = P(m | k) prod_i sum_j P(a_i = j | m, k) t(f_i | e_j)

`e` has `k` tokens and a null word at j = 0, and `f` has `m`. The two differ only in P(a_i = j).
"""

import os
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, ClassVar, Self, overload

import numpy as np

from kerasmt._support.options import MAX_TOKENS, check_count, check_positive
from kerasmt.baselines.cells import NULL_ID, Block, blocks_of
from kerasmt.baselines.em import run_em
from kerasmt.baselines.lengths import PoissonLength
from kerasmt.baselines.lexicon import Lexicon, add_one_unigrams
from kerasmt.baselines.positions import Diagonal, Positions, Uniform
from kerasmt.baselines.storage import Stored, write_stored
from kerasmt.baselines.word_list import Tokenizer, WordList, encode, sentence_list
from kerasmt.tokens.sentence_sums import perplexity_of, sum_by_sentence
from kerasmt.tokens.token_ids import TokenIds, check_lengths


class _IBMModel:
    _stored_name: ClassVar[str]
    _positions_type: ClassVar[type[Uniform] | type[Diagonal]]

    def __init__(
        self,
        source_tokenizer: Tokenizer,
        target_tokenizer: Tokenizer,
        lexicon: Lexicon,
        positions: Positions,
        length: PoissonLength,
    ) -> None:
        self.source_tokenizer = source_tokenizer
        self.target_tokenizer = target_tokenizer
        self._lexicon = lexicon
        self._positions = positions
        self._length = length

    @classmethod
    def from_corpus(
        cls,
        corpus: Iterable[tuple[str, str]],
        *,
        iterations: int = 5,
        smoothing: float = 1.0,
        max_length: int = 100,
        source_tokenizer: Tokenizer | None = None,
        target_tokenizer: Tokenizer | None = None,
    ) -> Self:
        """Train by EM, on pairs that are split at white space or by the tokenizers.

        `smoothing` is the weight, in counts, that each source word gives to the target's unigram
        distribution. Pairs that are blank or longer than `max_length` are skipped, with a warning.
        """
        check_count("iterations", iterations)
        check_positive("smoothing", smoothing)
        check_count("max_length", max_length, MAX_TOKENS)
        sources, targets = _sides(corpus)
        if source_tokenizer is None:
            source_tokenizer = WordList.from_sentences(sources)
        if target_tokenizer is None:
            target_tokenizer = WordList.from_sentences(targets)
        e, f = encode(source_tokenizer, sources), encode(target_tokenizer, targets)
        e, f = _trainable(e, f, max_length)
        size = target_tokenizer.vocabulary_size()
        keys, counts, positions = run_em(e, f, size, cls._positions_type(), iterations)
        unigrams = add_one_unigrams(f.values, size)
        lexicon = Lexicon(keys, counts, unigrams, source_tokenizer.vocabulary_size(), smoothing)
        length = PoissonLength.fit(e.lengths, f.lengths)
        return cls(source_tokenizer, target_tokenizer, lexicon, positions, length)

    def score(
        self,
        sources: str | Iterable[str],
        targets: str | Iterable[str],
        *,
        length_term: bool = True,
    ) -> Any:
        """The natural log of P(target | source): an array for lists, a number for two strings.

        `length_term=False` leaves out P(m | k).
        """
        scores = self._score(*self._encode(sources, targets), length_term)
        return scores[0] if isinstance(sources, str) else scores

    def perplexity(
        self, x: Iterable[Any], y: Iterable[str] | None = None, *, length_term: bool = True
    ) -> float:
        """The exponential of the mean loss a token, on pairs or on sources and targets.

        The length stands for the end symbol, and so counts as one token a sentence.
        """
        e, f = self._encode(*_sides(x)) if y is None else self._encode(x, y)
        return perplexity_of(self._score(e, f, length_term).sum(), int((f.lengths + 1).sum()))

    @overload
    def align(self, sources: str, targets: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def align(self, sources: Iterable[str], targets: Iterable[str]) -> list[str]: ...
    def align(self, sources: str | Iterable[str], targets: str | Iterable[str]) -> str | list[str]:
        """Each target token's likeliest source token, as `0-0 1-2`: source first, from 0.

        A target token that the null word explains best has no link.
        """
        e, f = self._encode(sources, targets)
        links = np.zeros(len(f.values), int)
        for block, joint in self._joint_probabilities(e, f):
            links[block.tokens] = block.runs.argmax(joint)
        rest = iter(links.tolist())
        alignments = [
            " ".join([f"{j - 1}-{i}" for i, j in enumerate(islice(rest, m)) if j])
            for m in f.lengths.tolist()
        ]
        return alignments[0] if isinstance(sources, str) else alignments

    def translations(self, token: str | None) -> dict[str, float]:
        """t(f | token) as EM left it, unsmoothed and best first. `None` is the null word."""
        words: list[str | None] = [*self.source_tokenizer.get_vocabulary()]
        words[NULL_ID] = None
        ids = {word: index for index, word in enumerate(words)}
        if token not in ids:
            return {}
        targets, probs = self._lexicon.unsmoothed(ids[token])
        vocabulary = self.target_tokenizer.get_vocabulary()
        best_first = np.argsort(-probs, kind="stable")
        return {vocabulary[targets[row]]: float(probs[row]) for row in best_first}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its tokenizers to one file, for `kerasmt.baselines.load`."""
        lexicon = self._lexicon
        settings = {
            "smoothing": float(lexicon.smoothing),
            "positions": self._positions._asdict(),
            "length": self._length._asdict(),
        }
        arrays = {"keys": lexicon.keys, "counts": lexicon.counts, "unigrams": lexicon.unigrams}
        tokenizers = [self.source_tokenizer, self.target_tokenizer]
        write_stored(path, Stored(self._stored_name, settings, tokenizers, arrays))

    @classmethod
    def _from_stored(cls, stored: Stored) -> Self:
        source, target = stored.tokenizers
        keys, counts, unigrams = (stored.arrays[name] for name in ("keys", "counts", "unigrams"))
        if unigrams.shape != (target.vocabulary_size(),):
            raise ValueError("its unigrams do not fit its vocabulary")
        settings = stored.settings
        lexicon = Lexicon(keys, counts, unigrams, source.vocabulary_size(), settings["smoothing"])
        positions = cls._positions_type(**settings["positions"])
        return cls(source, target, lexicon, positions, PoissonLength(**settings["length"]))

    def _encode(
        self, sources: str | Iterable[str], targets: str | Iterable[str]
    ) -> tuple[TokenIds, TokenIds]:
        e = encode(self.source_tokenizer, sentence_list(sources))
        f = encode(self.target_tokenizer, sentence_list(targets))
        if len(e.lengths) != len(f.lengths):
            raise ValueError(
                f"There are {len(e.lengths):,} sources but {len(f.lengths):,} targets. "
                "Give one target for each source."
            )
        check_lengths({"source_ids": e, "target_ids": f})
        return e, f

    def _joint_probabilities(self, e: TokenIds, f: TokenIds) -> Iterator[tuple[Block, np.ndarray]]:
        """P(a_i = j) t(f_i | e_j), in the cells of each block."""
        for block in blocks_of(e, f, scale=8):  # many look-ups at once lie closer together
            t = self._lexicon.probabilities(block.sources, block.targets)
            yield block, self._positions.probabilities(block.runs) * t

    def _score(self, e: TokenIds, f: TokenIds, length_term: bool) -> np.ndarray:
        log_probs = np.zeros(len(f.values))
        for block, joint in self._joint_probabilities(e, f):
            log_probs[block.tokens] = np.log(block.runs.sums(joint))
        scores = sum_by_sentence(log_probs, f.lengths)
        return scores + self._length.log_probs(e.lengths, f.lengths) if length_term else scores


class IBMModel1(_IBMModel):
    """Each target word translates one source word, wherever that stands.

    ```python
    model = IBMModel1.from_corpus([("the house", "la maison"), ("the flower", "la fleur")])
    model.score(["the house"], ["la maison"])
    model.translations("house")
    ```
    """

    _stored_name = "IBMModel1"
    _positions_type = Uniform


class IBMModel2(_IBMModel):
    """IBM 1 with a learned preference for links near the diagonal.

    ```python
    model = IBMModel2.from_corpus([("the house", "la maison"), ("the flower", "la fleur")])
    model.align("the house", "la maison")  # "0-0 1-1"
    ```
    """

    _stored_name = "IBMModel2"
    _positions_type = Diagonal
    _positions: Diagonal

    @property
    def tension(self) -> float:
        """How strongly links keep to the diagonal. At 0 the position does not matter."""
        return self._positions.tension


def _sides(corpus: Iterable[tuple[str, str]]) -> tuple[list[str], list[str]]:
    pairs = list(corpus)
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise TypeError("Give (source, target) pairs, or kerasmt.read_parallel(path) for a file.")
    return sentence_list(pair[0] for pair in pairs), sentence_list(pair[1] for pair in pairs)


def _trainable(e: TokenIds, f: TokenIds, max_length: int) -> tuple[TokenIds, TokenIds]:
    kept = (np.minimum(e.lengths, f.lengths) > 0) & (np.maximum(e.lengths, f.lengths) <= max_length)
    unfit = f"blank or longer than max_length ({max_length} tokens)"
    if not kept.any():
        raise ValueError(f"There is nothing to train on, once pairs that are {unfit} are skipped.")
    if not kept.all():
        warnings.warn(f"Skipped {(~kept).sum():,} of {len(kept):,} pairs: {unfit}.", stacklevel=3)
    return e.select(kept), f.select(kept)
