"""Other forms of Keras's layers, which stand in for their `call` while a graph is traced.

The layers keep their classes and weights, so the forms also reach those inside KerasHub's.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import keras
import keras_hub
import tensorflow as tf

from kerasmt._support.internals import all_layers
from kerasmt.kernels.tensors import Tensor


class Forms(NamedTuple):
    """Dense layers and attention are built on `affine`. The others take the layer first."""

    affine: Callable[[Tensor, Tensor, Tensor | None], Tensor]
    norm: Callable[..., Tensor]
    dropout: Callable[..., Tensor] | None = None

    def dense(self, layer: Any, inputs: Tensor, training: bool | None = None) -> Tensor:
        return layer.activation(self._project(inputs, layer))

    def self_attention(self, layer: Any, query: Tensor, **options: Any) -> Tensor:
        if options.get("return_attention_scores") or options.get("query_mask") is not None:
            return type(layer).call(layer, query, **options)
        rows, heads = tf.shape(query)[0], (layer.num_heads, layer.key_dim)
        queries, keys, values = (
            tf.transpose(tf.reshape(self._project(query, dense), (rows, -1, *heads)), (0, 2, 1, 3))
            for dense in (layer.query_dense, layer.key_dense, layer.value_dense)
        )
        energies = tf.matmul(queries, keys, transpose_b=True) * layer.key_dim**-0.5
        if (keep := options.get("attention_mask")) is not None:
            energies += (tf.cast(keep, energies.dtype)[:, None] - 1) * 1e9
        (dropout,) = _parts(layer, keras.layers.Dropout)
        weights = dropout(tf.nn.softmax(energies), training=options.get("training"))
        read = tf.transpose(tf.matmul(weights, values), (0, 2, 1, 3))
        joined = tf.reshape(read, (rows, -1, layer.num_heads * layer.key_dim))
        return self._project(joined, layer.output_dense)

    def _project(self, x: Tensor, dense: Any) -> Tensor:
        bias = None if dense.bias is None else tf.reshape(dense.bias, (-1,))
        return self.affine(x, tf.reshape(dense.kernel, (x.shape[-1], -1)), bias)

    def suiting(self, layer: Any) -> Iterator[tuple[keras.Layer, Callable[..., Tensor]]]:
        kind = type(layer)
        if kind is keras.layers.Dense:
            yield layer, self.dense
        elif kind is keras.layers.LayerNormalization:
            if layer.axis in (-1, [-1]) and layer.center and layer.scale and not layer.rms_scaling:
                yield layer, self.norm
        elif kind is keras.layers.Dropout:
            if self.dropout and layer.noise_shape is None:
                yield layer, self.dropout
        elif kind is keras_hub.layers.TransformerEncoder:
            for part in _parts(layer, keras.layers.MultiHeadAttention):
                yield part, self.self_attention


def _parts(layer: keras.Layer, kind: type) -> list[Any]:
    return [part for part in all_layers(layer) if type(part) is kind]


@contextmanager
def in_forms(forms: Forms, models: Iterable[keras.Layer], *policies: str) -> Iterator[None]:
    """For the models' stock layers that have one of these policies."""
    layers = (layer for model in models for layer in all_layers(model))
    chosen = {
        part: form
        for layer in layers
        for part, form in forms.suiting(layer)
        if "call" not in vars(part)
        and all(each.dtype_policy.name in policies for each in all_layers(part))
    }
    for layer, form in chosen.items():
        vars(layer)["call"] = functools.partial(form, layer)
    try:
        yield
    finally:
        for layer in chosen:
            del vars(layer)["call"]
