"""One recurrent layer, over whole sequences or a step at a time."""

from typing import Any, NamedTuple, TypeAlias

import keras
from keras import ops, tree

from kerasmt._support.internals import all_layers, state_unlocked
from kerasmt._support.options import check_choice
from kerasmt.kernels.loops import scan
from kerasmt.kernels.stages import Stage, State, advance, split_by_gate, split_by_stage
from kerasmt.kernels.tensors import ON_TENSORFLOW, Tensor
from kerasmt.layers import cells
from kerasmt.layers.base import BuiltLayer
from kerasmt.layers.cells import ACTIVATIONS, CELLS
from kerasmt.layers.low_rank import LowRankUpdate, adapt_cell
from kerasmt.layers.showing import is_traced, show

if ON_TENSORFLOW:
    from kerasmt.kernels import fused_recurrence, xla

CellOption: TypeAlias = str | keras.layers.Layer


class CellWeights(NamedTuple):
    stages: list[Stage]
    kernel: Tensor
    bias: Tensor


def cell_width(cell: keras.layers.Layer) -> int:
    """The size of a Keras RNN cell's output."""
    if not hasattr(cell, "state_size"):
        raise ValueError(
            f"cell must be a Keras RNN cell, which has a state_size, or one of: {', '.join(CELLS)}."
        )
    return getattr(cell, "output_size", None) or tree.flatten(cell.state_size)[0]


