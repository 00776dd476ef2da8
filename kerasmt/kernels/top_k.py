"""The largest values of wide rows, without TensorFlow's slow heap over every column."""

import math

import tensorflow as tf

from kerasmt.kernels.tensors import Tensor

_WIDEST_BLOCK = 64


def top_k(rows: Tensor, k: int | Tensor) -> tuple[Tensor, Tensor]:
    """What `tf.math.top_k` gives, ties included.

    The `k` largest values lie in the `k` blocks with the largest maxima, so only those are sorted.
    """
    size = rows.shape[1]
    # A width that divides the row saves a copy.
    width = min(range(_WIDEST_BLOCK, _WIDEST_BLOCK // 2, -1), key=lambda width: -size % width)
    count = math.ceil(size / width)
    if padding := count * width - size:
        rows = tf.pad(rows, [[0, 0], [0, padding]], constant_values=-math.inf)
    blocks = tf.reshape(rows, (-1, count, width))
    kept = tf.minimum(k, count)
    chosen = tf.sort(tf.math.top_k(tf.reduce_max(blocks, axis=2), kept).indices)
    candidates = tf.reshape(tf.gather(blocks, chosen, batch_dims=1), (-1, kept * width))
    values, places = tf.math.top_k(candidates, k)
    return values, tf.gather(chosen, places // width, batch_dims=1) * width + places % width
