"""Backbones that have no source."""

from keras import ops, tree

from kerasmt.kernels.loops import while_loop
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.sequences import previous_tokens, take_positions, word_counts
from kerasmt.models.backbone import Backbone, Starts


class LanguageBackbone(Backbone):
    """A backbone for one language. To search, a prompt takes the place of the source.

    A subclass takes `vocabulary_size`, sets `output_layer`, and writes `blank_state` and `read`.
    """

    label_smoothing = 0.0

    def blank_state(self, batch_size: int | Tensor) -> Nested:
        """The state before any text."""
        raise NotImplementedError

    def read(
        self, token_ids: Tensor, state: Nested, training: bool = False
    ) -> tuple[Tensor, Nested]:
        """Read ids of shape (batch, time). Return the next tokens' features, and the state."""
        raise NotImplementedError

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        previous = previous_tokens(inputs["target_ids"])
        return self.read(previous, self.blank_state(ops.shape(previous)[0]), training)[0]

    def encode(self, source_ids: Tensor) -> Tensor:
        return ops.convert_to_tensor(source_ids)

    def initial_state(self, memory: Tensor) -> Starts:
        """Read all of the prompt but its last token, which is left for the first step."""
        previous, counts = previous_tokens(memory), word_counts(memory)

        def read_one(loop: tuple[Tensor, Nested]) -> tuple[Tensor, Nested]:
            time, state = loop
            _, new = self.step(ops.take(previous, time, axis=1), state, memory)

            def choose(new: Tensor, old: Tensor) -> Tensor:
                reading = ops.reshape(time < counts, (-1,) + (1,) * (len(old.shape) - 1))
                return ops.where(reading, new, old)

            return time + 1, tree.map_structure(choose, new, state)

        start = (ops.convert_to_tensor(0, "int32"), self.blank_state(ops.shape(memory)[0]))
        _, state = while_loop(lambda loop: loop[0] < ops.max(counts), read_one, start)
        return Starts(state, token_ids=take_positions(previous, counts[:, None]))

    def step(self, token_ids: Tensor, state: Nested, memory: Tensor) -> tuple[Tensor, Nested]:
        features, state = self.read(token_ids[:, None], state)
        return features[:, 0], state
