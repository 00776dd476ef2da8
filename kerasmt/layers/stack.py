"""Recurrent layers on top of each other."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import keras
from keras import ops

from kerasmt.kernels.stages import State
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import BuiltLayer
from kerasmt.layers.recurrence import CellOption, CellWeights, Recurrence
from kerasmt.layers.showing import is_traced

StackState: TypeAlias = tuple[State, ...]
Contexts: TypeAlias = tuple[Tensor, ...]


class RecurrentStack(BuiltLayer):
    """`num_layers` recurrences, each of which reads the context.

    With `skip_connections`, the input feeds every layer and every layer feeds the output.
    """

    def __init__(
        self,
        input_dim: int,
        units: int,
        cell: CellOption,
        num_layers: int = 1,
        skip_connections: bool = False,
        context_dim: int = 0,
        dropout: float = 0.0,
        activation: str = "tanh",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.skip_connections = skip_connections
        self.output_dim = units * num_layers if skip_connections else units
        upper_dim = units + input_dim if skip_connections else units
        self.recurrences = [
            Recurrence(upper_dim if depth else input_dim, units, cell, context_dim, activation)
            for depth in range(num_layers)
        ]
        self.dropout = keras.layers.Dropout(dropout)

    def initial_state(self, batch_size: int | Tensor, hidden: Tensor | None = None) -> StackState:
        """Zeros, or the layers' shares of `hidden`, which has `num_layers * units` columns."""
        count = len(self.recurrences)
        shares = [None] * count if hidden is None else ops.split(hidden, count, axis=-1)
        pairs = zip(self.recurrences, shares, strict=True)
        return tuple(recurrence.initial_state(batch_size, share) for recurrence, share in pairs)

    def project_context(self, context: Tensor) -> Contexts:
        return tuple(recurrence.project_context(context) for recurrence in self.recurrences)

    def call(
        self,
        inputs: Tensor,
        state: StackState | None = None,
        contexts: Contexts | None = None,
        training: bool = False,
    ) -> tuple[Tensor, StackState]:
        def run(depth: int, below: Tensor) -> tuple[Tensor, State]:
            given = {"state": state and state[depth], "context": contexts and contexts[depth]}
            return self.recurrences[depth](below, **given, training=training)

        return self._climb(run, inputs, lambda _, below: self.dropout(below, training=training))

    def step(
        self, inputs: Tensor, state: StackState, contexts: Contexts | None = None
    ) -> tuple[Tensor, StackState]:
        def run(depth: int, below: Tensor) -> tuple[Tensor, State]:
            return self.recurrences[depth].step(below, state[depth], contexts and contexts[depth])

        return self._climb(run, inputs)

    def show(
        self,
        name: str,
        inputs: Tensor,
        state: StackState | None = None,
        contexts: Contexts | None = None,
    ) -> None:
        """Like `Recurrence.show`. The top layer is `name`, and those below are `name_1` and up."""

        def run(depth: int, below: Tensor) -> tuple[Tensor, State]:
            label = name if depth + 1 == len(self.recurrences) else f"{name}_{depth + 1}"
            given = state and state[depth], contexts and contexts[depth]
            return self.recurrences[depth].show(label, below, *given), ()

        if is_traced():
            self._climb(run, inputs)

    def cell_weights(self) -> list[CellWeights | None]:
        return [recurrence.cell_weights() for recurrence in self.recurrences]

    def dropout_masks(self, inputs: Tensor, training: bool) -> list[Tensor]:
        """A mask for each layer but the last. JAX cannot draw random numbers inside a loop."""
        shape = (*ops.shape(inputs)[:-1], self.recurrences[0].units)
        count = len(self.recurrences) - 1 if training and self.dropout.rate else 0
        return [self.dropout(ops.ones(shape, inputs.dtype), training=True) for _ in range(count)]

    def step_with_context(
        self,
        inputs: Tensor,
        state: StackState,
        context: Tensor,
        weights: list[CellWeights | None],
        masks: Sequence[Tensor] = (),
    ) -> tuple[Tensor, StackState]:
        """`step` for a context that changes at every step, with this step's `dropout_masks`."""

        def run(depth: int, below: Tensor) -> tuple[Tensor, State]:
            layer = self.recurrences[depth]
            return layer.step_with_context(below, state[depth], context, weights[depth])

        return self._climb(run, inputs, lambda at, below: below * masks[at] if masks else below)

    def _climb(
        self,
        run: Callable[[int, Tensor], tuple[Tensor, State]],
        inputs: Tensor,
        drop: Callable[[int, Tensor], Tensor] = lambda _, output: output,
    ) -> tuple[Tensor, StackState]:
        outputs: list[Tensor] = []
        states = []
        for depth in range(len(self.recurrences)):
            below = drop(depth - 1, outputs[-1]) if depth else inputs
            if depth and self.skip_connections:
                below = ops.concatenate([below, inputs], axis=-1)
            output, new = run(depth, below)
            outputs.append(output)
            states.append(new)
        top = ops.concatenate(outputs, axis=-1) if self.skip_connections else outputs[-1]
        return top, tuple(states)
