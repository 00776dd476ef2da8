"""Several backbones as one model, whose next token has the mean of their probabilities."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from keras import ops, tree

from kerasmt.kernels.backend import fixed_room
from kerasmt.kernels.loops import while_loop
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.output import BARRED
from kerasmt.layers.sequences import END, positions, previous_tokens, sentence_mask
from kerasmt.models.backbone import Backbone, Starts
from kerasmt.search.decoder import Decoder, log_probs_of
from kerasmt.search.scoring import target_log_probs


def mean_decoder(
    backbones: Sequence[Backbone], source_ids: Tensor, room: int | None = None
) -> Decoder:
    if len(backbones) == 1:
        return Decoder.of(backbones[0], source_ids, room)
    members = [with_one_start(backbone, source_ids, room) for backbone in backbones]

    def step(token_ids: Tensor, states: Nested, memories: Nested) -> tuple[Tensor, Nested]:
        steps = [
            member.step(token_ids, *own)
            for member, *own in zip(members, states, memories, strict=True)
        ]
        mean = _log_mean([log_probs_of(scores) for scores, _ in steps])
        return mean, tuple(state for _, state in steps)

    states = tuple(member.starts.state for member in members)
    return Decoder(step, Starts(states), tuple(member.memory for member in members))


def mean_log_probs(
    backbones: Sequence[Backbone], inputs: dict[str, Tensor]
) -> tuple[Tensor, Tensor]:
    """Like `target_log_probs`, for the model that `mean_decoder` searches.

    A member that forces lengths tries only its likeliest. If that leaves a target no probability
    under any member, it gets the mean of the members' own probabilities for the whole sentence.
    """
    own = [target_log_probs(backbone, inputs) for backbone in backbones]
    if len(backbones) == 1:
        return own[0]
    stepwise, room = [], fixed_room(inputs["target_ids"].shape[1])
    for backbone, (tokens, _) in zip(backbones, own, strict=True):
        decoder = with_one_start(backbone, inputs["source_ids"], room)
        is_merged = isinstance(decoder.starts.state, _Merged)
        stepwise.append(_follow(decoder, inputs["target_ids"]) if is_merged else tokens)
    tokens = ops.where(sentence_mask(inputs["target_ids"]), _log_mean(stepwise), 0.0)
    if any(backbone.output_layer.predict_end for backbone in backbones):
        return tokens, ops.zeros_like(tokens[:, 0])
    possible = ops.sum(tokens, axis=1) > BARRED / 10
    whole = _log_mean([ops.sum(tokens, axis=1) + prior for tokens, prior in own])
    return ops.where(possible[:, None], tokens, 0.0), ops.where(possible, 0.0, whole)


def _log_mean(log_probs: list[Tensor]) -> Tensor:
    return ops.logsumexp(ops.stack(log_probs), axis=0) - math.log(len(log_probs))


class _Merged(NamedTuple):
    """Each tensor has a row for each hypothesis, and in it one for each start."""

    state: Nested
    joint: Tensor  # log P(start, next token | the tokens so far)
    lengths: Tensor
    first_ids: Tensor
    position: Tensor


def with_one_start(backbone: Backbone, source_ids: Tensor, room: int | None) -> Decoder:
    """Sum the starts out: P(y_t | y_<t) = sum_s P(s | y_<t) P(y_t | s, y_<t)."""
    decoder = Decoder.of(backbone, source_ids, room)
    if all(field is None for field in decoder.starts[1:]):
        return decoder
    starts, size = decoder.filled_in().starts, backbone.output_layer.vocabulary_size
    forks = ops.shape(starts.log_prior)[1]
    certain_end = ops.where(ops.equal(positions(size), END), 0.0, BARRED)

    def by_start(tensor: Tensor) -> Tensor:
        rows, *rest = ops.shape(tensor)
        return ops.reshape(tensor, (rows // forks, forks, *rest))

    def flat(tensor: Tensor) -> Tensor:
        rows, _, *rest = ops.shape(tensor)
        return ops.reshape(tensor, (rows * forks, *rest))

    def step(token_ids: Tensor, merged: _Merged, memory: Nested) -> tuple[Tensor, _Merged]:
        at_first = ops.equal(merged.position, 0)
        weights = ops.take_along_axis(merged.joint, token_ids[:, None, None], axis=2)[:, :, 0]
        weights = ops.where(at_first, weights, ops.log_softmax(weights))
        read = flat(ops.where(at_first, merged.first_ids, token_ids[:, None]))
        given = tree.map_structure(flat, merged.state)
        scores, state = decoder.step(read, given, memory)
        ended = (merged.lengths >= 0) & (merged.position >= merged.lengths)
        log_probs = ops.where(ended[:, :, None], certain_end, by_start(log_probs_of(scores)))
        joint = weights[:, :, None] + log_probs
        state = tree.map_structure(
            lambda new, old, constant: constant if new is old else by_start(new),
            state,
            given,
            merged.state,
        )
        new = merged._replace(state=state, joint=joint, position=merged.position + 1)
        return ops.logsumexp(joint, axis=1), new

    first = _Merged(
        tree.map_structure(by_start, starts.state),
        ops.expand_dims(starts.log_prior, 2) + ops.zeros((1, 1, size)),
        starts.length,
        starts.token_ids,
        ops.zeros_like(starts.length),
    )
    return Decoder(step, Starts(first), decoder.memory)


def _follow(decoder: Decoder, target_ids: Tensor) -> Tensor:
    """The log-probability of each target token, a step at a time."""
    previous, width = previous_tokens(target_ids), ops.shape(target_ids)[1]

    def step(loop: Nested) -> Nested:
        time, found, state = loop
        log_probs, state = decoder.step(ops.take(previous, time, axis=1), state, decoder.memory)
        chosen = ops.take_along_axis(log_probs, ops.take(target_ids, time, axis=1)[:, None], axis=1)
        return time + 1, ops.where(ops.equal(positions(width), time), chosen, found), state

    start = (ops.zeros((), "int32"), ops.zeros_like(target_ids, "float32"), decoder.starts.state)
    return while_loop(lambda loop: loop[0] < width, step, start)[1]
