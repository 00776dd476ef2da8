"""A softmax cross-entropy that makes its gradient in the same pass over the logits."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from kerasmt.layers import xla
from kerasmt.layers.base import Tensor

# oneDNN and XLA both compile code for each shape, so the rows come in few sizes.
_ROWS_STEP = 64


def _softmax_terms(
    products: Tensor, bias: Tensor, outcomes: Tensor, smoothing: float, skipped: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the log-probabilities, the losses, and the losses' gradients at the logits."""
    size = products.shape[1]
    wide = tf.cast(products, tf.float32)
    logits = wide + bias
    top = tf.reduce_max(logits, axis=1, keepdims=True)
    powers = tf.exp(logits - top)
    total = tf.reduce_sum(powers, axis=1, keepdims=True)
    normaliser = (top + tf.math.log(total))[:, 0]
    chosen = tf.gather(wide, outcomes, batch_dims=1) + tf.gather(bias, outcomes)
    losses = normaliser - (1 - smoothing) * chosen
    each = smoothing / (size - skipped)
    if smoothing:  # XLA sums a whole input faster than a weighted expression
        permitted = tf.reduce_sum(wide, axis=1) - tf.reduce_sum(wide[:, :skipped], axis=1)
        losses -= each * (permitted + tf.reduce_sum(bias[skipped:]))
    share = each * tf.cast(tf.range(size) >= skipped, tf.float32)
    wanted = tf.where(tf.equal(tf.range(size), outcomes[:, None]), share + (1 - smoothing), share)
    return chosen - normaliser, losses, tf.cast(powers * (1 / total) - wanted, products.dtype)


def cross_entropy(
    features: Tensor, kernel: Tensor, bias: Tensor, outcomes: Tensor, smoothing: float, skipped: int
) -> tuple[Tensor, Tensor]:
    """Each outcome's log-probability, which has no gradient, and its smoothed cross-entropy.

    Smoothing spreads over all but the first `skipped` outcomes.
    """
    rows = tf.shape(features)[0]
    padding = -rows % _ROWS_STEP
    outcomes = tf.pad(outcomes, [[0, padding]], constant_values=skipped)

    @tf.custom_gradient
    def fused(features: Tensor, kernel: Tensor, bias: Tensor) -> tuple[Any, Callable[..., Any]]:
        products = tf.matmul(features, kernel, transpose_b=True)
        terms = xla.fuse(_softmax_terms, min(kernel.shape))
        log_probs, losses, d_logits = terms(products, bias, outcomes, smoothing, skipped)

        def gradient(_: Tensor, d_losses: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            # Scaling the narrow side of each product saves a pass over the wide one.
            scale = tf.cast(d_losses, features.dtype)[:, None]
            return (
                tf.matmul(d_logits, kernel) * scale,
                tf.matmul(d_logits, features * scale, transpose_a=True),
                tf.cast(tf.matmul(scale, d_logits, transpose_a=True)[0], bias.dtype),
            )

        return (log_probs, losses), gradient

    padded = tf.ensure_shape(tf.pad(features, [[0, padding], [0, 0]]), [None, features.shape[1]])
    log_probs, losses = fused(padded, tf.convert_to_tensor(kernel), tf.convert_to_tensor(bias))
    return tf.stop_gradient(log_probs[:rows]), losses[:rows]
