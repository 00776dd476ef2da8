"""XLA for the arithmetic between matrix products.

On a CPU, oneDNN's products beat XLA's, but XLA does in one pass over memory what takes TensorFlow
a dozen operations. Each new shape costs a compilation, so small layers are better off without.
"""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

SMALLEST_WORTH_COMPILING = 128


def has_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))


@functools.cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return tf.function(function, jit_compile=True, autograph=False)


def is_worth_it(width: int) -> bool:
    """True for a layer of this width or more, in a graph, on a CPU."""
    return width >= SMALLEST_WORTH_COMPILING and not has_gpu() and not tf.executing_eagerly()


def fuse(function: Callable[..., Any], width: int) -> Callable[..., Any]:
    return _compiled(function) if is_worth_it(width) else function
