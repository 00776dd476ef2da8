"""Drawing targets from the model."""

from collections.abc import Sequence

from keras import ops

from kerasmt.kernels.gather import take_rows, take_within_rows
from kerasmt.kernels.loops import while_loop
from kerasmt.kernels.tensors import ON_TENSORFLOW, Nested, Tensor
from kerasmt.kernels.top_k import top_k as likeliest
from kerasmt.layers.sequences import END, positions
from kerasmt.search.constraints import Constraint, constrained, may_end
from kerasmt.search.decoder import Decoder, log_probs_of
from kerasmt.search.hypotheses import IMPOSSIBLE, Hypotheses, without_barred
from kerasmt.search.options import SearchOptions


def _draw(log_weights: Tensor, uniforms: Tensor) -> Tensor:
    """Invert the cumulative distribution along the last axis."""
    cumulative = ops.cumsum(ops.exp(log_weights - ops.max(log_weights, -1, keepdims=True)), -1)
    # Rounding must not carry the threshold up to the total, which no outcome exceeds.
    threshold = uniforms[..., None] * cumulative[..., -1:] * (1 - 1e-6)
    return ops.sum(ops.cast(cumulative <= threshold, "int32"), axis=-1)


def _draw_tokens(log_probs: Tensor, uniforms: Tensor, options: SearchOptions) -> Tensor:
    """Temper the distribution, cut it to `top_k` and then to `top_p`, and draw from the rest."""
    if options.top_k is None and options.top_p is None:
        return _draw(log_probs / options.temperature, uniforms)
    count = log_probs.shape[-1]
    if options.top_k is not None:
        count = ops.minimum(options.top_k, count) if ON_TENSORFLOW else min(options.top_k, count)
    ranked, token_ids = likeliest(log_probs, count)
    ranked /= options.temperature
    if options.top_p is not None:
        shares = ops.softmax(ranked)
        ranked = ops.where(ops.cumsum(shares, -1) - shares < options.top_p, ranked, IMPOSSIBLE)
    return take_within_rows(token_ids, _draw(ranked, uniforms)[:, None])[:, 0]


def _draw_where(
    wanted: Tensor, log_probs: Tensor, uniforms: Tensor, options: SearchOptions
) -> Tensor:
    """A draw costs as much as the model's step, so finished samples get none."""
    if not ON_TENSORFLOW:  # JAX needs fixed shapes
        return _draw_tokens(log_probs, uniforms, options)
    (rows,) = ops.nonzero(ops.reshape(wanted, (-1,)))
    drawn = _draw_tokens(take_rows(log_probs, rows), take_rows(uniforms, rows), options)
    return ops.scatter_update(ops.zeros_like(uniforms, "int32"), rows[:, None], drawn)


def draw_samples(
    decoder: Decoder,
    uniforms: Tensor,
    max_lengths: Tensor,
    options: SearchOptions,
    constraints: Sequence[Constraint] = (),
) -> Hypotheses:
    """Draw a start, then a token at a time. The log-probabilities stay the model's own.

    The randomness is an argument, so that a draw depends on neither the batch nor the backend.

    Args:
        decoder: The model and its sources.
        uniforms: Numbers in [0, 1), of shape (batch, draws, 1 + the greatest of `max_lengths`).
        max_lengths: Shape (batch,): the most tokens to write, the end symbol counted.
        options: Sampling reads `temperature`, `top_k` and `top_p`.
        constraints: What a sample may not write.
    """
    take_step, starts, memory = decoder.filled_in()
    batch, draws, room = ops.shape(uniforms)
    limits, sources = ops.cast(max_lengths, "int32")[:, None], positions(batch)[0]
    chosen = _draw(ops.expand_dims(starts.log_prior, 1), uniforms[:, :, 0])
    log_prior, forced_lengths, first_ids = (take_within_rows(field, chosen) for field in starts[1:])
    rows = chosen + ops.shape(starts.log_prior)[1] * sources[:, None]

    def step(loop: Nested) -> Nested:
        time, samples, previous, state = loop
        scores, state = take_step(ops.reshape(previous, (-1,)), state, memory)
        log_probs = constrained(constraints, log_probs_of(scores), samples, sources)
        noise = ops.reshape(ops.take(uniforms, time, axis=2), (-1,))
        growing, forced = samples.growing(limits), ops.equal(samples.lengths, forced_lengths)
        drawn = _draw_where(growing, log_probs, noise, options)[:, None]
        gained = ops.reshape(without_barred(take_within_rows(log_probs, drawn)), (batch, draws))

        token_ids = ops.where(growing & ~forced, ops.reshape(drawn, (batch, draws)), END)
        ending = ops.where(may_end(log_probs, samples), 0.0, IMPOSSIBLE) if constraints else 0.0
        added = ops.where(growing, ops.where(forced, ending, gained), 0.0)
        samples = samples.extended(token_ids, samples.log_probs + added, growing)
        return time + 1, samples, token_ids, state

    state = take_rows(starts.state, ops.reshape(rows, (-1,)))
    start = (ops.ones((), "int32"), Hypotheses.empty(log_prior, room - 1), first_ids, state)
    return while_loop(lambda loop: ops.any(loop[1].growing(limits)), step, start)[1]
