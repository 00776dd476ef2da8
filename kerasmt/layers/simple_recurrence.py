"""Kim et al. (2019), "From Research to Production and Back: Ludicrously Fast NMT"."""

from typing import Any

from keras import ops

from kerasmt.kernels.loops import decayed_sums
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
        cells = decayed_sums(forget, written)
        return ops.relu(cells), cells[:, -1:]
