"""The next token's probabilities after a given beginning."""

from collections.abc import Sequence

from keras import ops

from kerasmt.kernels.loops import while_loop
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.sequences import previous_tokens, word_counts
from kerasmt.models.backbone import Backbone
from kerasmt.search.averaging import mean_decoder, with_one_start
from kerasmt.search.decoder import log_probs_of


def after_prefix(
    backbones: Sequence[Backbone], source_ids: Tensor, prefix_ids: Tensor, room: int | None
) -> tuple[Tensor, Tensor]:
    """For one source, every token's log-probability after the prefix, and the prefix's own."""
    if len(backbones) == 1:
        decoder = with_one_start(backbones[0], source_ids, room)
    else:
        decoder = mean_decoder(backbones, source_ids, room)
    previous, count = previous_tokens(prefix_ids), word_counts(prefix_ids)[0]

    def read(loop: Nested) -> Nested:
        time, log_probs, total, state = loop
        token_ids = ops.take(previous, time, axis=1)
        total += ops.take_along_axis(log_probs, token_ids[:, None], axis=1)[:, 0]
        scores, state = decoder.step(token_ids, state, decoder.memory)
        return time + 1, log_probs_of(scores), total, state

    certain = ops.zeros((1, backbones[0].output_layer.vocabulary_size))
    start = (ops.zeros((), "int32"), certain, ops.zeros((1,)), decoder.starts.state)
    _, log_probs, total, _ = while_loop(lambda loop: loop[0] <= count, read, start)
    return ops.log_softmax(log_probs[0]), total[0]  # the starts' priors may sum to less than 1
