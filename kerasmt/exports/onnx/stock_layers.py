"""Keras's layers, written again in the forms that ONNX Runtime fuses and runs in int8.

As Keras writes them, a norm converts to seventeen operators, and attention to a chain of transposes
round weights that the graph reshapes as it runs.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import keras_hub
import tensorflow as tf

from kerasmt._support.internals import all_layers
from kerasmt.kernels.tensors import Tensor


def _affine(x: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    product = tf.matmul(x, tf.reshape(kernel, (x.shape[-1], -1)))
    return product if bias is None else product + tf.reshape(bias, (-1,))


def _dense(layer: Any, inputs: Tensor, training: bool | None = None) -> Tensor:
    return layer.activation(_affine(inputs, layer.kernel, layer.bias))


def _norm(layer: Any, inputs: Tensor) -> Tensor:
    centred = inputs - tf.reduce_mean(inputs, -1, keepdims=True)
    variance = tf.reduce_mean(tf.pow(centred, 2.0), -1, keepdims=True)
    return centred / tf.sqrt(variance + layer.epsilon) * layer.gamma + layer.beta


def _self_attention(
    layer: Any, query: Tensor, attention_mask: Tensor | None = None, **_: Any
) -> Tensor:
    rows, heads = tf.shape(query)[0], (layer.num_heads, layer.key_dim)
    queries, keys, values = (
        tf.transpose(tf.reshape(_affine(query, d.kernel, d.bias), (rows, -1, *heads)), (0, 2, 1, 3))
        for d in (layer.query_dense, layer.key_dense, layer.value_dense)
    )
    energies = tf.matmul(queries, keys, transpose_b=True) * layer.key_dim**-0.5
    if attention_mask is not None:
        energies += (tf.cast(attention_mask, tf.float32)[:, None] - 1) * 1e9
    read = tf.transpose(tf.matmul(tf.nn.softmax(energies), values), (0, 2, 1, 3))
    joined = tf.reshape(read, (rows, -1, layer.num_heads * layer.key_dim))
    return _affine(joined, layer.output_dense.kernel, layer.output_dense.bias)


def _plain_forms(backbone: keras.Layer) -> Iterator[tuple[keras.Layer, Callable[..., Tensor]]]:
    for layer in all_layers(backbone):
        kind = type(layer)
        if layer.dtype_policy.name != "float32":
            continue
        if kind is keras.layers.Dense:
            yield layer, _dense
        elif kind is keras.layers.LayerNormalization:
            if layer.axis in (-1, [-1]) and layer.center and layer.scale and not layer.rms_scaling:
                yield layer, _norm
        elif kind is keras_hub.layers.TransformerEncoder:
            for part in all_layers(layer):
                if type(part) is keras.layers.MultiHeadAttention:
                    yield part, _self_attention


@contextmanager
def in_plain_forms(backbones: Sequence[keras.Layer]) -> Iterator[None]:
    """Inside, their stock layers trace in these forms, which have no dropout."""
    forms = {layer: form for backbone in backbones for layer, form in _plain_forms(backbone)}
    for layer, form in forms.items():
        vars(layer)["call"] = functools.partial(form, layer)
    try:
        yield
    finally:
        for layer in forms:
            del vars(layer)["call"]
