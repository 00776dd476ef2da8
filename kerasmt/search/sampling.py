"""Drawing targets from the model."""

from keras import ops

from kerasmt.kernels.loops import while_loop
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.sequences import END, positions, take_positions, take_rows
from kerasmt.models.backbone import Backbone
from kerasmt.search.hypotheses import Hypotheses, begin


def _draw(log_weights: Tensor, uniforms: Tensor) -> Tensor:
    """Invert the cumulative distribution along the last axis."""
    cumulative = ops.cumsum(ops.exp(log_weights - ops.max(log_weights, -1, keepdims=True)), -1)
    # Rounding must not carry the threshold up to the total, which no outcome exceeds.
    threshold = uniforms[..., None] * cumulative[..., -1:] * (1 - 1e-6)
    return ops.sum(ops.cast(cumulative <= threshold, "int32"), axis=-1)


def sample(
    backbone: Backbone,
    source_ids: Tensor,
    uniforms: Tensor,
    max_lengths: Tensor,
    temperature: float | Tensor = 1.0,
    top_k: int | Tensor | None = None,
) -> Hypotheses:
    """Draw a start, then a token at a time. The log-probabilities stay the model's own.

    The randomness is an argument, so that a draw depends on neither the batch nor the backend.

    Args:
        backbone: The model.
        source_ids: Shape (batch, length).
        uniforms: Numbers in [0, 1), of shape (batch, draws, 1 + the greatest of `max_lengths`).
        max_lengths: Shape (batch,): the most tokens to write, the end symbol counted.
        temperature: Divides the tokens' log-probabilities.
        top_k: Draw from this many of the likeliest tokens, not from all. At most the vocabulary.
    """
    memory, starts = begin(backbone, source_ids)
    batch, draws, room = ops.shape(uniforms)
    limits = ops.cast(max_lengths, "int32")[:, None]
    chosen = _draw(ops.expand_dims(starts.log_prior, 1), uniforms[:, :, 0])
    log_prior, forced_lengths, first_ids = (take_positions(field, chosen) for field in starts[1:])
    rows = chosen + ops.shape(starts.log_prior)[1] * ops.transpose(positions(batch))

    def step(loop: Nested) -> Nested:
        time, samples, previous, state = loop
        features, state = backbone.step(ops.reshape(previous, (-1,)), state, memory)
        if top_k is None:
            log_probs, ids = backbone.output_layer(features), None
        else:
            log_probs, ids = backbone.output_layer.top_k(features, top_k)
        noise = ops.reshape(ops.take(uniforms, time, axis=2), (-1,))
        places = _draw(log_probs / temperature, noise)[:, None]
        token_ids = places if ids is None else take_positions(ids, places)

        growing = samples.growing(limits)
        free = growing & ops.not_equal(samples.lengths, forced_lengths)
        token_ids = ops.where(free, ops.reshape(token_ids, (batch, draws)), END)
        added = ops.where(free, ops.reshape(take_positions(log_probs, places), (batch, draws)), 0.0)
        samples = samples.extended(token_ids, samples.log_probs + added, growing)
        return time + 1, samples, token_ids, state

    state = take_rows(starts.state, ops.reshape(rows, (-1,)))
    start = (ops.ones((), "int32"), Hypotheses.empty(log_prior, room - 1), first_ids, state)
    return while_loop(lambda loop: ops.any(loop[1].growing(limits)), step, start)[1]
