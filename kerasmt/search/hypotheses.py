"""What beam search and sampling both keep track of."""

from typing import NamedTuple, Self

from keras import ops

from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.output import BARRED
from kerasmt.layers.sequences import END, positions

IMPOSSIBLE = float("-inf")


class Hypotheses(NamedTuple):
    """Targets in the making. Each tensor has shape (sources, hypotheses, ...).

    Attributes:
        token_ids: Padded with the end symbol.
        lengths: The number of tokens, the end symbol counted.
        log_probs: The model's own, the start's prior counted; `-inf` marks an unused place.
        finished: Whether the end symbol was reached.
    """

    token_ids: Tensor
    lengths: Tensor
    log_probs: Tensor
    finished: Tensor

    @classmethod
    def empty(cls, log_probs: Tensor, room: int | Tensor) -> Self:
        shape = ops.shape(log_probs)
        token_ids = ops.full((*shape, room), END, "int32")
        return cls(token_ids, ops.zeros(shape, "int32"), log_probs, ops.zeros(shape, "bool"))

    def growing(self, limits: Tensor) -> Tensor:
        """Which ones take another token, given limits of shape (sources, 1)."""
        return ~self.finished & (self.lengths < limits) & (self.log_probs > IMPOSSIBLE)

    def extended(self, token_ids: Tensor, log_probs: Tensor, growing: Tensor) -> Self:
        """Append a token to those that are growing. `log_probs` are the new totals."""
        here = ops.equal(positions(ops.shape(self.token_ids)[2])[None], self.lengths[:, :, None])
        return type(self)(
            ops.where(here & growing[:, :, None], token_ids[:, :, None], self.token_ids),
            self.lengths + ops.cast(growing, "int32"),
            log_probs,
            self.finished | (growing & ops.equal(token_ids, END)),
        )

    def scores(self, length_penalty: float | Tensor) -> Tensor:
        return normalised(self.log_probs, self.lengths, length_penalty)


def normalised(log_probs: Tensor, lengths: Tensor, length_penalty: float | Tensor) -> Tensor:
    """The ranking key: log P / length ** length_penalty."""
    return log_probs / ops.power(ops.cast(ops.maximum(lengths, 1), "float32"), length_penalty)


def without_barred(log_probs: Tensor) -> Tensor:
    """Sums that hold an output layer's barred token become impossible."""
    return ops.where(log_probs > BARRED / 10, log_probs, IMPOSSIBLE)
