"""Sentence pairs of one shape as dense arrays, which is how the IBM models avoid token loops."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kerasmt.baselines.word_list import END_ID
from kerasmt.tokens.token_ids import TokenIds

NULL_ID = END_ID  # no text maps to the end symbol, so its id is free for the null word
MAX_BLOCK_CELLS = 1_000_000


class Block(NamedTuple):
    """Pairs with `k` source and `m` target tokens. A cell is one possible link."""

    pairs: np.ndarray  # (batch,) places in the corpus
    sources: np.ndarray  # (batch, 1, 1 + k), the null word first
    targets: np.ndarray  # (batch, m, 1)

    @property
    def k(self) -> int:
        return self.sources.shape[2] - 1

    @property
    def m(self) -> int:
        return self.targets.shape[1]


def blocks_of(sources: TokenIds, targets: TokenIds) -> Iterator[Block]:
    """Every pair, once."""
    if len(sources.lengths) == 0:
        return
    source_starts, target_starts = sources.starts, targets.starts
    shapes = sources.lengths * (targets.lengths.max() + 1) + targets.lengths
    by_shape = np.argsort(shapes, kind="stable")
    for alike in np.split(by_shape, np.flatnonzero(np.diff(shapes[by_shape])) + 1):
        k, m = sources.lengths[alike[0]], targets.lengths[alike[0]]
        batch = max(MAX_BLOCK_CELLS // ((k + 1) * (m + 1)), 1)
        for first in range(0, len(alike), batch):
            pairs = alike[first : first + batch]
            e = np.full((len(pairs), 1 + k), NULL_ID)
            e[:, 1:] = sources.values[source_starts[pairs, None] + np.arange(k)]
            f = targets.values[target_starts[pairs, None] + np.arange(m)]
            yield Block(pairs, e[:, None, :], f[:, :, None])