class Recurrence(BuiltLayer):
    """A recurrent layer whose every gate may also read a constant context.

        recurrence = Recurrence(input_dim=8, units=16, cell="gru")
        outputs, state = recurrence(keras.ops.ones((2, 5, 8)))
        output, state = recurrence.step(keras.ops.ones((2, 8)), state)

    It equals the stock Keras layer on the inputs joined with the context. It needs no mask: rows
    are padded on the right, so padding can only reach outputs that nobody reads.

    Args:
        input_dim: The size of an input vector.
        units: The size of the state.
        cell: `"rnn"`, `"gru"` (Cho's), `"gru_reset_after"`, `"lstm"`, or a Keras RNN cell to copy.
        context_dim: The size of the context, if there is one.
        activation: `"tanh"`, `"sigmoid"` or `"relu"`.
    """

    def __init__(
        self,
        input_dim: int,
        units: int,
        cell: CellOption = "gru",
        context_dim: int = 0,
        activation: str = "tanh",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_choice("activation", activation, ACTIVATIONS)
        self.input_dim, self.units, self.activation = input_dim, units, activation
        self.updates: dict[str, LowRankUpdate] | None = None
        returns = {"return_sequences": True, "return_state": True}
        if isinstance(cell, keras.layers.Layer):
            self.cell_name = None
            self.stock = keras.layers.RNN(type(cell).from_config(cell.get_config()), **returns)
            for layer in all_layers(self.stock):  # a configuration names a type, chosen or not
                layer.dtype_policy = self.dtype_policy
        else:
            check_choice("cell", cell, CELLS)
            self.cell_name = cell
            self.stock = CELLS[cell].stock_layer(units, activation=activation, **returns)
        self.stock.build((None, None, input_dim + context_dim))

    def initial_state(self, batch_size: int | Tensor, hidden: Tensor | None = None) -> State:
        """Zeros, with `hidden` in the place of the first tensor if it is given."""
        sizes = tree.flatten(self.stock.cell.state_size)
        state = [ops.zeros((batch_size, size), self.compute_dtype) for size in sizes]
        if hidden is not None and sizes[0] == self.units:
            state[0] = self.cast(hidden)
        return tuple(state)

    def project_context(self, context: Tensor) -> Tensor:
        """What `call` and `step` take as `context`. Compute it once a sentence."""
        if self.cell_name is None:
            return context
        return ops.matmul(context, self._kernels()[1])

    def call(
        self,
        inputs: Tensor,
        state: State | None = None,
        context: Tensor | None = None,
        training: bool = False,
    ) -> tuple[Tensor, State]:
        """Return the outputs, (batch, time, units), and the state after the last column."""
        state = tuple(state or self.initial_state(ops.shape(inputs)[0]))
        if self.cell_name is None or (training and context is None and self._runs_on_cudnn()):
            return self._call_stock(inputs, state, context, training)

        stages, inputs = self._stages(), ops.transpose(inputs, (1, 0, 2))  # time first
        if training and ON_TENSORFLOW:
            state, outputs = fused_recurrence.run(stages, inputs, *self._input_map(context), state)
        else:

            def step(state: State, projected: Tensor) -> tuple[State, Tensor]:
                state = advance(stages, projected, state)
                return state, state[0]

            state, outputs = scan(step, state, self._project(inputs, context))
        return ops.transpose(outputs, (1, 0, 2)), state

    def step(
        self, inputs: Tensor, state: State, context: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Read one input of shape (batch, input_dim). Return the output and the new state."""
        if self.cell_name is None:
            joined = inputs if context is None else ops.concatenate([inputs, context], axis=-1)
            output, new_state = self.stock.cell(joined, list(state))
            return output, tuple(tree.flatten(new_state))
        state = advance(self._stages(), self._project(inputs, context), tuple(state))
        return state[0], state

    def cell_weights(self) -> CellWeights | None:
        """The weights in the type of the computation, to be fetched once before a loop."""
        return CellWeights(self._stages(), *self._input_map(None)) if self.cell_name else None

    def step_with_context(
        self, inputs: Tensor, state: State, context: Tensor, weights: CellWeights | None
    ) -> tuple[Tensor, State]:
        """`step` for a context that changes at every step, and so is not projected first."""
        if weights is None:
            return self.step(inputs, state, context)
        joined = ops.concatenate([inputs, context], axis=-1)
        projected = ops.add(ops.matmul(joined, weights.kernel), weights.bias)
        state = advance(weights.stages, projected, state)
        return state[0], state

    def gates(self, inputs: Tensor) -> Tensor:
        """The update and reset gates from a blank state, shape (batch, time, 2, units)."""
        if self.cell_name not in ("gru", "gru_reset_after"):
            raise ValueError('Only the cells "gru" and "gru_reset_after" have these two gates.')
        before = ops.pad(self(inputs)[0][:, :-1], [[0, 0], [1, 0], [0, 0]])
        return ops.stack(list(self._opened(inputs, before, None).values()), axis=2)

    def show(
        self,
        name: str,
        inputs: Tensor,
        state: State | None = None,
        context: Tensor | None = None,
    ) -> Tensor | None:
        """In a `trace`, show the states and gates that `call` has for these arguments.

        It returns the outputs there, and elsewhere does nothing. The context may have a row for
        each step, (batch, time, width).
        """
        if not is_traced():
            return None
        state = tuple(state or self.initial_state(ops.shape(inputs)[0]))
        if context is not None and len(context.shape) == 2:
            context = ops.repeat(context[:, None], inputs.shape[1], axis=1)
        outputs, states = [], [state]
        for time in range(inputs.shape[1]):
            now = None if context is None else context[:, time]
            output, state = self.step(inputs[:, time], state, now)
            outputs.append(output)
            states.append(state)
        hidden, *others = (ops.stack(each, axis=1) for each in zip(*states, strict=True))
        show(name, stacked := ops.stack(outputs, 1), self._opened(inputs, hidden[:, :-1], context))
        if self.cell_name == "lstm":
            show(f"{name}_memory", others[0][:, 1:])
        return stacked

    def _opened(self, inputs: Tensor, before: Tensor, context: Tensor | None) -> dict[str, Tensor]:
        """Each gate is sigmoid(W x + U h). A Keras cell keeps its own to itself."""
        if self.cell_name is None:
            return {}
        both = self._project(inputs, context), self._stages()[0].product((before,))
        x, u = (split_by_gate(term, (before,)) for term in both)
        names = CELLS[self.cell_name].gates
        return {name: ops.sigmoid(x[at] + u[at]) for at, name in enumerate(names) if name}

    def enable_lora(self, rank: int) -> None:
        """Train only a low-rank update of each kernel."""
        with state_unlocked(self):
            self.updates = adapt_cell(self.stock.cell, rank)

    def _kernel(self, name: str) -> Tensor:
        kernel = getattr(self.stock.cell, name)
        if self.updates:
            kernel = self.updates[name].added_to(ops.cast(kernel, "float32"))
        return self.cast(kernel)

    def _runs_on_cudnn(self) -> bool:
        supported = CELLS[str(self.cell_name)].runs_on_cudnn and self.activation == "tanh"
        return supported and not self.updates and ON_TENSORFLOW and xla.has_gpu()

    def _call_stock(
        self, inputs: Tensor, state: State, context: Tensor | None, training: bool
    ) -> tuple[Tensor, State]:
        if context is not None:
            at_every_step = context[:, None, :] + ops.zeros_like(inputs[:, :, :1])
            inputs = ops.concatenate([inputs, at_every_step], axis=-1)
        outputs, *final = self.stock(inputs, initial_state=list(state), training=training)
        return outputs, tuple(tree.flatten(final))

    def _project(self, inputs: Tensor, context: Tensor | None) -> Tensor:
        """W x + C c + b, for every gate and every step in one product."""
        kernel, offset = self._input_map(context)
        return ops.add(ops.matmul(inputs, kernel), offset)

    def _input_map(self, context: Tensor | None) -> tuple[Tensor, Tensor]:
        """W, and C c + b."""
        bias = self.stock.cell.bias
        bias = self.cast(bias[0] if self.cell_name == "gru_reset_after" else bias)
        if context is None:
            return self._kernel("kernel"), bias
        return self._kernels()[0], ops.add(context, bias)

    def _kernels(self) -> list[Tensor]:
        """W and C. The gradient of a split is several times quicker than that of a slice."""
        return ops.split(self._kernel("kernel"), [self.input_dim])

    def _stages(self) -> list[Stage]:
        name, cell = str(self.cell_name), self.stock.cell
        widths = [gates * self.units for gates, _ in CELLS[name].stages]
        kernels = split_by_stage(self._kernel("recurrent_kernel"), widths)
        bias = self.cast(cell.bias[1]) if name == "gru_reset_after" else None
        updates = cells.updates(name, self.activation)
        return [Stage(*pair, bias) for pair in zip(updates, kernels, strict=True)]
