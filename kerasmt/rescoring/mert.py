"""Minimum error rate training (Och 2003) on fixed n-best lists.

`features` has the shape (lists, hypotheses, features), and `counts` (lists, hypotheses, counts).
A short list is filled up with copies of its first hypothesis, which changes no choice.
"""

from collections.abc import Callable, Sequence

import numpy as np

RANDOM_STARTS = 8
RANDOM_DIRECTIONS = 4
MAX_SWEEPS = 20

Merit = Callable[[np.ndarray], np.ndarray]


def summed(counts: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """The counts of the corpus made of one chosen hypothesis from each list."""
    return counts[np.arange(len(counts)), choices].sum(axis=0)


def weighted(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # A matrix product may round two equal rows differently, and ties must go to the earlier one.
    return (features * weights).sum(axis=-1)


def tune(
    features: np.ndarray, counts: np.ndarray, merit: Merit, starts: Sequence[np.ndarray], seed: int
) -> np.ndarray:
    """The best weights found by climbing from each of `starts`, and from random points."""
    random = np.random.default_rng(seed)
    spread = (features - features[:, :1]).std(axis=1).mean(axis=0)
    # One step along an axis should matter about equally, whatever the feature's unit.
    scale = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 1e-12)

    def merit_of(weights: np.ndarray) -> float:
        return float(merit(summed(counts, weighted(features, weights).argmax(axis=1))))

    def with_slopes(directions: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(each, weighted(features, each)) for each in directions * scale]

    def normalized(weights: np.ndarray) -> np.ndarray:
        return weights / (np.abs(weights * spread).sum() or 1)

    axes = with_slopes(np.eye(len(scale))[scale > 0])

    def climb(weights: np.ndarray) -> np.ndarray:
        reached, scores = merit_of(weights), weighted(features, weights)
        for _ in range(MAX_SWEEPS):
            before = reached
            oblique = with_slopes(random.normal(size=(RANDOM_DIRECTIONS, len(scale))))
            for direction, slopes in axes + oblique:
                moved = weights + best_step(scores, slopes, counts, merit) * direction
                if (value := merit_of(moved)) > reached:
                    weights, reached = normalized(moved), value
                    scores = weighted(features, weights)
            if reached == before:
                break
        return weights

    scattered = random.normal(size=(RANDOM_STARTS, len(scale))) * scale
    peaks = np.array([normalized(climb(start)) for start in [*starts, *scattered]])
    merits = np.array([merit_of(peak) for peak in peaks])
    # Of equally good weights, their middle is the least likely to sit on the edge of a choice.
    middle = peaks[merits == merits.max()].mean(axis=0)
    return np.where(scale > 0, max([middle, *peaks, *starts], key=merit_of), 0.0)


def best_step(scores: np.ndarray, slopes: np.ndarray, counts: np.ndarray, merit: Merit) -> float:
    """The step at which choosing by `scores + step * slopes` has the highest merit.

    Each hypothesis is a line. A list's choice changes only at the corners of its lines' upper
    envelope, so it is enough to try one step between each corner and the next.
    """
    lists = np.arange(len(scores))
    top = np.where(slopes == slopes.min(axis=1, keepdims=True), scores, -np.inf).argmax(axis=1)
    leftmost = summed(counts, top)
    corners, changes = [], []
    while len(lists):
        gain = slopes[lists] - slopes[lists, top, None]
        lag = scores[lists, top, None] - scores[lists]
        crossings = np.divide(lag, gain, out=np.full(lag.shape, np.inf), where=gain > 0)
        corner, successor = crossings.min(axis=1), crossings.argmin(axis=1)
        going = corner < np.inf
        lists, top, successor = lists[going], top[going], successor[going]
        corners.append(corner[going])
        changes.append(counts[lists, successor] - counts[lists, top])
        top = successor
    steps = np.concatenate(corners)
    if len(steps) == 0:
        return 0.0
    order = np.argsort(steps, kind="stable")
    totals = np.cumsum(np.vstack([leftmost, np.concatenate(changes)[order]]), axis=0)
    edges = np.concatenate([[steps.min() - 1], steps[order], [steps.max() + 1]])
    middles = (edges[:-1] + edges[1:]) / 2
    merits = np.where(np.diff(edges) > 1e-9, merit(totals), -np.inf)  # a sliver is only rounding
    return float(min(middles[merits == merits.max()], key=abs))


def oracle(counts: np.ndarray, merit: Merit, choices: np.ndarray) -> np.ndarray:
    """Improve `choices` one list at a time, knowing the references, until none can be improved.

    That finds the best word error rate. BLEU does not add up over sentences, so the best BLEU may
    be a little higher.
    """
    choices, total = choices.copy(), summed(counts, choices)
    improved = True
    while improved:
        improved = False
        for index, options in enumerate(counts):
            totals = total - options[choices[index]] + options
            merits = merit(totals)
            if merits.max() > merits[choices[index]] + 1e-12:
                choices[index], improved = merits.argmax(), True
                total = totals[choices[index]]
    return choices
