"""Loops over a number of steps that is known only when the graph runs."""

from collections.abc import Callable

import keras
from keras import ops, tree

from kerasmt.kernels.tensors import Nested, Tensor

ON_TENSORFLOW = keras.config.backend() == "tensorflow"
if ON_TENSORFLOW:
    import tensorflow as tf


def while_loop(
    condition: Callable[[Nested], Tensor], body: Callable[[Nested], Nested], initial: Nested
) -> Nested:
    """Like `ops.while_loop`. On TensorFlow, the first axis of a tensor may also change in size."""
    if not ON_TENSORFLOW:
        return ops.while_loop(condition, lambda value: (body(value),), (initial,))[0]

    leaves = [ops.convert_to_tensor(leaf) for leaf in tree.flatten(initial)]
    shapes = [tf.TensorShape([None, *leaf.shape[1:]][: leaf.shape.rank]) for leaf in leaves]

    def flat_body(*leaves: Tensor) -> list[Tensor]:
        results = tree.flatten(body(tree.pack_sequence_as(initial, leaves)))
        return [tf.ensure_shape(*pair) for pair in zip(results, shapes, strict=True)]

    final = tf.while_loop(
        lambda *leaves: condition(tree.pack_sequence_as(initial, leaves)),
        flat_body,
        leaves,
        shape_invariants=shapes,
    )
    return tree.pack_sequence_as(initial, final)


def scan(
    step: Callable[[Nested, Nested], tuple[Nested, Tensor]], state: Nested, inputs: Tensor
) -> tuple[Nested, Tensor]:
    """Run `step(state, inputs[t]) -> (state, output)` along the first axis.

    TensorFlow's `ops.scan` wants outputs that are shaped like the state, so it has its own loop.
    The output must have the type of the inputs.
    """
    if not ON_TENSORFLOW:
        return ops.scan(step, state, inputs)

    steps = tf.shape(inputs)[0]
    rows = tf.TensorArray(inputs.dtype, steps, element_shape=inputs.shape[1:]).unstack(inputs)
    leaves = tree.flatten(state)

    def body(time: Tensor, old: list[Tensor], outputs: Tensor) -> tuple[Tensor, Nested, Tensor]:
        new, output = step(tree.pack_sequence_as(state, old), rows.read(time))
        shaped = [tf.ensure_shape(a, b.shape) for a, b in zip(tree.flatten(new), old, strict=True)]
        return time + 1, shaped, outputs.write(time, output)

    _, final, outputs = tf.while_loop(
        lambda time, *_: time < steps, body, (0, leaves, tf.TensorArray(inputs.dtype, steps))
    )
    return tree.pack_sequence_as(state, final), outputs.stack()
