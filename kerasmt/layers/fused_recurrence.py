"""Backpropagation through time that leaves the weights' gradients until after the loop.

Autodiff adds a small product to the recurrent kernel's gradient at every step. Here the backward
loop only passes the state's gradient along, and one large product follows it.
"""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from kerasmt.layers import xla
from kerasmt.layers.base import Nested, Tensor
from kerasmt.layers.cells import Stage, State, Update, split_by_stage


@functools.cache
def _reverse(update: Update) -> Callable[..., Nested]:
    """The gradients of `update`'s arguments. Redoing the gates costs less than storing them."""

    def reverse(x: Tensor, u: Tensor, state: State, d_new: State, d_output: Tensor) -> Nested:
        with tf.GradientTape() as tape:
            tape.watch((x, u, state))
            new = update(x, u, state)
        upstream = (d_new[0] + d_output, *d_new[1:])
        return tape.gradient(new, (x, u, state), upstream, unconnected_gradients="zero")

    return reverse


def _arrays(like: Tensor, count: int) -> list[tf.TensorArray]:
    steps = tf.shape(like)[0]
    return [tf.TensorArray(like.dtype, steps, clear_after_read=False) for _ in range(count)]


def _shaped_like(state: State, model: State) -> State:
    return tuple(tf.ensure_shape(a, b.shape) for a, b in zip(state, model, strict=True))


def _forward(stages: list[Stage], parts: list[Tensor], initial: State) -> Nested:
    """Return the last state, the outputs, and each stage's record of (product, *state)."""
    steps, units = tf.shape(parts[0])[0], initial[0].shape[1]
    # A second stage starts from three tensors: r * h, h and z.
    records = [_arrays(parts[0], 1 + size) for size in (len(initial), 3)[: len(stages)]]

    def body(time: Tensor, state: State, outputs: tf.TensorArray, records: Nested) -> Nested:
        written = []
        for stage, part, record in zip(stages, parts, records, strict=True):
            product = stage.product(state)
            values = (product, *state)
            written.append([a.write(time, value) for a, value in zip(record, values, strict=True)])
            state = xla.fuse(stage.update, units)(part[time], product, state)
        return time + 1, _shaped_like(state, initial), outputs.write(time, state[0]), written

    start = (0, initial, _arrays(parts[0], 1)[0], records)
    _, final, outputs, records = tf.while_loop(lambda time, *_: time < steps, body, start)
    return final, outputs.stack(), records


def _backward(
    stages: list[Stage], parts: list[Tensor], records: Nested, d_final: State, d_outputs: Tensor
) -> Nested:
    """Return the first state's gradient, and each stage's gradients of (input, product)."""
    units = stages[0].kernel.shape[0]
    transposed = [tf.transpose(stage.kernel) for stage in stages]

    def body(time: Tensor, d_state: State, gradients: Nested) -> Nested:
        written, d_output = list(gradients), d_outputs[time]
        for index in reversed(range(len(stages))):
            product, *state = [array.read(time) for array in records[index]]
            reverse = xla.fuse(_reverse(stages[index].update), units)
            arguments = (parts[index][time], product, tuple(state), d_state, d_output)
            d_part, d_product, d_state = reverse(*arguments)
            d_parts, d_products = gradients[index]
            written[index] = [d_parts.write(time, d_part), d_products.write(time, d_product)]
            d_output = tf.matmul(d_product, transposed[index])
        return time - 1, _shaped_like((d_state[0] + d_output, *d_state[1:]), d_final), written

    start = (tf.shape(d_outputs)[0] - 1, d_final, [_arrays(d_outputs, 2) for _ in stages])
    _, d_initial, gradients = tf.while_loop(lambda time, *_: time >= 0, body, start)
    return d_initial, [[array.stack() for array in pair] for pair in gradients]


def _rows(sequence: Tensor) -> Tensor:
    return tf.reshape(sequence, (-1, sequence.shape[-1]))


def run(stages: list[Stage], projected: Tensor, state: State) -> tuple[State, Tensor]:
    """Scan a cell over `projected`, which has time first. Return the last state and the outputs."""
    # A variable that is read inside a custom gradient would need a gradient of its own.
    stages = [stage._replace(kernel=tf.convert_to_tensor(stage.kernel)) for stage in stages]
    parts = split_by_stage(projected, [stage.kernel.shape[1] for stage in stages])
    kernels = [stage.kernel for stage in stages]
    biases = [stage.bias for stage in stages if stage.bias is not None]
    arguments = (parts, state, kernels, biases)

    @tf.custom_gradient
    def recurrence(*flat: Tensor) -> tuple[list[Tensor], Callable[..., Any]]:
        parts, state, _, _ = tf.nest.pack_sequence_as(arguments, flat)
        final, outputs, records = _forward(stages, parts, state)

        def gradient(d_outputs: Tensor, *d_final: Tensor) -> list[Tensor]:
            dense = [tf.convert_to_tensor(tensor) for tensor in d_final]
            d_state, gradients = _backward(
                stages, parts, records, _shaped_like(tuple(dense), state), d_outputs
            )
            d_products = [_rows(d_product) for _, d_product in gradients]
            d_kernels = [
                tf.matmul(_rows(record[1].stack()), d_product, transpose_a=True)
                for record, d_product in zip(records, d_products, strict=True)
            ]
            # BiasAddGrad sums in float32, whatever the type.
            d_biases = [tf.raw_ops.BiasAddGrad(out_backprop=d_products[0]) for _ in biases]
            return [*(d_part for d_part, _ in gradients), *d_state, *d_kernels, *d_biases]

        return [outputs, *final], gradient

    outputs, *final = recurrence(*tf.nest.flatten(arguments))
    return tuple(final), outputs
