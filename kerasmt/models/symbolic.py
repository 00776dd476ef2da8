"""A backbone's encoder as a layer, so that a functional model can be built on it."""

import functools
from collections.abc import Callable
from typing import Any, Self, TypeVar, cast

import keras

from kerasmt._support.options import check_choice
from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Nested, Tensor

_Method = TypeVar("_Method", bound=Callable[..., Any])


@register
class Encoding(keras.Layer):
    """Calls a backbone's `encode` or `sentence_vectors`."""

    def __init__(self, backbone: keras.Model, method: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_choice("method", method, ("encode", "sentence_vectors"))
        self.backbone, self.method, self.built = backbone, method, True

    def call(self, source_ids: Tensor) -> Nested:
        return getattr(self.backbone, self.method)(keras.ops.cast(source_ids, "int32"))

    def get_config(self) -> dict[str, Any]:
        backbone = keras.saving.serialize_keras_object(self.backbone)
        return super().get_config() | {"backbone": backbone, "method": self.method}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(
            **config | {"backbone": keras.saving.deserialize_keras_object(config["backbone"])}
        )


def takes_keras_inputs(method: _Method) -> _Method:
    """A `keras.Input` has no sizes for the method's own arithmetic, so it goes through a layer."""

    @functools.wraps(method)
    def wrapped(self: keras.Model, source_ids: Tensor, *arguments: Any, **options: Any) -> Nested:
        if isinstance(source_ids, keras.KerasTensor):
            return Encoding(self, method.__name__)(source_ids)
        return method(self, source_ids, *arguments, **options)

    return cast(_Method, wrapped)
