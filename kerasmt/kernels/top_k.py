"""The largest values of wide rows, without TensorFlow's slow heap over every column.

The `k` largest values lie in the `k` blocks with the largest maxima, so only those are sorted.
"""

import math

from keras import ops

from kerasmt.kernels.tensors import ON_TENSORFLOW, Tensor

if ON_TENSORFLOW:
    import tensorflow as tf

_WIDEST_BLOCK = 64


def top_k(rows: Tensor, k: int | Tensor) -> tuple[Tensor, Tensor]:
    """What `ops.top_k` gives, ties included."""
    if not ON_TENSORFLOW:
        return ops.top_k(rows, k)
    blocks = _in_blocks(rows)
    chosen = _best_blocks(tf.reduce_max(blocks, axis=2), k)
    return _best_within(tf.gather(blocks, chosen, batch_dims=1), chosen, k)


def best_continuations(
    scores: Tensor, totals: Tensor, are_logits: bool, rows: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """For each beam, the greatest sums of a hypothesis's total and a next token's log-probability.

    A beam's blocks are ranked together, so the work grows with its size and not with the square.

    Args:
        scores: Shape (beams * size, vocabulary): log-probabilities, or logits.
        totals: Shape (beams, size).
        are_logits: Whether `scores` have yet to be normalised.
        rows: On TensorFlow, each hypothesis's row of `scores`, if they have fewer.

    Returns:
        The sums, the hypotheses' places in the beam and the tokens, each of shape (beams, size).
    """
    beams, size = ops.shape(totals)
    vocabulary_size = scores.shape[1]
    if not ON_TENSORFLOW:
        sums = ops.reshape(totals, (-1, 1)) + (ops.log_softmax(scores) if are_logits else scores)
        sums, places = ops.top_k(ops.reshape(sums, (beams, -1)), size)
        return sums, places // vocabulary_size, places % vocabulary_size

    blocks = _in_blocks(scores)
    _, count, width = blocks.shape
    maxima = tf.reduce_max(blocks, axis=2)
    offsets, rows = tf.reshape(totals, (-1, 1)), tf.range(beams * size) if rows is None else rows
    if are_logits:
        offsets -= tf.gather(_log_normalisers(blocks, maxima), rows)
    chosen = _best_blocks(
        tf.reshape(tf.gather(maxima, rows) + offsets, (beams, size * count)), size
    )
    parents = chosen // count + size * tf.range(beams)[:, None]
    flat = tf.gather(rows, parents) * count + chosen % count
    sums = tf.gather(tf.reshape(blocks, (-1, width)), flat) + tf.gather(offsets, parents)
    sums, places = _best_within(sums, chosen, size)
    token_ids = tf.minimum(places % (count * width), vocabulary_size - 1)  # not the padding's
    return sums, places // (count * width), token_ids


def _in_blocks(rows: Tensor) -> Tensor:
    size = rows.shape[1]
    # A width that divides the row saves a copy.
    width = min(range(_WIDEST_BLOCK, _WIDEST_BLOCK // 2, -1), key=lambda width: -size % width)
    count = math.ceil(size / width)
    if padding := count * width - size:
        rows = tf.pad(rows, [[0, 0], [0, padding]], constant_values=-math.inf)
    return tf.reshape(rows, (-1, count, width))


def _log_normalisers(blocks: Tensor, maxima: Tensor) -> Tensor:
    """log sum exp of each row. A softmax is one pass, and its greatest value cannot underflow."""
    _, count, width = blocks.shape
    softmax = tf.nn.softmax(tf.reshape(blocks, (-1, count * width)))
    top, block = tf.math.top_k(maxima, 1)
    likeliest = tf.gather(tf.reshape(softmax, (-1, count, width)), block, batch_dims=1)
    return top - tf.math.log(tf.reduce_max(likeliest, axis=2))


def _best_blocks(maxima: Tensor, k: int | Tensor) -> Tensor:
    return tf.sort(tf.math.top_k(maxima, tf.minimum(k, tf.shape(maxima)[1])).indices)


def _best_within(blocks: Tensor, chosen: Tensor, k: int | Tensor) -> tuple[Tensor, Tensor]:
    """The best values of the chosen blocks, and their places in the whole row."""
    width = blocks.shape[2]
    values, places = tf.math.top_k(tf.reshape(blocks, (-1, tf.shape(chosen)[1] * width)), k)
    return values, tf.gather(chosen, places // width, batch_dims=1) * width + places % width
