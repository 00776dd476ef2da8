"""Kim et al. (2019), "From Research to Production and Back: Ludicrously Fast NMT"."""

from typing import Any

from keras import ops

from kerasmt.kernels.loops import scan
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import BuiltLayer, dense


class SimplerRecurrentUnit(BuiltLayer):
    """The SSRU. Its gate does not read the state, so no matrix product is inside the loop.

    f_t = sigmoid(W_f x_t)      c_t = f_t * c_{t-1} + (1 - f_t) * W x_t      h_t = relu(c_t)
    """

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.forget, self.candidate = dense(width, width), dense(width, width, use_bias=False)

    def forget_gate(self, inputs: Tensor) -> Tensor:
        return ops.sigmoid(self.forget(inputs))

    def call(self, inputs: Tensor, cell: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return h_t and the last c_t. Given a `cell`, the inputs are the one step after it."""
        forget = self.forget_gate(inputs)
        written = (1 - forget) * self.candidate(inputs)
        if cell is not None:
            cell = forget * cell + written
            return ops.relu(cell), cell

        def advance(cell: Tensor, now: list[Tensor]) -> tuple[Tensor, Tensor]:
            cell = now[0] * cell + now[1]
            return cell, cell

        by_time = [ops.transpose(each, (1, 0, 2)) for each in (forget, written)]
        cell, cells = scan(advance, ops.zeros_like(written[:, 0]), by_time)
        return ops.relu(ops.transpose(cells, (1, 0, 2))), cell[:, None]
