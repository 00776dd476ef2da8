"""What beam search and sampling both keep track of."""

from typing import NamedTuple, Self

from keras import ops, tree

from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.output import BARRED
from kerasmt.layers.sequences import END, positions
from kerasmt.models.backbone import Backbone, Starts

IMPOSSIBLE = float("-inf")
UNFORCED = -1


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
    return ops.where(log_probs > BARRED / 10, log_probs, IMPOSSIBLE)


def begin(backbone: Backbone, source_ids: Tensor) -> tuple[Nested, Starts]:
    """Encode the sources. Return the memory, and the starts with every field filled in."""
    memory = backbone.encode(source_ids)
    starts = backbone.initial_state(memory)
    if (starts.length is None) != backbone.output_layer.predict_end:
        raise ValueError("A backbone forces lengths just if its output has predict_end=False.")
    prior = starts.log_prior
    if prior is None:
        prior = ops.zeros((ops.shape(source_ids)[0], 1))
    shape = ops.shape(prior)
    return memory, Starts(
        tree.map_structure(ops.convert_to_tensor, starts.state),
        ops.cast(prior, "float32"),
        ops.full(shape, UNFORCED, "int32") if starts.length is None else starts.length,
        ops.full(shape, END, "int32") if starts.token_ids is None else starts.token_ids,
    )
