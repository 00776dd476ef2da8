"""Functions that are traced once, at their first call, for inputs of every size."""

import functools
import threading
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from kerasmt._support.startup import refuse_forked_child

# Tracing swaps state that Keras and our layers share between threads.
_TRACING = threading.RLock()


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


class Graphs:
    """A graph for each structure of arguments. Numbers and arrays are inputs, and None is not."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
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

        key = repr((present, signature))
        if key not in self._graphs:
            self._graphs.setdefault(key, Graph(with_structure, *signature))
        return self._graphs[key](*tensors)
