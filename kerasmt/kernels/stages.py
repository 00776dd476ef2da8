"""A recurrent cell's step as stages, each a matrix product and then an update by element."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from keras import ops

from kerasmt.kernels.tensors import Tensor

State: TypeAlias = tuple[Tensor, ...]
Gates: TypeAlias = Sequence[Tensor]
Update: TypeAlias = Callable[[Gates, Gates, State], State]


class Stage(NamedTuple):
    update: Update
    kernel: Tensor
    bias: Tensor | None

    def product(self, state: State) -> Tensor:
        product = ops.matmul(state[0], self.kernel)
        return product if self.bias is None else ops.add(product, self.bias)


def split_by_stage(columns: Tensor, widths: list[int]) -> list[Tensor]:
    return [columns] if len(widths) == 1 else ops.split(columns, widths[:1], axis=-1)


def split_by_gate(columns: Tensor, state: State) -> Gates:
    gates = columns.shape[-1] // state[0].shape[-1]
    return [columns] if gates == 1 else ops.split(columns, gates, axis=-1)


def advance(stages: list[Stage], projected: Tensor, state: State) -> State:
    """One step of a cell."""
    parts = split_by_stage(projected, [stage.kernel.shape[1] for stage in stages])
    for stage, part in zip(stages, parts, strict=True):
        x, u = split_by_gate(part, state), split_by_gate(stage.product(state), state)
        state = stage.update(x, u, state)
    return state
