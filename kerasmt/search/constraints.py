"""Rules on what a hypothesis may write next."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from keras import ops

from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.sequences import END, positions, take_positions, word_counts
from kerasmt.search.hypotheses import IMPOSSIBLE, Hypotheses


class Constraint(Protocol):
    """Bars tokens by setting their log-probabilities to `-inf`. The rest stay the model's own."""

    def __call__(self, log_probs: Tensor, so_far: Hypotheses, sources: Tensor) -> Tensor:
        """Return `log_probs`, changed.

        Args:
            log_probs: Shape (groups, hypotheses, vocabulary).
            so_far: What those hypotheses have written.
            sources: Shape (groups,): the source that each group translates, by its row.
        """
        ...


def constrained(
    constraints: Sequence[Constraint], log_probs: Tensor, so_far: Hypotheses, sources: Tensor
) -> Tensor:
    """Apply each constraint to log-probabilities that have a row for each hypothesis."""
    size = log_probs.shape[-1]
    grouped = ops.reshape(log_probs, (*ops.shape(so_far.lengths), size))
    for constraint in constraints:
        grouped = constraint(grouped, so_far, sources)
    return ops.reshape(grouped, (-1, size))


def may_end(log_probs: Tensor, so_far: Hypotheses) -> Tensor:
    """Whether the constraints have left the end symbol to each hypothesis."""
    return ops.reshape(log_probs[:, END] > IMPOSSIBLE, ops.shape(so_far.lengths))


class Prefix(NamedTuple):
    """Each target begins with its row of `token_ids`, which closes with at least one end symbol."""

    token_ids: Tensor

    def __call__(self, log_probs: Tensor, so_far: Hypotheses, sources: Tensor) -> Tensor:
        prefixes = ops.take(self.token_ids, sources, axis=0)
        places = ops.minimum(so_far.lengths, word_counts(prefixes)[:, None])
        wanted = take_positions(prefixes, places)[:, :, None]
        allowed = ops.equal(wanted, END) | ops.equal(wanted, positions(log_probs.shape[-1]))
        return ops.where(allowed, log_probs, IMPOSSIBLE)


class NoRepeatedNGrams(NamedTuple):
    """No run of `size` tokens comes twice.

    Attributes:
        size: 1 bars every token that has been written.
        exempt: Shape (batch,): how many first tokens may repeat, such as those of a prefix.
    """

    size: int | Tensor
    exempt: Tensor | None = None

    def __call__(self, log_probs: Tensor, so_far: Hypotheses, sources: Tensor) -> Tensor:
        groups, hypotheses, room = ops.shape(so_far.token_ids)
        written = ops.reshape(so_far.token_ids, (groups * hypotheses, room))
        lengths, place = ops.reshape(so_far.lengths, (-1, 1)), positions(room)
        back = 1 + positions(self.size - 1)

        # A token is barred if it once followed the last `size - 1` tokens.
        last = take_positions(written, ops.maximum(lengths - back, 0))
        before_each = ops.take(written, ops.maximum(ops.transpose(place) - back, 0), axis=1)
        repeats = ops.all(ops.equal(before_each, last[:, None, :]), axis=2)
        repeats &= (place >= self.size - 1) & (place < lengths)

        size = log_probs.shape[-1]
        cells = written + size * ops.transpose(positions(groups * hypotheses))
        counts = ops.scatter(
            ops.reshape(cells, (-1, 1)),
            ops.reshape(ops.cast(repeats, "int32"), (-1,)),
            (groups * hypotheses * size,),
        )
        barred = ops.reshape(counts, (groups, hypotheses, size)) > 0
        if self.exempt is not None:
            barred &= (so_far.lengths >= ops.take(self.exempt, sources)[:, None])[:, :, None]
        return ops.where(barred, IMPOSSIBLE, log_probs)
