"""`kerasmt.search.search_beams` in NumPy, for a batch. Tests hold the two to the same results."""

from typing import Any, NamedTuple

import numpy as np

from kerasmt.runtime.graphs import STARTS, DecoderGraphs, Tensors
from kerasmt.tokens.requests import Request
from kerasmt.tokens.token_ids import Ints

END = 0
_BARRED = -1e8  # a sum below this holds a token that the output layer bars
_IMPOSSIBLE = np.float32(-np.inf)
_BLOCK = 32
# ONNX Runtime sums a product of one row in another order, and rounds it otherwise unless its sizes
# are multiples of four. Either would let a batch change the last digit of a sentence's scores.
_FEWEST_STEPPED, _COLUMNS_STEP = 2, 4


class Beams(NamedTuple):
    """As `kerasmt.search.Hypotheses`: each array has shape (beams, hypotheses, ...)."""

    token_ids: Ints
    lengths: Ints
    log_probs: np.ndarray
    finished: np.ndarray

    def at(self, *index: Any) -> "Beams":
        return Beams(*(field[index] for field in self))

    def growing(self, limits: Ints) -> np.ndarray:
        return ~self.finished & (self.lengths < limits) & (self.log_probs > _IMPOSSIBLE)


def _encoded(graphs: DecoderGraphs, source_ids: Ints) -> Tensors:
    return graphs.encode(np.pad(source_ids, [(0, 0), (0, -source_ids.shape[1] % _COLUMNS_STEP)]))


def _scores(log_probs: np.ndarray, lengths: Ints, penalty: float) -> np.ndarray:
    return log_probs / np.maximum(lengths, 1).astype(np.float32) ** np.float32(penalty)


def _best(values: np.ndarray, count: int) -> Ints:
    """The places of each row's greatest values. Of equal ones, the first comes first."""
    return np.argsort(-values, axis=1, kind="stable")[:, :count]


def _continuations(
    log_probs: np.ndarray, totals: np.ndarray, count: int
) -> tuple[np.ndarray, Ints, Ints]:
    """Each beam's best sums of a total and a token's log-probability, their parents and tokens.

    They lie in the blocks with the greatest maxima. A block takes tokens at a stride, so that its
    maximum is found by comparing whole rows.
    """
    (beams, width), size = totals.shape, log_probs.shape[1]
    each = np.arange(beams)[:, None]
    if count == 1:
        token_ids = log_probs.argmax(axis=1)[:, None]
        return totals + log_probs[each, token_ids], np.zeros_like(token_ids), token_ids
    if size % _BLOCK:
        log_probs = np.pad(log_probs, [(0, 0), (0, -size % _BLOCK)], constant_values=_IMPOSSIBLE)
    blocks = log_probs.reshape(beams, width, _BLOCK, -1)
    stride = blocks.shape[3]
    # The greatest of negative floats has the least bits, and NumPy compares integers faster.
    maxima = blocks.view(np.uint32).min(axis=2).view(np.float32)
    maxima = (maxima + totals[:, :, None]).reshape(beams, -1)
    chosen = np.argpartition(maxima, -min(count, maxima.shape[1]), axis=1)[:, -count:]
    parents, offsets = np.divmod(chosen, stride)
    sums = (blocks[each, parents, :, offsets] + totals[each, parents][:, :, None]).reshape(
        beams, -1
    )
    best = _best(sums, count)
    block, step = np.divmod(best, _BLOCK)
    token_ids = np.minimum(offsets[each, block] + stride * step, size - 1)  # not the padding's
    return sums[each, best], parents[each, block], token_ids


def _constrain(
    log_probs: np.ndarray, columns: Ints, beams: Beams, request: Request, rows: Ints
) -> None:
    """Bar tokens in place. `columns` has each column's token, and `rows` each beam's source."""
    by_beam, size = log_probs.reshape(*beams.lengths.shape, -1), request.no_repeat_ngram_size
    prefixes = request.prefixes.lists(rows) if request.prefixes is not None else [[]] * len(rows)
    for (beam, place), length in np.ndenumerate(beams.lengths):
        own, written = by_beam[beam, place], beams.token_ids[beam, place, :length]
        if length < len(prefixes[beam]):
            own[columns != prefixes[beam][length]] = _IMPOSSIBLE
        elif size and length >= size:
            runs = np.lib.stride_tricks.sliding_window_view(written, size)
            repeats = runs[(runs[:, :-1] == written[length - size + 1 :]).all(axis=1), -1]
            own[np.searchsorted(columns, repeats)] = _IMPOSSIBLE


