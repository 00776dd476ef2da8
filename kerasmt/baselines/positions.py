"""P(a_i = j | m, k): which source position a target position draws on, before words are seen."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

NULL_PROBABILITY = 0.08
MAX_TENSION = 100.0

# For each (m, k), the expected number of links in each cell: an array of shape (m, 1 + k).
Links = Mapping[tuple[int, int], np.ndarray]


class Uniform(NamedTuple):
    """IBM 1: every source word, and the null word, alike."""

    def probabilities(self, m: int, k: int) -> np.ndarray:
        return np.full((m, 1 + k), 1 / (1 + k))

    def refitted(self, links: Links) -> Self:
        return self


class Diagonal(NamedTuple):
    """Fast-align: a fixed share for null, and the rest as exp(-tension * |i/m - j/k|)."""

    tension: float = 4.0

    def probabilities(self, m: int, k: int) -> np.ndarray:
        if k == 0:
            return np.ones((m, 1))
        closeness = np.exp(-self.tension * _distances(m, k))
        words = (1 - NULL_PROBABILITY) * closeness / closeness.sum(axis=1, keepdims=True)
        return np.hstack([np.full((m, 1), NULL_PROBABILITY), words])

    def refitted(self, links: Links) -> "Diagonal":
        """The M step: the tension under which the expected links are likeliest."""
        from scipy.optimize import minimize_scalar  # slow to import

        # All shapes in one flat array, with one run of cells for each target position.
        distances = np.concatenate([_distances(m, k).ravel() for m, k in links])
        counts = np.concatenate([cells[:, 1:].ravel() for cells in links.values()])
        widths = np.concatenate([np.full(m, k) for m, k in links])
        starts = np.cumsum(widths) - widths
        linked, travelled = np.add.reduceat(counts, starts), counts @ distances

        def loss(tension: float) -> float:
            normalizers = np.add.reduceat(np.exp(-tension * distances), starts)
            return tension * travelled + linked @ np.log(normalizers)

        if np.all(widths == 1):  # with one place to link to, every tension is as good
            return self
        return Diagonal(float(minimize_scalar(loss, bounds=(0, MAX_TENSION)).x))


def _distances(m: int, k: int) -> np.ndarray:
    i, j = np.ogrid[1 : m + 1, 1 : k + 1]
    return np.abs(i / m - j / k)


Positions = Uniform | Diagonal
