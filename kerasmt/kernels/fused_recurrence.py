"""Backpropagation through time that leaves the weights' gradients until after the loop.

Autodiff adds a small product to the recurrent kernel's gradient at every step. Here the backward
loop only passes the state's gradient along, and one large product follows it.

Each stage's projected input comes in two terms: a `part` that changes with time, and an `offset`
for each sentence that does not.
"""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from kerasmt.kernels import lanes, xla
from kerasmt.kernels.stages import Stage, State, Update, split_by_gate, split_by_stage
from kerasmt.kernels.tensors import Nested, Tensor

_LANES = 2


def _cast(tensors: Nested, dtype: tf.DType) -> Nested:
    return tf.nest.map_structure(lambda tensor: tf.cast(tensor, dtype), tensors)


def _in_float32(part: Tensor, offset: Tensor, u: Tensor, state: State) -> Nested:
    """An update's arguments. In a narrower type, XLA would round after every operation."""
    parts, offsets, u = _cast([split_by_gate(t, state) for t in (part, offset, u)], tf.float32)
    return list(map(tf.add, parts, offsets)), u, _cast(state, tf.float32)


@functools.cache
def _apply(update: Update) -> Callable[..., State]:
    return lambda *given: _cast(update(*_in_float32(*given)), given[0].dtype)


@functools.cache
def _reverse(update: Update, alike: bool) -> Callable[..., Nested]:
    """The gradients of `update`'s arguments. Redoing the gates costs less than storing them.

    If those of `x` and `u` are `alike`, one stands for both.
    """

    def reverse(given: Nested, d_new: State, d_output: Tensor) -> Nested:
        arguments, dtype = _in_float32(*given), d_output.dtype
        with tf.GradientTape() as tape:
            tape.watch(arguments)
            new = update(*arguments)
        d_new, d_output = _cast((d_new, d_output), tf.float32)
        upstream = (d_new[0] + d_output, *d_new[1:])
        gradients = tape.gradient(new, arguments, upstream, unconnected_gradients="zero")
        d_x, d_u, d_state = _cast(gradients, dtype)
        return [tf.concat(gates, axis=1) for gates in ([d_x] if alike else [d_x, d_u])], d_state

    return reverse


def _shaped_like(tensors: Nested, model: Nested) -> Nested:
    return tf.nest.map_structure(lambda a, b: tf.ensure_shape(a, b.shape), tensors, model)


def _forward(stages: list[Stage], parts: Nested, offsets: Nested, initial: list[State]) -> Nested:
    """Return the last state, the outputs' rows, and each stage's record of (product, *state)."""
    steps, count, units = tf.shape(parts[0])[0], len(initial), stages[0].kernel.shape[0]
    arrays = functools.partial(lanes.records, parts[0].dtype, steps * count)
    # A second stage starts from three tensors: r * h, h and z.
    sizes = zip(parts, (len(initial[0]), 3), strict=False)
    records = [arrays([part.shape[2], *[units] * size]) for part, size in sizes]

    def body(time: Tensor, states: list[State], outputs: tf.TensorArray, records: Nested) -> Nested:
        states, records = list(states), list(records)
        for lane, inputs in enumerate(lanes.split([part[time] for part in parts], count)):
            slot, state = time * count + lane, states[lane]
            for index, stage in enumerate(stages):
                product = stage.product(state)
                records[index] = lanes.write(records[index], slot, (product, *state))
                update = xla.fuse(_apply(stage.update), units)
                state = update(inputs[index], offsets[lane][index], product, state)
            states[lane], outputs = state, outputs.write(slot, state[0])
        return time + 1, _shaped_like(states, initial), outputs, records

    start = (0, initial, *arrays([units]), records)
    _, final, outputs, records = tf.while_loop(lambda time, *_: time < steps, body, start)
    return lanes.join(final), outputs.concat(), records


