"""What our layers have in common: their sizes are arguments, so they are built from the start."""

from typing import Any

import keras

from kerasmt.kernels.tensors import Tensor


class BuiltLayer(keras.layers.Layer):
    """A layer that makes its weights in `__init__`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.built = True

    def cast(self, value: Tensor) -> Tensor:
        """Keras casts weights inside `__call__` alone, and search calls other methods."""
        return keras.ops.cast(value, self.compute_dtype)


def dense(input_dim: int, output_dim: int, **options: Any) -> keras.layers.Dense:
    layer = keras.layers.Dense(output_dim, **options)
    layer.build((None, input_dim))
    return layer


def layer_norm(width: int) -> keras.Layer:
    layer = keras.layers.LayerNormalization(epsilon=1e-5)
    layer.build((None, None, width))
    return layer
