"""Whichever backend Keras runs on, and names for its tensors."""

from typing import Any, TypeAlias

import keras

Tensor: TypeAlias = Any
Nested: TypeAlias = Any  # a tensor, or tuples, lists and dicts of tensors

ON_TENSORFLOW = keras.config.backend() == "tensorflow"


def require_tensorflow_backend(what: str) -> None:
    if not ON_TENSORFLOW:
        raise ImportError(
            f"{what} needs TensorFlow. Save the model, and open it with KERAS_BACKEND=tensorflow."
        )
