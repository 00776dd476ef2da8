"""The word translation table of the IBM models.

    t(f | e) = (c(e, f) + smoothing * u(f)) / (c(e) + smoothing)

`c` holds the expected counts of the last round of EM, and `u` is the target's add-one unigram
distribution. So an unseen pair has a finite cost, and an unseen source word predicts `u`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kerasmt.baselines.sorted_keys import ABSENT, are_sorted_keys, find
from kerasmt.baselines.word_list import END_ID


def add_one_unigrams(targets: np.ndarray, vocabulary_size: int) -> np.ndarray:
    counts = np.bincount(targets, minlength=vocabulary_size) + 1.0
    counts[END_ID] = 0  # the length term does the end symbol's work
    return counts / counts.sum()


@dataclass(frozen=True, eq=False)
class Lexicon:
    keys: np.ndarray  # e * target vocabulary size + f, for the pairs that met in training
    counts: np.ndarray
    unigrams: np.ndarray
    source_size: int
    smoothing: float

    def __post_init__(self) -> None:
        in_range = are_sorted_keys(self.keys, self.source_size * len(self.unigrams))
        if not in_range or self.counts.shape != self.keys.shape or not len(self.keys):
            raise ValueError("its word pairs do not fit its vocabularies")

    @cached_property
    def _totals(self) -> np.ndarray:
        return np.bincount(self.keys // len(self.unigrams), self.counts, self.source_size)

    def probabilities(self, e: np.ndarray, f: np.ndarray) -> np.ndarray:
        """t(f | e), for two arrays of ids."""
        rows = find(self.keys, e * len(self.unigrams) + f)
        counts = np.where(rows == ABSENT, 0.0, self.counts[rows])
        return (counts + self.smoothing * self.unigrams[f]) / (self._totals[e] + self.smoothing)

    def unsmoothed(self, e: int) -> tuple[np.ndarray, np.ndarray]:
        """The targets that met `e`, and c(e, f) / c(e) for each."""
        size = len(self.unigrams)
        first, last = np.searchsorted(self.keys, [e * size, (e + 1) * size])
        return self.keys[first:last] % size, self.counts[first:last] / self._totals[e]
