"""Expectation maximisation for the IBM models."""

from typing import NamedTuple

import numpy as np

from kerasmt.baselines.cells import Runs, blocks_of, runs_of
from kerasmt.baselines.positions import Positions
from kerasmt.baselines.sorted_keys import numbered
from kerasmt.tokens.token_ids import TokenIds


class _Part(NamedTuple):
    """What stays of a block. The cells take most of the memory, so their type is narrow."""

    tokens: np.ndarray
    cells: np.ndarray  # each cell's word pair, as a place in `rows`
    rows: np.ndarray  # each of the block's word pairs, as a place among all


def run_em(
    e: TokenIds, f: TokenIds, target_size: int, positions: Positions, iterations: int
) -> tuple[np.ndarray, np.ndarray, Positions]:
    """The keys of the word pairs that meet, their expected counts, and the fitted positions."""
    keys, parts = _word_pairs(e, f, target_size)
    everything = runs_of(e, f)
    kinds, firsts = _distinct_runs(everything)
    source_words = keys // target_size
    counts = t = np.ones(len(keys))
    for _ in range(iterations):
        counts = np.full(len(keys), np.finfo(float).tiny)  # so that no total underflows to 0
        priors = positions.probabilities(kinds)
        links = np.zeros(len(priors))
        for tokens, narrow_cells, rows in parts:
            runs, cells = everything.select(tokens), narrow_cells.astype(np.intp)
            places = runs.counting_from(firsts[tokens])
            joint = priors[places] * t[rows][cells]
            posterior = joint / runs.spread(runs.sums(joint))
            np.add.at(counts, rows, np.bincount(cells, posterior))
            np.add.at(links, places, posterior)
        t = counts / np.bincount(source_words, counts)[source_words]
        positions = positions.refitted(kinds, links)
    return keys, counts, positions


def _word_pairs(e: TokenIds, f: TokenIds, target_size: int) -> tuple[np.ndarray, list[_Part]]:
    tokens, cells, found = [], [], []
    for block in blocks_of(e, f):
        keys, places = numbered(block.sources * target_size + block.targets)
        tokens.append(block.tokens)
        cells.append(places.astype(np.min_scalar_type(len(keys))))
        found.append(keys)
    ends = np.cumsum(list(map(len, found)))
    keys = np.concatenate(found)
    found.clear()  # this is the peak of memory
    keys, rows = numbered(keys)
    return keys, list(map(_Part, tokens, cells, np.split(rows, ends[:-1])))


def _distinct_runs(runs: Runs) -> tuple[Runs, np.ndarray]:
    """Tokens of the same `i`, `m` and `k` share their priors. Also gives where each one's start."""
    shape = [each.max() + 1 for each in runs]
    keys, rows = numbered(np.ravel_multi_index(runs, shape))
    kinds = Runs(*np.unravel_index(keys, shape))
    return kinds, kinds.starts[rows]
