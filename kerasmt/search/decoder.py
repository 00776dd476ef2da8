"""All that search knows of a model."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias

from keras import ops, tree

from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.output import SoftmaxOutput
from kerasmt.layers.sequences import END
from kerasmt.models.backbone import Backbone, Starts

UNFORCED = -1


class Logits(NamedTuple):
    """Log-probabilities before the softmax. Beam search normalises only those that it keeps."""

    values: Tensor


class Features(NamedTuple):
    """`Logits` that are yet to be computed. Beam search computes only the rows that it needs."""

    rows: Tensor
    logits_of: Callable[[Tensor], Tensor]

    @property
    def values(self) -> Tensor:
        return self.logits_of(self.rows)


Scores: TypeAlias = Tensor | Logits | Features


def log_probs_of(scores: Scores) -> Tensor:
    return ops.log_softmax(scores.values) if isinstance(scores, Logits | Features) else scores


class Decoder(NamedTuple):
    """A batch of sources, ready to be translated one token at a time.

    Attributes:
        step: `step(token_ids, state, memory)` reads one token for each hypothesis. It returns the
            next token's log-probabilities or `Logits`, of shape (hypotheses, vocabulary), and the
            new state. The state's tensors may grow, and those that come back untouched are not
            copied.
        starts: The first state, and what else each source may begin with.
        memory: Tensors with a row for each source. A source's hypotheses are adjacent rows.
    """

    step: Callable[[Tensor, Nested, Nested], tuple[Scores, Nested]]
    starts: Starts
    memory: Nested = ()

    @classmethod
    def of(cls, backbone: Backbone, source_ids: Tensor, room: int | None = None) -> Self:
        """Encode the sources. Given `room`, the state has fixed shapes for that many steps."""
        memory, output = backbone.encode(source_ids), backbone.output_layer
        starts = backbone.fixed_state(memory, room) if room else backbone.initial_state(memory)
        if (starts.length is None) != output.predict_end:
            raise ValueError("A backbone forces lengths just if its output has predict_end=False.")
        kind = type(output)
        is_plain = kind.call is SoftmaxOutput.call and kind.logits is SoftmaxOutput.logits
        logits_of = output.logits_for_loop() if is_plain else None

        def step(token_ids: Tensor, state: Nested, memory: Nested) -> tuple[Nested, Nested]:
            features, state = backbone.step(token_ids, state, memory)
            return Features(features, logits_of) if logits_of else output(features), state

        return cls(step, starts, memory)

    def filled_in(self) -> Self:
        """With a tensor for every field of the starts."""
        state, prior, length, token_ids = self.starts
        if prior is None:
            prior = ops.zeros((ops.shape(tree.flatten((self.memory, state))[0])[0], 1))
        shape = ops.shape(prior)
        starts = Starts(
            tree.map_structure(ops.convert_to_tensor, state),
            ops.cast(prior, "float32"),
            ops.full(shape, UNFORCED, "int32") if length is None else length,
            ops.full(shape, END, "int32") if token_ids is None else token_ids,
        )
        return self._replace(starts=starts)
