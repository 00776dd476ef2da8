"""A softmax cross-entropy that makes its gradient along with its value."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from kerasmt.kernels import xla
from kerasmt.kernels.tensors import Nested, Tensor

# oneDNN and XLA both compile code for each shape, so the rows come in few sizes.
_ROWS_STEP = 64


def _wide(tensor: Tensor) -> Tensor:
    return tf.cast(tensor, tf.float32)


def _powers(products: Tensor, bias: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return exp(logits - top), its sums, and `top`, which is near each row's largest logit.

    XLA reduces a stored tensor several times faster than an expression. Compiled as one with
    `_softmax_terms`, this would also store float32 copies of both wide tensors.
    """
    top = _wide(tf.reduce_max(products + tf.cast(bias, products.dtype), axis=1, keepdims=True))
    powers = tf.exp(_wide(products) + bias - top)
    if products.dtype == tf.bfloat16:  # it has the range of float32, which float16 lacks
        powers = tf.cast(powers, tf.bfloat16)
    return powers, tf.reduce_sum(_wide(powers), axis=1, keepdims=True), top


def _softmax_terms(
    products: Tensor,
    bias: Tensor,
    shifted: Nested,
    outcomes: Tensor,
    smoothing: float,
    skipped: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the log-probabilities, the losses, and the losses' gradients at the logits."""
    size, (powers, total, top) = products.shape[1], shifted
    normaliser = (top + tf.math.log(total))[:, 0]
    chosen = _wide(tf.gather(products, outcomes, batch_dims=1)) + tf.gather(bias, outcomes)
    losses = normaliser - (1 - smoothing) * chosen
    each = smoothing / (size - skipped)
    if smoothing:
        every, barred = (tf.reduce_sum(_wide(p), 1) for p in (products, products[:, :skipped]))
        losses -= each * (every - barred + tf.reduce_sum(bias[skipped:]))
    share = each * tf.cast(tf.range(size) >= skipped, tf.float32)
    wanted = tf.where(tf.equal(tf.range(size), outcomes[:, None]), share + (1 - smoothing), share)
    d_logits = _wide(powers) * (1 / total) - wanted
    return chosen - normaliser, losses, tf.cast(d_logits, products.dtype)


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
        shifted = xla.fuse(_powers, min(kernel.shape))(products, bias)
        terms = xla.fuse(_softmax_terms, min(kernel.shape))
        log_probs, losses, d_logits = terms(products, bias, shifted, outcomes, smoothing, skipped)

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
