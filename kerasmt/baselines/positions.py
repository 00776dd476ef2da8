"""P(a_i = j | m, k): which source position a target position draws on, before words are seen."""

from typing import NamedTuple, Self

import numpy as np

from kerasmt.baselines.cells import Runs

NULL_PROBABILITY = 0.08
MAX_TENSION = 100.0


class Uniform(NamedTuple):
    """IBM 1: every source word, and the null word, alike."""

    def probabilities(self, runs: Runs) -> np.ndarray:
        return runs.spread(1 / (1 + runs.k))

    def refitted(self, runs: Runs, links: np.ndarray) -> Self:
        return self


class Diagonal(NamedTuple):
    """Fast-align: a fixed share for null, and the rest as exp(-tension * |i/m - j/k|)."""

    tension: float = 4.0

    def probabilities(self, runs: Runs) -> np.ndarray:
        nulls, has_words = runs.starts, runs.k > 0
        cells = np.exp(-self.tension * _distances(runs))
        cells[nulls] = ~has_words
        cells *= runs.spread((1 - NULL_PROBABILITY) / runs.sums(cells))
        cells[nulls] = np.where(has_words, NULL_PROBABILITY, 1.0)
        return cells

    def refitted(self, runs: Runs, links: np.ndarray) -> "Diagonal":
        """The M step: the tension under which each cell's expected `links` are likeliest."""
        from scipy.optimize import minimize_scalar  # slow to import

        if np.all(runs.k == 1):  # with one place to link to, every tension is as good
            return self
        links = np.where(runs.counting_from(0) > 0, links, 0)
        linked, travelled = runs.sums(links), links @ _distances(runs)

        def loss(tension: float) -> float:
            return tension * travelled + linked @ np.log(_total_closeness(runs, tension))

        return Diagonal(float(minimize_scalar(loss, bounds=(0, MAX_TENSION)).x))


def _distances(runs: Runs) -> np.ndarray:
    """|i/m - j/k|. That of the null word means nothing."""
    j = runs.counting_from(0)
    return np.abs(runs.spread(runs.i / runs.m) - j / runs.spread(np.maximum(runs.k, 1.0)))


def _total_closeness(runs: Runs, tension: float) -> np.ndarray:
    """The sum over j of exp(-tension * |i/m - j/k|): a geometric series on each side of i/m."""
    step = -tension / runs.k
    before, remainder = np.divmod(runs.i * runs.k, runs.m)
    gap = remainder / runs.m
    left = np.exp(step * gap) * np.expm1(step * before)
    right = np.exp(step * (1 - gap)) * np.expm1(step * (runs.k - before))
    return (left + right) / np.expm1(step)


Positions = Uniform | Diagonal
