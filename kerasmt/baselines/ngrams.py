"""A back-off n-gram model as a trie of sorted arrays, one level an order.

An n-gram's key is `row of its first n - 1 tokens, one level down` * `radix` + `its last token`.
The radix is the vocabulary size plus one: the start symbol takes the last id.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kerasmt.baselines.sorted_keys import ABSENT, are_sorted_keys, find
from kerasmt.baselines.word_list import END_ID
from kerasmt.tokens.token_ids import TokenIds

MAX_ORDER = 32


class Level(NamedTuple):
    """The n-grams of one order. The unigram level has a row for every id."""

    keys: np.ndarray
    log_probs: np.ndarray  # NaN where the n-gram is here only as the prefix of a longer one
    log_backoffs: np.ndarray


def with_boundaries(sentences: TokenIds, start_id: int) -> np.ndarray:
    """<s> a b </s> <s> c </s> ..."""
    places = np.column_stack([sentences.starts, sentences.starts + sentences.lengths]).ravel()
    return np.insert(sentences.values, places, np.resize([start_id, END_ID], len(places)))


def extend(stream: np.ndarray, rows: np.ndarray, radix: int) -> tuple[np.ndarray, np.ndarray]:
    """Grow by one token the n-grams in `rows`, which end at each place of the stream.

    Returns the places at which the longer n-grams end, and their keys.
    """
    places = np.flatnonzero((rows[:-1] != ABSENT) & (stream[:-1] != END_ID)) + 1
    return places, rows[places - 1] * radix + stream[places]


def back_off_log_probs(levels: Sequence[Level], sentences: TokenIds) -> np.ndarray:
    """P(w | h) = p(h w) if the model has `h w`, else backoff(h) P(w | h less its first token)."""
    radix = len(levels[0].keys)
    stream = with_boundaries(sentences, start_id=radix - 1)
    rows = stream
    log_probs = levels[0].log_probs[stream]
    for contexts, level in pairwise(levels):
        places, keys = extend(stream, rows, radix)
        log_probs[places] += contexts.log_backoffs[rows[places - 1]]
        rows = np.full(len(stream), ABSENT)
        rows[places] = find(level.keys, keys)
        places = np.flatnonzero(rows != ABSENT)
        listed = level.log_probs[rows[places]]
        log_probs[places] = np.where(np.isnan(listed), log_probs[places], listed)
    return log_probs[stream != radix - 1]


def is_trie(levels: Sequence[Level], radix: int) -> bool:
    """Whether arrays from a file can be searched without going out of bounds."""
    contexts = 1
    for keys, log_probs, log_backoffs in levels:
        if not keys.shape == log_probs.shape == log_backoffs.shape:
            return False
        if not are_sorted_keys(keys, contexts * radix):
            return False
        contexts = len(keys)
    return len(levels) > 0 and len(levels[0].keys) == radix
