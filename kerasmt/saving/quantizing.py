"""Rounding weights to 8 bits."""

import numpy as np

_FEWEST_WEIGHTS = 4096


def is_worth_quantizing(weights: np.ndarray) -> bool:
    return weights.dtype.kind == "f" and weights.ndim > 1 and weights.size >= _FEWEST_WEIGHTS


def in_int8(matrix: np.ndarray, binary: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Steps, and a scale for each slice along the longest axis.

    `binary` scales are powers of two. The rounded float32 values then have few distinct bytes,
    so that ordinary compression stores them in about a byte each.
    """
    others = tuple(axis for axis in range(matrix.ndim) if axis != np.argmax(matrix.shape))
    scales = np.maximum(np.abs(matrix).max(axis=others, keepdims=True), 1e-30) / 127
    if binary:
        scales = np.exp2(np.ceil(np.log2(scales)))
    return np.round(matrix / scales).astype(np.int8), scales
