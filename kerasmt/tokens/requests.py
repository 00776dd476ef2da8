"""What a search is asked to do, checked alike for Keras models and for exports."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from kerasmt._support.options import LENGTH_MARGIN, MAX_TOKENS, check_count
from kerasmt.tokens.token_ids import UNKNOWN, Ints, TokenIds


class SearchSettings(NamedTuple):
    """`translate`'s arguments of these names."""

    beam_size: int
    length_penalty: float
    max_length: int | None
    no_repeat_ngram_size: int | None
    prefix: Any


class Request(NamedTuple):
    """Sources to search, with the most tokens to write for each, and any rules for the targets."""

    sources: TokenIds
    limits: Ints
    prefixes: TokenIds | None = None
    no_repeat_ngram_size: int | None = None

    @classmethod
    def of(
        cls,
        sources: TokenIds,
        encode_target: Callable[[list[str]], TokenIds],
        length_ratio: float,
        search: SearchSettings,
    ) -> Self:
        _, _, max_length, ngram_size, prefix = search
        if max_length is not None:
            check_count("max_length", max_length, most=MAX_TOKENS)
        if ngram_size is not None:
            check_count("no_repeat_ngram_size", ngram_size, most=MAX_TOKENS, least=0)
        # In float32, as a SavedModel computes it.
        room = (sources.lengths.astype(np.float32) * np.float32(length_ratio)).astype(np.int32)
        prefixes = None
        if prefix is not None:
            check_prefix_count(len(sources), len(prefix))
            # A space belongs to the token after it, so a last one would be a token of its own.
            prefixes = encode_target([t.rstrip() if isinstance(t, str) else t for t in prefix])
            _check_prefixes(prefixes, max_length or MAX_TOKENS)
            room += prefixes.lengths
        limits = max_length or np.minimum(room + LENGTH_MARGIN, MAX_TOKENS)
        return cls(
            sources, np.where(sources.lengths, limits, 0).astype(np.int32), prefixes, ngram_size
        )

    def select(self, kept: np.ndarray) -> "Request":
        prefixes = None if self.prefixes is None else self.prefixes.select(kept)
        return self._replace(
            sources=self.sources.select(kept), limits=self.limits[kept], prefixes=prefixes
        )

    @property
    def is_constrained(self) -> bool:
        return self.prefixes is not None or bool(self.no_repeat_ngram_size)


def no_answer(row: int) -> ValueError:
    """A model that chooses its lengths first may have none that suits the constraints."""
    return ValueError(
        f"No translation of source {row + 1:,} that the model would write fits "
        "prefix and no_repeat_ngram_size. Shorten the one, or raise the other."
    )


def check_prefix_count(sources: int, prefixes: int) -> None:
    if sources != prefixes:
        raise ValueError(
            f"There are {sources:,} sources but {prefixes:,} prefixes. "
            'Give a list with one for each source, and "" for none.'
        )


def _check_prefixes(ids: TokenIds, limit: int) -> None:
    if (too_long := np.flatnonzero(ids.lengths > limit)).size:
        row = too_long[0]
        raise ValueError(
            f"Prefix {row + 1:,} has {ids.lengths[row]:,} tokens, "
            f"and a translation has at most {limit:,}."
        )
    if (unknown := np.repeat(np.arange(len(ids)), ids.lengths)[ids.values == UNKNOWN]).size:
        raise ValueError(
            f"Prefix {unknown[0] + 1:,} holds a token that the target vocabulary lacks."
        )
