"""A sorted array of integers as a table that answers many look-ups at once."""

import numpy as np

ABSENT = -1


def distinct(keys: np.ndarray) -> np.ndarray:
    """The distinct non-negative `keys`, sorted. Plain `np.unique` hashes, which is far slower."""
    ordered = np.sort(keys, axis=None)
    return ordered[np.diff(ordered, prepend=ABSENT) > 0]


def find(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The row of each key, or ABSENT."""
    if len(sorted_keys) == 0:
        return np.full(keys.shape, ABSENT)
    rows = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[rows] == keys, rows, ABSENT)


def are_sorted_keys(keys: np.ndarray, limit: int) -> bool:
    """Whether `keys` rise strictly, from 0 or more to below `limit`."""
    if keys.ndim != 1 or keys.dtype != np.int64:
        return False
    return bool(np.all(np.diff(keys, prepend=ABSENT, append=limit) > 0))
