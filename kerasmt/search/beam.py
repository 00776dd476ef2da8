"""Length-normalised beam search, for a whole batch in one loop."""

from collections.abc import Sequence
from typing import NamedTuple

from keras import ops, tree

from kerasmt.kernels.gather import take_rows, take_rows_unless, take_within_rows
from kerasmt.kernels.loops import while_loop
from kerasmt.kernels.tensors import ON_TENSORFLOW, Nested, Tensor
from kerasmt.kernels.top_k import best_continuations
from kerasmt.layers.sequences import END, positions, repeat_rows
from kerasmt.search.constraints import Constraint, constrained, may_end
from kerasmt.search.decoder import Decoder, Features, Logits, Scores, log_probs_of
from kerasmt.search.hypotheses import IMPOSSIBLE, Hypotheses, normalised, without_barred
from kerasmt.search.options import SearchOptions


class _Search(NamedTuple):
    beams: Hypotheses  # one beam for each start of each source
    active: Tensor  # the beams that still grow; the fields below cover those alone
    previous: Tensor
    state: Nested
    memory: Nested


def _extend(
    beams: Hypotheses,
    scores: Scores,
    growing: Tensor,
    forced: Tensor,
    length_penalty: float | Tensor,
) -> tuple[Hypotheses, Tensor, Tensor]:
    """Keep the best continuations. Return the new beams, their last tokens and their parents.

    A hypothesis that has stopped has one continuation, itself, and so keeps its place for as long
    as it earns it. A `forced` end is likewise the only continuation, and costs nothing.
    """
    free, are_logits, rows = growing & ~forced, isinstance(scores, Logits | Features), None
    if ON_TENSORFLOW and isinstance(scores, Features):
        # One that is not free has no continuation, so it may borrow an earlier one's scores.
        wanted = ops.concatenate([ops.ones((1,), "bool"), ops.reshape(free, (-1,))[1:]])
        rows = ops.cumsum(ops.cast(wanted, "int32")) - 1
        scores = scores._replace(rows=take_rows(scores.rows, ops.nonzero(wanted)[0]))
    # Those that grow are equally long, so their totals rank them.
    sums, parents, token_ids = best_continuations(
        scores.values if are_logits else scores,
        ops.where(free, beams.log_probs, IMPOSSIBLE),
        are_logits,
        rows,
    )
    size, zeros = ops.shape(parents)[1], ops.zeros_like(parents)
    totals = ops.concatenate(
        [ops.where(free, IMPOSSIBLE, beams.log_probs), without_barred(sums)], 1
    )
    parents = ops.concatenate([zeros + positions(size), parents], axis=1)
    token_ids = ops.concatenate([zeros + END, token_ids], axis=1)

    lengths = take_within_rows(beams.lengths + ops.cast(growing, "int32"), parents)
    _, best = ops.top_k(normalised(totals, lengths, length_penalty), size)
    totals, parents, token_ids = take_within_rows((totals, parents, token_ids), best)
    beams, growing = take_within_rows((beams, growing), parents)
    return beams.extended(token_ids, totals, growing), token_ids, parents


def _advanced(
    search: _Search, state: Nested, token_ids: Tensor, parents: Tensor, going: Tensor
) -> _Search:
    """Give each hypothesis its parent's state, and drop the beams that are done.

    What the step returned untouched is the same for a whole beam, so it moves only if a beam goes.
    """
    count, size = ops.shape(parents)
    old, new = tree.flatten(search.state), tree.flatten(state)
    constants = {at: leaf for at, leaf in enumerate(new) if leaf is old[at]}
    active, memory = search.active, search.memory
    rows = parents + size * ops.transpose(positions(count))
    if ON_TENSORFLOW:  # JAX needs fixed shapes
        (left,), all_going = ops.nonzero(going), ops.all(going)
        active, rows, token_ids = take_rows((active, rows, token_ids), left)
        memory = take_rows_unless(all_going, memory, left)
        constants = take_rows_unless(all_going, constants, ops.reshape(rows, (-1,)))
    rows = ops.reshape(rows, (-1,))
    leaves = [
        constants[at] if at in constants else take_rows(leaf, rows) for at, leaf in enumerate(new)
    ]
    state = tree.pack_sequence_as(state, leaves)
    return _Search(search.beams, active, ops.reshape(token_ids, (-1,)), state, memory)


def search_beams(
    decoder: Decoder,
    max_lengths: Tensor,
    options: SearchOptions,
    constraints: Sequence[Constraint] = (),
    room: int | None = None,
) -> Hypotheses:
    """Return the hypotheses for each source, best first.

    Each of a source's starts has a beam of its own, and the beams are merged at the end.

    Args:
        decoder: The model and its sources.
        max_lengths: Shape (batch,): the most tokens to write, the end symbol counted.
        options: Beam search reads `beam_size` and `length_penalty`.
        constraints: What a hypothesis may not write.
        room: No less than any of `max_lengths`. JAX needs it to compile the search.
    """
    take_step, starts, memory = decoder.filled_in()
    beam_size, length_penalty = options.beam_size, options.length_penalty
    batch, forks = ops.shape(starts.log_prior)
    log_prior, forced_lengths, first_ids = (ops.reshape(field, (-1, 1)) for field in starts[1:])
    limits = repeat_rows(ops.cast(max_lengths, "int32")[:, None], forks)

    def step(search: _Search) -> _Search:
        active = search.active
        scores, state = take_step(search.previous, search.state, search.memory)
        beams, limit, forced_length = take_rows((search.beams, limits, forced_lengths), active)
        growing, forced = beams.growing(limit), ops.equal(beams.lengths, forced_length)
        if constraints:
            scores = constrained(constraints, log_probs_of(scores), beams, active // forks)
            stuck = growing & forced & ~may_end(scores, beams)
            beams = beams._replace(log_probs=ops.where(stuck, IMPOSSIBLE, beams.log_probs))
        beams, token_ids, parents = _extend(beams, scores, growing, forced, length_penalty)
        all_beams = tree.map_structure(
            lambda old, new: ops.scatter_update(old, active[:, None], new), search.beams, beams
        )
        going = ops.any(beams.growing(limit), axis=1)
        return _advanced(search._replace(beams=all_beams), state, token_ids, parents, going)

    only_one = ops.where(ops.equal(positions(beam_size), 0), log_prior, IMPOSSIBLE)
    search = _Search(
        Hypotheses.empty(only_one, room or ops.max(limits)),
        ops.arange(0, batch * forks, dtype="int32"),
        repeat_rows(first_ids[:, 0], beam_size),
        repeat_rows(starts.state, beam_size),
        repeat_rows(memory, forks),
    )
    beams = while_loop(lambda search: ops.any(search.beams.growing(limits)), step, search).beams

    merged = tree.map_structure(
        lambda field: ops.reshape(field, (batch, forks * beam_size, *ops.shape(field)[2:])), beams
    )
    return take_within_rows(merged, ops.top_k(merged.scores(length_penalty), forks * beam_size)[1])
