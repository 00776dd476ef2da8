"""Tracing and differentiating functions that read and assign Keras's variables, on TensorFlow."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from kerasmt._support.startup import refuse_forked_child
from kerasmt.kernels.tensors import Nested, Tensor

Variables = Sequence[keras.Variable]

# Tracing swaps state that Keras and our layers share between threads.
_TRACING = threading.RLock()


def gradients(
    loss_of: Callable[[], tuple[Tensor, Nested]], weights: Variables, others: Variables
) -> tuple[list[Tensor], Nested]:
    """The gradients of what `loss_of` returns first, and what it returns second."""
    with tf.GradientTape() as tape:
        loss, rest = loss_of()
    found = tape.gradient(loss, [weight.value for weight in weights], unconnected_gradients="zero")
    return [tf.convert_to_tensor(gradient) for gradient in found], rest


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """For arithmetic on tensors whose shapes never change, which XLA then does in one pass."""
    return tf.function(function, jit_compile=True, autograph=False)


def few_sizes(size: int, multiple: int = 1) -> int:
    """oneDNN compiles and keeps code for each shape, which comes to hundreds of megabytes."""
    return size + -size % multiple


def fixed_room(room: int) -> int | None:
    """None, since a graph's loops take tensors that grow."""
    return None


class Graph:
    """Unlike a bare `tf.function`, it does not warn of retracing at each model's first call."""

    def __init__(self, function: Callable[..., Any], *signature: Any) -> None:
        refuse_forked_child()
        self.function = tf.function(function, input_signature=signature, autograph=False)

    @functools.cached_property
    def _traced(self) -> Callable[..., Any]:
        with _TRACING:
            return self.function.get_concrete_function()

    def __call__(self, *arguments: Any) -> Any:
        refuse_forked_child()
        return self._traced(*arguments)


class Compiled:
    """A graph for each structure of arguments. Numbers and arrays are inputs, and None is not.

    A graph reads the weights as they are at each call, and is traced again if LoRA adds some to
    the `backbones`. The other options are for JAX.
    """

    def __init__(
        self,
        function: Callable[..., Nested],
        backbones: Sequence[Any],
        others: Variables = (),
        or_eagerly: bool = False,
    ) -> None:
        self._function, self._backbones = function, backbones
        self._graphs: dict[str, Graph] = {}

    def __call__(self, *arguments: Any) -> Any:
        refuse_forked_child()
        leaves = tf.nest.flatten(arguments)
        tensors = [tf.convert_to_tensor(leaf) for leaf in leaves if leaf is not None]
        signature = [tf.TensorSpec([None] * each.shape.rank, each.dtype) for each in tensors]
        present = tf.nest.map_structure(lambda leaf: leaf is not None, arguments)

        def with_structure(*tensors: Any) -> Any:
            rest = iter(tensors)
            given = tf.nest.map_structure(lambda there: next(rest) if there else None, present)
            return self._function(*given)

        key = repr((present, signature, [backbone.lora_rank for backbone in self._backbones]))
        if key not in self._graphs:
            self._graphs.setdefault(key, Graph(with_structure, *signature))
        return self._graphs[key](*tensors)
