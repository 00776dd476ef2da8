"""A sorted array of integers as a table that answers many look-ups at once."""

import numpy as np

ABSENT = -1


def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct non-negative `keys`, sorted, and the row of each key among them."""
    bits = len(keys).bit_length()
    if not len(keys) or int(keys.max()).bit_length() + bits > 63:
        return np.unique(keys, return_inverse=True)
    # Sorting numbers is several times as fast as `argsort`, so each key carries its own place.
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    places = (packed & ((1 << bits) - 1)).astype(np.min_scalar_type(-len(keys)))
    packed >>= bits
    is_new = np.append(True, packed[1:] != packed[:-1])
    found = packed[np.flatnonzero(is_new)]
    rows = packed  # its memory is free again
    is_new[0] = False
    rows[places] = np.cumsum(is_new, dtype=places.dtype)
    return found, rows


def find(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The row of each key, or ABSENT."""
    if len(sorted_keys) == 0:
        return np.full(keys.shape, ABSENT)
    wanted, places = numbered(keys)  # searches in order find their way in the cache
    rows = np.minimum(np.searchsorted(sorted_keys, wanted), len(sorted_keys) - 1)
    return np.where(sorted_keys[rows] == wanted, rows, ABSENT)[places]


def are_sorted_keys(keys: np.ndarray, limit: int) -> bool:
    """Whether `keys` rise strictly, from 0 or more to below `limit`."""
    if keys.ndim != 1 or keys.dtype != np.int64:
        return False
    return bool(np.all(np.diff(keys, prepend=ABSENT, append=limit) > 0))
