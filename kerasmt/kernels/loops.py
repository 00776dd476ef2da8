"""Loops over a number of steps that is known only when the graph runs."""

from collections.abc import Callable

import keras
from keras import ops, tree

from kerasmt.kernels.tensors import ON_TENSORFLOW, Nested, Tensor

if ON_TENSORFLOW:
    import tensorflow as tf


class _Grew(Exception):
    """A loop's body changed a size that was taken to be fixed. `args` holds the looser shapes."""


def while_loop(
    condition: Callable[[Nested], Tensor], body: Callable[[Nested], Nested], initial: Nested
) -> Nested:
    """Like `ops.while_loop`, but a tensor may change in size from one step to the next."""
    if ON_TENSORFLOW and not tf.executing_eagerly():
        leaves = [ops.convert_to_tensor(leaf) for leaf in tree.flatten(initial)]
        shapes = list(map(_first_guess, leaves))
        while True:
            try:
                return _graph_loop(condition, body, tree.pack_sequence_as(initial, leaves), shapes)
            except _Grew as growth:
                shapes = list(growth.args)
    if keras.config.backend() == "jax" and _keeps_shapes(body, initial):
        return ops.while_loop(condition, lambda value: (body(value),), (initial,))[0]
    while condition(initial):
        initial = body(initial)
    return initial


def _first_guess(leaf: Tensor) -> Nested:
    """The number of rows may change, and an empty axis is there to grow."""
    return tf.TensorShape([None, *(size or None for size in leaf.shape[1:])][: leaf.shape.rank])


def _keeps_shapes(body: Callable[[Nested], Nested], initial: Nested) -> bool:
    import jax

    pairs = zip(
        jax.tree.leaves(initial), jax.tree.leaves(jax.eval_shape(body, initial)), strict=True
    )
    return all(old.shape == new.shape for old, new in pairs)


def _graph_loop(
    condition: Callable[[Nested], Tensor],
    body: Callable[[Nested], Nested],
    initial: Nested,
    shapes: list[Nested],
) -> Nested:
    def loosened(shape: Nested, result: Tensor) -> Nested:
        if shape.is_compatible_with(result.shape):
            return shape
        return shape.most_specific_compatible_shape(result.shape)

    def flat_body(*leaves: Tensor) -> list[Tensor]:
        results = tree.flatten(body(tree.pack_sequence_as(initial, leaves)))
        needed = list(map(loosened, shapes, results))
        if any(new is not old for new, old in zip(needed, shapes, strict=True)):
            raise _Grew(*needed)
        return [tf.ensure_shape(*pair) for pair in zip(results, shapes, strict=True)]

    final = tf.while_loop(
        lambda *leaves: condition(tree.pack_sequence_as(initial, leaves)),
        flat_body,
        tree.flatten(initial),
        shape_invariants=shapes,
    )
    return tree.pack_sequence_as(initial, final)


def scan(
    step: Callable[[Nested, Nested], tuple[Nested, Tensor]], state: Nested, inputs: Nested
) -> tuple[Nested, Tensor]:
    """Run `step(state, inputs[t]) -> (state, output)` along the first axis.

    TensorFlow's `ops.scan` wants outputs that are shaped like the state, so it has its own loop.
    The output must have the type of the inputs.
    """
    if not ON_TENSORFLOW:
        return ops.scan(step, state, inputs)

    sequences = tree.flatten(inputs)
    steps, dtype = tf.shape(sequences[0])[0], sequences[0].dtype
    rows = [tf.TensorArray(dtype, steps, element_shape=s.shape[1:]).unstack(s) for s in sequences]
    leaves = tree.flatten(state)

    def body(time: Tensor, old: list[Tensor], outputs: Tensor) -> tuple[Tensor, Nested, Tensor]:
        now = tree.pack_sequence_as(inputs, [array.read(time) for array in rows])
        new, output = step(tree.pack_sequence_as(state, old), now)
        shaped = [tf.ensure_shape(a, b.shape) for a, b in zip(tree.flatten(new), old, strict=True)]
        return time + 1, shaped, outputs.write(time, output)

    _, final, outputs = tf.while_loop(
        lambda time, *_: time < steps, body, (0, leaves, tf.TensorArray(dtype, steps))
    )
    return tree.pack_sequence_as(state, final), outputs.stack()


def decayed_sums(keep: Tensor, added: Tensor) -> Tensor:
    """c_t = keep_t * c_{t-1} + added_t along the second axis, from zero."""
    if keras.config.backend() == "jax":  # a loop would launch a GPU's kernels for each word

        def joined(early: Nested, late: Nested) -> Nested:
            return [early[0] * late[0], early[1] * late[0] + late[1]]

        return ops.associative_scan(joined, [keep, added], axis=1)[1]

    def advance(cell: Tensor, now: list[Tensor]) -> tuple[Tensor, Tensor]:
        cell = now[0] * cell + now[1]
        return cell, cell

    by_time = [ops.transpose(each, (1, 0, 2)) for each in (keep, added)]
    return ops.transpose(scan(advance, ops.zeros_like(added[:, 0]), by_time)[1], (1, 0, 2))
