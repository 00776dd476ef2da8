"""Interpolated modified Kneser-Ney estimates (Chen and Goodman 1998).

    p(w | h) = (a(h w) - D(a(h w))) / a(h .)  +  backoff(h) p(w | h less its first token)
    backoff(h) = sum_w D(a(h w)) / a(h .)

`a` is the adjusted count. Below the unigrams lies the uniform distribution.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kerasmt.baselines.ngrams import Level, extend, with_boundaries
from kerasmt.baselines.sorted_keys import ABSENT, numbered
from kerasmt.tokens.token_ids import TokenIds

# For counts of 0, 1, 2 and more. They are those of KenLM's --discount_fallback.
FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


class _Counts(NamedTuple):
    keys: np.ndarray
    counts: np.ndarray
    suffixes: np.ndarray  # the row, one level down, of each n-gram less its first token


def estimate(sentences: TokenIds, vocabulary_size: int, order: int) -> list[Level]:
    radix = vocabulary_size + 1
    counted = _count(with_boundaries(sentences, start_id=vocabulary_size), radix, order)
    levels: list[Level] = []
    lower_probs = np.array([1 / vocabulary_size])
    for (keys, _, suffixes), counts in zip(counted, _adjust(counted), strict=True):
        contexts = keys // radix
        taken = _discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(contexts, counts, len(lower_probs))
        freed = np.bincount(contexts, taken, len(lower_probs))
        backoffs = np.divide(freed, totals, out=np.ones(len(totals)), where=totals > 0)
        probs = (counts - taken) / totals[contexts] + backoffs[contexts] * lower_probs[suffixes]
        if levels:
            levels[-1] = levels[-1]._replace(log_backoffs=np.log(backoffs))
        levels.append(Level(keys, np.log(np.minimum(probs, 1.0)), np.zeros(len(keys))))
        lower_probs = probs
    levels[0].log_probs[-1] = -np.inf  # the start symbol is never predicted
    return levels


def _count(stream: np.ndarray, radix: int, order: int) -> list[_Counts]:
    unigram_counts = np.bincount(stream, minlength=radix)
    unigram_counts[-1] = 0
    counted = [_Counts(np.arange(radix), unigram_counts, np.zeros(radix, np.int64))]
    rows = stream
    for _ in range(1, order):
        places, keys = extend(stream, rows, radix)
        keys, found = numbered(keys)
        suffixes = np.empty(len(keys), np.int64)
        suffixes[found] = rows[places]
        counted.append(_Counts(keys, np.bincount(found), suffixes))
        rows = np.full(len(stream), ABSENT)
        rows[places] = found
    return counted


def _adjust(counted: list[_Counts]) -> list[np.ndarray]:
    """Below the top order, an n-gram counts once for each distinct token seen before it.

    Nothing comes before the start symbol, so n-grams that open with it keep their counts.
    """
    adjusted = []
    for level, longer in pairwise(counted):
        predecessors = np.bincount(longer.suffixes, minlength=len(level.keys))
        adjusted.append(np.where(predecessors > 0, predecessors, level.counts))
    return [*adjusted, counted[-1].counts]


def _discounts(counts: np.ndarray) -> np.ndarray:
    """D(c) = c - (c + 1) Y n_{c+1} / n_c, where n_c n-grams have count c."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)
    c = np.arange(1, 4)
    if not n[c].all():
        return FALLBACK_DISCOUNTS
    y = n[1] / (n[1] + 2 * n[2])
    discounts = c - (c + 1) * y * n[c + 1] / n[c]
    return np.append(0.0, discounts) if (discounts > 0).all() else FALLBACK_DISCOUNTS
