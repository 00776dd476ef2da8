"""The forms in which Keras's layers train fastest, with TensorFlow on a CPU."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import keras
import tensorflow as tf

from kerasmt.kernels import xla
from kerasmt.kernels.forms import Forms, in_forms
from kerasmt.kernels.tensors import Tensor

_BYTE_VALUES = 256
_LEAST_RATE = 0.01  # a byte could not come near a smaller one
_NARROWEST = 64  # a narrower layer's draws take little time, and it keeps Keras's exact rate


def _as_rows(inputs: Tensor) -> Tensor:
    return tf.reshape(inputs, (-1, inputs.shape[-1]))


def _laid_out(rows: Tensor, like: Tensor) -> Tensor:
    shaped = tf.reshape(rows, tf.concat([tf.shape(like)[:-1], rows.shape[1:]], 0))
    return tf.ensure_shape(shaped, (*like.shape[:-1], rows.shape[1]))


def _affine(inputs: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    """With no reshape between them, oneDNN adds the bias as it writes the product."""
    product = tf.matmul(_as_rows(inputs), kernel)
    return _laid_out(product if bias is None else tf.nn.bias_add(product, bias), inputs)


def _norm(layer: Any, inputs: Tensor) -> Tensor:
    """Its gradient is written out, and takes half the passes of autodiff's."""

    @tf.custom_gradient
    def normalised(rows: Tensor, gamma: Tensor, beta: Tensor) -> tuple[Tensor, Callable[..., Any]]:
        wide = tf.cast(rows, gamma.dtype)
        centred = wide - tf.reduce_mean(wide, 1, keepdims=True)
        scales = tf.math.rsqrt(tf.reduce_mean(centred * centred, 1, keepdims=True) + layer.epsilon)
        unit = centred * scales

        def gradient(d_outputs: Tensor) -> tuple[Tensor, ...]:
            d_outputs = tf.cast(d_outputs, gamma.dtype)
            d_unit, d_gammas = d_outputs * gamma, d_outputs * unit
            along = tf.matmul(d_gammas, gamma[:, None]) / gamma.shape[0]
            d_rows = (d_unit - tf.reduce_mean(d_unit, 1, keepdims=True) - unit * along) * scales
            d_weights = tf.reduce_sum(d_gammas, 0), tf.reduce_sum(d_outputs, 0)
            return tf.cast(d_rows, rows.dtype), *d_weights

        return tf.cast(tf.nn.bias_add(unit * gamma, beta), layer.compute_dtype), gradient

    weights = map(tf.convert_to_tensor, (layer.gamma, layer.beta))
    return _laid_out(normalised(_as_rows(inputs), *weights), inputs)


def _dropout(layer: Any, inputs: Tensor, training: bool = False) -> Tensor:
    """Keras draws four random bytes for each number, and this draws one."""
    is_narrow = (inputs.shape[-1] or _NARROWEST) < _NARROWEST
    if is_narrow or not (training and _LEAST_RATE <= layer.rate <= 1 - _LEAST_RATE):
        return type(layer).call(layer, inputs, training)
    count, dropped = tf.size(inputs), round(layer.rate * _BYTE_VALUES)
    seed = layer.seed_generator.next()
    words = tf.random.stateless_uniform([(count + 3) // 4], seed, None, None, tf.int32)
    draws = tf.reshape(tf.reshape(tf.bitcast(words, tf.uint8), [-1])[:count], tf.shape(inputs))
    scale = _BYTE_VALUES / (_BYTE_VALUES - dropped)
    return inputs * (tf.cast(draws >= dropped, inputs.dtype) * scale)


def in_training_forms(model: keras.Layer) -> AbstractContextManager[None]:
    models = [] if xla.has_gpu() else [model]
    return in_forms(Forms(_affine, _norm, _dropout), models, "float32", "mixed_bfloat16")
