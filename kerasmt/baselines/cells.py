"""Every possible link as a cell of a flat array, which is how the IBM models avoid token loops.

A target token whose source has `k` tokens has a run of 1 + k cells. The null word's comes first.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kerasmt.baselines.word_list import END_ID
from kerasmt.tokens.token_ids import TokenIds

NULL_ID = END_ID  # no text maps to the end symbol, so its id is free for the null word
BLOCK_CELLS = 60_000  # few enough for the processor's cache, and for 16 bits


class Runs(NamedTuple):
    """Target tokens: each is number `i` of `m`, from 1, and has a source of `k` tokens."""

    i: np.ndarray
    m: np.ndarray
    k: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.k + 1) - (self.k + 1)

    def select(self, tokens: np.ndarray) -> "Runs":
        return Runs(self.i[tokens], self.m[tokens], self.k[tokens])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each token's value, in all its cells."""
        return np.repeat(values, self.k + 1)

    def counting_from(self, firsts: np.ndarray | int) -> np.ndarray:
        """first, first + 1, ..., first + k in each run."""
        offsets = self.spread(firsts - self.starts)
        return np.arange(len(offsets)) + offsets

    def sums(self, cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat(cells, self.starts)

    def argmax(self, cells: np.ndarray) -> np.ndarray:
        """The place in each run of its first largest cell."""
        starts = self.starts
        largest = np.flatnonzero(cells == self.spread(np.maximum.reduceat(cells, starts)))
        return largest[np.searchsorted(largest, starts)] - starts


class Block(NamedTuple):
    tokens: np.ndarray  # places among all the target tokens
    runs: Runs
    sources: np.ndarray  # the word ids of each cell
    targets: np.ndarray


def runs_of(sources: TokenIds, targets: TokenIds) -> Runs:
    first, m, k = (
        np.repeat(each, targets.lengths)
        for each in (targets.starts, targets.lengths, sources.lengths)
    )
    return Runs(np.arange(len(first)) - first + 1, m, k)


def blocks_of(sources: TokenIds, targets: TokenIds, scale: int = 1) -> Iterator[Block]:
    """Every target token, once. Those of one word come together, so a block has few word pairs."""
    if len(targets.values) == 0:
        return
    everything = runs_of(sources, targets)
    with_nulls = np.insert(sources.values, sources.starts, NULL_ID)
    nulls = np.repeat(sources.starts + np.arange(len(sources)), targets.lengths)
    by_word = np.argsort(targets.values, kind="stable")
    numbers = np.cumsum(everything.k[by_word] + 1) // (scale * BLOCK_CELLS)
    for tokens in np.split(by_word, np.flatnonzero(np.diff(numbers)) + 1):
        runs = everything.select(tokens)
        words = with_nulls[runs.counting_from(nulls[tokens])]
        yield Block(tokens, runs, words, runs.spread(targets.values[tokens]))
