"""Finding where one side of a corpus slips against the other.

A long sentence has a long translation, and a question a question. A sentence's profile is one
number for both. Where a line was lost, a source's profile stops following that of the target on its
own line, and follows one a few lines away.
"""

from typing import NamedTuple

import numpy as np

_OFFSETS = [sign * distance for distance in range(1, 11) for sign in (1, -1)]
_WINDOWS = (40, 200)  # the short one finds brief slips, the long one faint correlations
_FEWEST_PAIRS = 12
_LEAST_SPREAD = 0.1  # where a corpus is sorted by length, lengths say nothing
_STANDARD_ERRORS = 5.0  # a large corpus makes a million comparisons, and none may pass by chance


class Shift(NamedTuple):
    start: int
    offset: int  # source i goes with target i + offset


def find_shift(sources: np.ndarray, targets: np.ndarray) -> Shift | None:
    """The first stretch where the sources' profiles follow those of other lines' targets."""
    suspects = []
    for offset in _OFFSETS:
        first, last = max(0, -offset), len(sources) - max(0, offset)
        if last - first < _FEWEST_PAIRS:
            continue
        source, level = sources[first:last], targets[first:last]
        moved = targets[first + offset : last + offset]
        for window in {min(size, last - first) for size in _WINDOWS}:
            as_is, if_moved = (_correlations(source, one, window) for one in (level, moved))
            sure = np.tanh(_STANDARD_ERRORS / np.sqrt(window - 3))  # Fisher's transformation
            # Sorting makes both sides grow together, but not in step from line to line. And one
            # odd sentence, which makes two steps, may meet another by chance.
            steps = _correlations(_steps(source), _steps(moved), window, left_out=2)
            found = np.flatnonzero((if_moved > sure) & (as_is < if_moved / 2) & (steps > sure / 3))
            if found.size:
                end = min((found[0] + 1) * window, len(source))
                start = _change_point(source[:end], level[:end], moved[:end])
                suspects.append((end, Shift(first + start if start else 0, offset)))
    return min(suspects)[1] if suspects else None


def look_unrelated(sources: np.ndarray, targets: np.ndarray) -> bool:
    """Whether lengths vary, and yet those of one side say nothing of the other's."""
    if len(sources) < max(_WINDOWS) or min(sources.std(), targets.std()) < _LEAST_SPREAD:
        return False
    return bool(_correlations(sources, targets, len(sources))[0] < 0.25)


def _steps(profiles: np.ndarray) -> np.ndarray:
    return np.diff(profiles, prepend=profiles[0])


def _correlations(one: np.ndarray, other: np.ndarray, window: int, left_out: int = 0) -> np.ndarray:
    """Pearson's r in each window, less its `left_out` largest terms, shrunk where little varies.

    The last window overlaps its neighbour, so as to reach the end.
    """

    def centred(values: np.ndarray) -> np.ndarray:
        whole = values[: len(values) // window * window].reshape(-1, window)
        windows = np.vstack([whole, values[-window:]])
        return windows - windows.mean(axis=1, keepdims=True)

    x, y = centred(one), centred(other)
    x_spread, y_spread = (np.maximum(side.std(axis=1), _LEAST_SPREAD) for side in (x, y))
    terms = np.sort(x * y)[:, :-left_out] if left_out else x * y
    return terms.sum(axis=1) / (window * x_spread * y_spread)


def _change_point(source: np.ndarray, level: np.ndarray, moved: np.ndarray) -> int:
    """The index from which `moved` fits `source` better than `level` does."""
    gain = np.abs(source - level) - np.abs(source - moved)
    return int(np.argmin(np.concatenate([[0], np.cumsum(gain, dtype=np.float64)])))
