"""Length-normalised beam search, for a whole batch in one loop."""

from typing import NamedTuple

from keras import ops, tree

from kerasmt.kernels.loops import ON_TENSORFLOW, while_loop
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.sequences import END, positions, repeat_rows, take_positions, take_rows
from kerasmt.models.backbone import Backbone
from kerasmt.search.hypotheses import IMPOSSIBLE, Hypotheses, begin, normalised, without_barred


class _Search(NamedTuple):
    beams: Hypotheses  # one beam for each start of each source
    active: Tensor  # the beams that still grow; the fields below cover those alone
    previous: Tensor
    state: Nested
    memory: Nested


def _pick(hypotheses: Nested, indices: Tensor) -> Nested:
    return tree.map_structure(lambda field: take_positions(field, indices), hypotheses)


def _extend(
    beams: Hypotheses,
    next_log_probs: Tensor,
    next_ids: Tensor,
    limits: Tensor,
    forced_lengths: Tensor,
    length_penalty: float | Tensor,
) -> tuple[Hypotheses, Tensor, Tensor]:
    """Keep the best continuations. Return the new beams, their last tokens and their parents.

    A hypothesis that has stopped has one continuation, itself, and so keeps its place for as long
    as it earns it. A forced end is likewise the only continuation, and costs nothing.
    """
    count, beam_size, choices = ops.shape(next_ids)
    growing = beams.growing(limits)
    free = (growing & ops.not_equal(beams.lengths, forced_lengths))[:, :, None]
    first_only = ops.where(ops.equal(positions(choices), 0), 0.0, IMPOSSIBLE)
    added = ops.where(free, without_barred(next_log_probs), first_only)
    totals = beams.log_probs[:, :, None] + added
    lengths = beams.lengths + ops.cast(growing, "int32")

    def flat(options: Tensor) -> Tensor:
        return ops.reshape(options, (count, beam_size * choices))

    _, best = ops.top_k(flat(normalised(totals, lengths[:, :, None], length_penalty)), beam_size)
    parents = best // choices
    token_ids, totals = _pick((flat(ops.where(free, next_ids, END)), flat(totals)), best)
    beams, growing = _pick((beams, growing), parents)
    return beams.extended(token_ids, totals, growing), token_ids, parents


def beam_search(
    backbone: Backbone,
    source_ids: Tensor,
    beam_size: int | Tensor,
    max_lengths: Tensor,
    length_penalty: float | Tensor = 1.0,
) -> Hypotheses:
    """Return the hypotheses for each source, best first.

    Each of a source's starts has a beam of its own, and the beams are merged at the end.

    Args:
        backbone: The model.
        source_ids: Shape (batch, length).
        beam_size: 1 is greedy search.
        max_lengths: Shape (batch,): the most tokens to write, the end symbol counted.
        length_penalty: Hypotheses rank by `log P / length ** length_penalty`.
    """
    memory, starts = begin(backbone, source_ids)
    batch, forks = ops.shape(starts.log_prior)
    log_prior, forced_lengths, first_ids = (ops.reshape(field, (-1, 1)) for field in starts[1:])
    limits = repeat_rows(ops.cast(max_lengths, "int32")[:, None], forks)
    vocabulary_size = backbone.output_layer.vocabulary_size
    choices = ops.minimum(beam_size, vocabulary_size)
    if not ON_TENSORFLOW:
        choices = int(choices)

    def step(search: _Search) -> _Search:
        active, memory = search.active, search.memory
        features, state = backbone.step(search.previous, search.state, memory)
        top = backbone.output_layer.top_k(features, choices)
        log_probs, ids = (ops.reshape(field, (-1, beam_size, choices)) for field in top)
        beams, limit, forced = take_rows((search.beams, limits, forced_lengths), active)
        beams, token_ids, parents = _extend(beams, log_probs, ids, limit, forced, length_penalty)
        all_beams = tree.map_structure(
            lambda old, new: ops.scatter_update(old, active[:, None], new), search.beams, beams
        )
        rows = parents + beam_size * ops.transpose(positions(ops.shape(active)[0]))
        if ON_TENSORFLOW:  # drop the beams that are done; JAX needs fixed shapes
            (left,) = ops.nonzero(ops.any(beams.growing(limit), axis=1))
            active, memory, rows, token_ids = take_rows((active, memory, rows, token_ids), left)
        state = take_rows(state, ops.reshape(rows, (-1,)))
        return _Search(all_beams, active, ops.reshape(token_ids, (-1,)), state, memory)

    only_one = ops.where(ops.equal(positions(beam_size), 0), log_prior, IMPOSSIBLE)
    search = _Search(
        Hypotheses.empty(only_one, ops.max(limits)),
        ops.arange(0, batch * forks, dtype="int32"),
        repeat_rows(first_ids[:, 0], beam_size),
        repeat_rows(starts.state, beam_size),
        repeat_rows(memory, forks),
    )
    beams = while_loop(lambda search: ops.any(search.beams.growing(limits)), step, search).beams

    merged = tree.map_structure(
        lambda field: ops.reshape(field, (batch, forks * beam_size, *ops.shape(field)[2:])), beams
    )
    return _pick(merged, ops.top_k(merged.scores(length_penalty), forks * beam_size)[1])
