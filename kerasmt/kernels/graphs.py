"""Functions that are traced once, at their first call, for inputs of every size."""

import functools
import threading
from collections.abc import Callable
from typing import Any

import tensorflow as tf

# Tracing swaps state that Keras and our layers share between threads.
_TRACING = threading.RLock()


class Graph:
    """Unlike a bare `tf.function`, it does not warn of retracing at each model's first call."""

    def __init__(self, function: Callable[..., Any], *signature: Any) -> None:
        self.function = tf.function(function, input_signature=signature, autograph=False)

    @functools.cached_property
    def _traced(self) -> Callable[..., Any]:
        with _TRACING:
            return self.function.get_concrete_function()

    def __call__(self, *arguments: Any) -> Any:
        return self._traced(*arguments)
