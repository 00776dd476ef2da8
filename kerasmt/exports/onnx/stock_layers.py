"""The forms of Keras's layers that ONNX Runtime fuses and runs in int8.

As Keras writes them, a norm converts to seventeen operators, and attention to a chain of transposes
round weights that the graph reshapes as it runs.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import keras
import tensorflow as tf

from kerasmt.kernels.forms import Forms, in_forms
from kerasmt.kernels.tensors import Tensor


def _affine(x: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    product = tf.matmul(x, kernel)
    return product if bias is None else product + bias


def _norm(layer: Any, inputs: Tensor) -> Tensor:
    centred = inputs - tf.reduce_mean(inputs, -1, keepdims=True)
    variance = tf.reduce_mean(tf.pow(centred, 2.0), -1, keepdims=True)
    return centred / tf.sqrt(variance + layer.epsilon) * layer.gamma + layer.beta


def in_plain_forms(backbones: Sequence[keras.Layer]) -> AbstractContextManager[None]:
    return in_forms(Forms(_affine, _norm), backbones, "float32")
