"""Recurrent layers on top of each other."""

from collections.abc import Callable
from typing import Any, TypeAlias

import keras
from keras import ops

from kerasmt.kernels.stages import State
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import BuiltLayer
from kerasmt.layers.recurrence import CellOption, Recurrence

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
        def run(layer: Recurrence, inputs: Tensor, state: State, context: Tensor) -> Any:
            return layer(inputs, state=state, context=context, training=training)

        return self._climb(run, inputs, state, contexts, training)

    def step(
        self, inputs: Tensor, state: StackState, contexts: Contexts | None = None
    ) -> tuple[Tensor, StackState]:
        return self._climb(Recurrence.step, inputs, state, contexts, training=False)

    def stepper(self) -> Callable[[Tensor, StackState, Tensor], tuple[Tensor, StackState]]:
        """`step` for a context that changes at every step, and so is not projected first."""
        steps = {layer: layer._stepper() for layer in self.recurrences}

        def step(inputs: Tensor, state: StackState, context: Tensor) -> tuple[Tensor, StackState]:
            def run(layer: Recurrence, inputs: Tensor, state: State, _: None) -> Any:
                return steps[layer](inputs, state, context)

            return self._climb(run, inputs, state, None, training=False)

        return step

    def _climb(
        self,
        run: Callable[..., tuple[Tensor, State]],
        inputs: Tensor,
        state: StackState | None,
        contexts: Contexts | None,
        training: bool,
    ) -> tuple[Tensor, StackState]:
        outputs: list[Tensor] = []
        states = []
        for depth, layer in enumerate(self.recurrences):
            below = self.dropout(outputs[-1], training=training) if depth else inputs
            if depth and self.skip_connections:
                below = ops.concatenate([below, inputs], axis=-1)
            output, new = run(layer, below, state and state[depth], contexts and contexts[depth])
            outputs.append(output)
            states.append(new)
        top = ops.concatenate(outputs, axis=-1) if self.skip_connections else outputs[-1]
        return top, tuple(states)