def _extended(
    beams: Beams,
    log_probs: np.ndarray,
    columns: Ints,
    growing: np.ndarray,
    forced: np.ndarray,
    size: int,
    penalty: float,
) -> tuple[Beams, Ints, Ints]:
    """The new beams, their last tokens and their parents. A stopped one continues as itself.

    `log_probs` are those of each beam's first hypotheses, which include all that grow.
    """
    free, each = growing & ~forced, np.arange(len(growing))[:, None]
    totals = np.where(free, beams.log_probs, _IMPOSSIBLE)[:, : len(log_probs) // len(free)]
    sums, parents, places = _continuations(log_probs, totals, size)
    sums, token_ids = np.where(sums > _BARRED, sums, _IMPOSSIBLE), columns[places]
    if free.all():  # they are equally long, so their sums have ranked them
        totals = sums
    else:
        selves = np.broadcast_to(np.arange(free.shape[1]), free.shape)
        totals = np.hstack([np.where(free, _IMPOSSIBLE, beams.log_probs), sums])
        parents, token_ids = np.hstack([selves, parents]), np.hstack([selves * END, token_ids])
        best = _best(_scores(totals, (beams.lengths + growing)[each, parents], penalty), size)
        totals, parents, token_ids = totals[each, best], parents[each, best], token_ids[each, best]
    old, grew = beams.at(each, parents), growing[each, parents]
    old.token_ids[*np.nonzero(grew), old.lengths[grew]] = token_ids[grew]
    finished = old.finished | (grew & (token_ids == END))
    return Beams(old.token_ids, old.lengths + grew, totals, finished), token_ids, parents


def _with_gaps_filled(going: np.ndarray, memory: list[np.ndarray]) -> Ints:
    """The beams that go on. The last ones take the gaps, so that little of `memory` must move."""
    kept = np.arange(np.count_nonzero(going))
    gaps = np.flatnonzero(~going[kept])
    kept[gaps] = np.flatnonzero(going)[len(kept) - len(gaps) :]
    for tensor in memory:
        tensor[gaps] = tensor[kept[gaps]]
    return kept


def best_hypotheses(
    graphs: DecoderGraphs,
    request: Request,
    rows: Ints,
    size: int,
    penalty: float,
    output_layer: Tensors,
) -> Beams:
    """Those sources' hypotheses, best first, from a beam of `size` for each of their starts."""
    tensors, columns = _encoded(graphs, request.sources.padded(rows)), output_layer.get("shortlist")
    forks = tensors[STARTS[0]].shape[1]
    log_prior, forced_lengths, token_ids = (tensors.pop(name).reshape(-1, 1) for name in STARTS)
    memory = [name for name in tensors if name.startswith("memory")]
    constants = [name for name in tensors if name not in (*memory, *graphs.step.outputs)]
    tensors |= {name: np.repeat(tensors[name], forks, axis=0) for name in memory if forks > 1}
    sources = np.repeat(rows, forks)
    limits, active = request.limits[sources, None], np.arange(len(sources))
    room = np.zeros((len(sources), 1, limits.max()), np.int32)
    beams = Beams(room, np.zeros_like(limits), log_prior, np.zeros(limits.shape, bool))
    best = beams.at(active[:, None], np.zeros(size, int))
    best.log_probs[:] = _IMPOSSIBLE  # a beam may be wider than all that can be written
    growing = beams.growing(limits)

    while len(active):
        new = graphs.step(
            tensors | output_layer | {"token_ids": token_ids.ravel().astype(np.int32)}
        )
        log_probs, width = new.pop("log_probs"), token_ids.shape[1]
        columns = np.arange(log_probs.shape[1]) if columns is None else columns
        forced = beams.lengths == forced_lengths[active]
        if request.is_constrained:
            stepped = np.s_[:, :width]
            _constrain(log_probs, columns, beams.at(*stepped), request, sources[active])
            cannot_end = np.isneginf(log_probs[:, END]).reshape(-1, width)
            beams.log_probs[stepped][(growing & forced)[stepped] & cannot_end] = _IMPOSSIBLE
        beams, token_ids, parents = _extended(
            beams, log_probs, columns, growing, forced, size, penalty
        )
        each, growing = np.arange(len(active))[:, None], beams.growing(limits[active])
        parents = np.minimum(parents, width - 1) + width * each
        if not growing.all():
            going = np.asarray(growing.any(axis=1))
            for field, found in zip(best, beams.at(~going), strict=True):
                field[active[~going], : found.shape[1]] = found
            kept = _with_gaps_filled(going, [tensors[name] for name in memory])
            tensors |= {name: tensors[name][: len(kept)] for name in memory}
            # Those that grow come first, and a step takes no more than the fullest beam has.
            active, places = active[kept], (kept[:, None], _best(1 * growing[kept], size))
            beams, growing = beams.at(*places), growing[places]
            needed = max(growing.sum(axis=1).max(initial=0), _FEWEST_STEPPED)
            token_ids, parents = token_ids[places][:, :needed], parents[places][:, :needed]
        if parents.shape != (len(each), width):
            new |= {name: tensors[name] for name in constants}
        tensors |= {name: tensor[parents.ravel()] for name, tensor in new.items()}

    merged = Beams(*(field.reshape(len(rows), forks * size, *field.shape[2:]) for field in best))
    order = _best(_scores(merged.log_probs, merged.lengths, penalty), size)
    return merged.at(np.arange(len(rows))[:, None], order)


def forced_log_probs(
    graphs: DecoderGraphs, source_ids: Ints, target_ids: Ints, output_layer: Tensors
) -> np.ndarray:
    """Those of each target's tokens, from the start whose forced length is nearest to its own."""
    tensors, each = _encoded(graphs, source_ids), np.arange(len(source_ids))
    misfit = abs(tensors["forced_length"] - np.count_nonzero(target_ids, axis=1)[:, None])
    starts = misfit.argmin(axis=1) + misfit.shape[1] * each
    tensors |= {name: tensors[name][starts] for name in tensors if name.startswith("state")}
    token_ids, found = tensors["first_ids"].ravel()[starts], []
    for wanted in target_ids.T:
        tensors |= graphs.step(tensors | output_layer | {"token_ids": token_ids.astype(np.int32)})
        columns = np.searchsorted(output_layer["shortlist"], wanted) if output_layer else wanted
        found.append(tensors["log_probs"][each, columns])
        token_ids = wanted
    return np.stack(found, axis=1)
