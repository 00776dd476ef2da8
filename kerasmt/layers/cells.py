"""The equations of the recurrent cells, apart from their matrix products.

A step is one or two stages. A stage multiplies the first tensor of its state by some columns of
the recurrent kernel, and `update(x, u, state)` does the rest, element by element: `x` is the
projected input and `u` is that product, each with a tensor for every gate. The weights are those of
the stock Keras layer, in its layout.
"""

import functools
import operator
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import keras
from keras import ops

from kerasmt.kernels.stages import Gates, State, Update
from kerasmt.kernels.tensors import Tensor

Activation: TypeAlias = Callable[[Tensor], Tensor]


def _plain(activation: Activation, x: Gates, u: Gates, state: State) -> State:
    """h' = sigma(W x + U h)"""
    return (activation(x[0] + u[0]),)


def _open_gates(activation: Activation, x: Gates, u: Gates, state: State) -> State:
    """z = sigmoid(W_z x + U_z h), r = sigmoid(W_r x + U_r h)"""
    (hidden,) = state
    update, reset = ops.sigmoid(x[0] + u[0]), ops.sigmoid(x[1] + u[1])
    return reset * hidden, hidden, update


def _blend(activation: Activation, x: Gates, u: Gates, state: State) -> State:
    """h' = z * h + (1 - z) * tanh(W x + U (r * h))"""
    _, hidden, update = state
    return (update * hidden + (1 - update) * activation(x[0] + u[0]),)


def _gated_reset_after(activation: Activation, x: Gates, u: Gates, state: State) -> State:
    """h' = z * h + (1 - z) * tanh(W x + r * (U h))"""
    (hidden,) = state
    update, reset = ops.sigmoid(x[0] + u[0]), ops.sigmoid(x[1] + u[1])
    return (update * hidden + (1 - update) * activation(x[2] + reset * u[2]),)


def _lstm(activation: Activation, x: Gates, u: Gates, state: State) -> State:
    """c' = f * c + i * tanh(W x + U h), h' = o * tanh(c')"""
    _, memory = state
    write, forget, new, read = map(operator.add, x, u)
    memory = ops.sigmoid(forget) * memory + ops.sigmoid(write) * activation(new)
    return ops.sigmoid(read) * activation(memory), memory


class Cell(NamedTuple):
    stock_layer: Callable[..., keras.layers.RNN]
    stages: tuple[tuple[int, Callable[..., State]], ...]  # (gates that the stage covers, update)
    gates: tuple[str | None, ...] = ()  # the first blocks of columns, and None for a candidate
    runs_on_cudnn: bool = False


CELLS = {
    "rnn": Cell(keras.layers.SimpleRNN, ((1, _plain),)),
    "gru": Cell(
        functools.partial(keras.layers.GRU, reset_after=False),
        ((2, _open_gates), (1, _blend)),
        ("update", "reset"),
    ),
    "gru_reset_after": Cell(
        keras.layers.GRU, ((3, _gated_reset_after),), ("update", "reset"), runs_on_cudnn=True
    ),
    "lstm": Cell(
        keras.layers.LSTM, ((4, _lstm),), ("input", "forget", None, "output"), runs_on_cudnn=True
    ),
}

ACTIVATIONS = ("tanh", "sigmoid", "relu")


@functools.cache
def updates(cell: str, activation: str) -> tuple[Update, ...]:
    """Each stage's update. Layers that are alike get the same objects, and share compiled code."""
    function = keras.activations.get(activation)
    return tuple(functools.partial(update, function) for _, update in CELLS[cell].stages)
