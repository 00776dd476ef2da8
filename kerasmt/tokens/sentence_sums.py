"""From tokens' scores to sentences', for networks and baselines alike. It needs NumPy alone."""

import numpy as np

from kerasmt.corpora import CorpusError


def sum_by_sentence(tokens: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Add up `tokens` in consecutive runs of the given lengths."""
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    return np.bincount(sentences, tokens, len(lengths)).astype(np.float64)


def perplexity_of(log_prob: float, tokens: int) -> float:
    if tokens == 0:
        raise CorpusError("The corpus is empty, and perplexity needs at least one sentence.")
    return float(np.exp(-log_prob / tokens))
