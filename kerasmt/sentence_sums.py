"""From tokens' scores to sentences', for networks and baselines alike. It needs NumPy alone."""

import numpy as np


def sum_by_sentence(tokens: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Add up `tokens` in consecutive runs of the given lengths."""
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    return np.bincount(sentences, tokens, len(lengths)).astype(np.float64)