def _backward(
    stages: list[Stage],
    parts: Nested,
    offsets: Nested,
    records: Nested,
    d_final: list[State],
    d_outputs: Tensor,
) -> Nested:
    """Return the first state's gradient, and the rows of each stage's from `_reverse`."""
    steps, count, units = tf.shape(parts[0])[0], len(d_final), stages[0].kernel.shape[0]
    # Only the cell that has a recurrent bias does more with `u` than add it to `x`.
    alike = stages[0].bias is None
    # oneDNN takes three times as long over a float32 kernel that it must transpose itself.
    in_float32 = d_outputs.dtype == tf.float32
    kernels = [tf.transpose(stage.kernel) if in_float32 else stage.kernel for stage in stages]

    def body(time: Tensor, d_states: list[State], gradients: Nested) -> Nested:
        d_states, gradients = list(d_states), list(gradients)
        now = lanes.split([sequence[time] for sequence in (d_outputs, *parts)], count)
        for lane, (d_output, *inputs) in enumerate(now):
            slot, d_state = time * count + lane, d_states[lane]
            for index, stage in reversed(list(enumerate(stages))):
                product, *state = [array.read(slot) for array in records[index]]
                given = (inputs[index], offsets[lane][index], product, tuple(state))
                reverse = xla.fuse(_reverse(stage.update, alike), units)
                d_terms, d_state = reverse(given, d_state, d_output)
                gradients[index] = lanes.write(gradients[index], slot, d_terms)
                d_output = tf.matmul(d_terms[-1], kernels[index], transpose_b=not in_float32)
            d_states[lane] = (d_state[0] + d_output, *d_state[1:])
        return time - 1, _shaped_like(d_states, d_final), gradients

    widths = [[part.shape[2]] * (1 if alike else 2) for part in parts]
    start = (steps - 1, d_final, [lanes.records(d_outputs.dtype, steps * count, w) for w in widths])
    _, d_initial, gradients = tf.while_loop(lambda time, *_: time >= 0, body, start)
    return lanes.join(d_initial), [[array.concat() for array in stage] for stage in gradients]


def _in_steps(rows: Tensor, like: Tensor) -> Tensor:
    """Give `rows` the time and batch axes of `like`."""
    shaped = tf.reshape(rows, (tf.shape(like)[0], tf.shape(like)[1], rows.shape[1]))
    return tf.ensure_shape(shaped, (*like.shape[:2], rows.shape[1]))


def _total(tensor: Tensor, like: Tensor) -> Tensor:
    """Sum to the shape of `like`. A product is quick, and adds in float32 whatever the type."""
    rows = tf.reshape(tensor, (-1, tf.size(like)))
    return tf.reshape(tf.matmul(tf.ones((1, tf.shape(rows)[0]), rows.dtype), rows), tf.shape(like))


def run(
    stages: list[Stage], inputs: Tensor, kernel: Tensor, offset: Tensor, state: State
) -> tuple[State, Tensor]:
    """The last state and the outputs of a cell that reads `inputs @ kernel + offset`, by time."""
    # A variable that is read inside a custom gradient would need a gradient of its own.
    stages = [stage._replace(kernel=tf.convert_to_tensor(stage.kernel)) for stage in stages]
    kernels = [stage.kernel for stage in stages]
    biases = [stage.bias for stage in stages if stage.bias is not None]
    widths = [kernel.shape[1] for kernel in kernels]
    parts = [tf.tensordot(inputs, columns, 1) for columns in split_by_stage(kernel, widths)]
    offsets = split_by_stage(tf.broadcast_to(offset, (tf.shape(inputs)[1], sum(widths))), widths)
    arguments = (parts, offsets, state, kernels, biases)
    count = _LANES if xla.is_worth_it(kernels[0].shape[0]) else 1

    @tf.custom_gradient
    def recurrence(*flat: Tensor) -> tuple[list[Tensor], Callable[..., Any]]:
        parts, offsets, state, _, _ = tf.nest.pack_sequence_as(arguments, flat)
        fixed = (stages, parts, lanes.split(offsets, count))
        final, outputs, records = _forward(*fixed, lanes.split(state, count))

        def gradient(d_outputs: Tensor, *d_final: Tensor) -> list[Tensor]:
            d_final = _shaped_like(tuple(map(tf.convert_to_tensor, d_final)), state)
            d_state, rows = _backward(*fixed, records, lanes.split(d_final, count), d_outputs)
            d_parts = [_in_steps(d_terms[0], parts[0]) for d_terms in rows]
            d_kernels = [
                tf.matmul(record[1].concat(), d_terms[-1], transpose_a=True)
                for record, d_terms in zip(records, rows, strict=True)
            ]
            d_biases = [_total(rows[0][-1], bias) for bias in biases]
            gradients = (d_parts, list(map(_total, d_parts, offsets)), d_state, d_kernels, d_biases)
            return _shaped_like(tf.nest.flatten(gradients), list(flat))

        return [_in_steps(outputs, parts[0]), *_shaped_like(final, state)], gradient

    outputs, *final = recurrence(*tf.nest.flatten(arguments))
    return tuple(final), outputs
