"""Running backbones over many sentences: sorted by length, in batches of few shapes."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from keras import ops

from kerasmt._support.options import MAX_DRAWS, check_count
from kerasmt.kernels.backend import Compiled, few_sizes, fixed_room
from kerasmt.kernels.tensors import ON_TENSORFLOW, Tensor
from kerasmt.layers.output import BARRED
from kerasmt.models.backbone import Backbone
from kerasmt.search import (
    Constraint,
    Hypotheses,
    NoRepeatedNGrams,
    Prefix,
    SearchOptions,
    draw_samples,
    search_beams,
)
from kerasmt.search.averaging import mean_decoder, mean_log_probs
from kerasmt.search.next_token import after_prefix
from kerasmt.search.options import HYPOTHESES_TO_SEARCH, TOKENS_TO_SCORE, TOKENS_TO_SEARCH
from kerasmt.tokens.batches import by_length, widths
from kerasmt.tokens.requests import Request
from kerasmt.tokens.sentence_sums import sum_by_sentence
from kerasmt.tokens.token_ids import Examples, Ints, TokenIds, check_lengths

# Attention and a Transformer's cache grow with the draws times the sentence's length.
_TOKENS_TO_DRAW = 65_536
_COLUMNS_STEP = 4 if ON_TENSORFLOW else 8


def _filled(rows: Ints) -> Ints:
    """Some again, to make one of few numbers."""
    return np.resize(rows, few_sizes(len(rows)))


def _padded(sentences: TokenIds, rows: Ints, step: int = 1) -> Ints:
    ids = sentences.padded(_filled(rows))
    return np.pad(ids, [(0, 0), (0, few_sizes(ids.shape[1], step) - ids.shape[1])])


def _constraints(request: Request, rows: Ints) -> list[Constraint]:
    found: list[Constraint] = []
    if request.prefixes is not None:
        found.append(Prefix(_padded(request.prefixes, rows, _COLUMNS_STEP)))
    if request.no_repeat_ngram_size:
        exempt = None if request.prefixes is None else request.prefixes.lengths[_filled(rows)]
        found.append(NoRepeatedNGrams(int(request.no_repeat_ngram_size), exempt))
    return found


def _batches(request: Request, hypotheses: int) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Each batch's row numbers, its sources and its limits."""
    most = max(HYPOTHESES_TO_SEARCH // hypotheses, 1)
    for rows in by_length(request.sources.lengths + 1, TOKENS_TO_SEARCH, most):
        yield rows, _padded(request.sources, rows, _COLUMNS_STEP), request.limits[_filled(rows)]


class Inference:
    """Token ids in, NumPy arrays out, with the weights as they are at each call.

    Several backbones are an ensemble. Alignments, vectors and states are the first one's.
    """

    def __init__(self, backbones: Sequence[Backbone]) -> None:
        self.backbones, first = backbones, backbones[0]

        def beam(
            ids: Tensor, room: int | None, limits: Tensor, options: Any, rules: Any
        ) -> Hypotheses:
            return search_beams(mean_decoder(backbones, ids, room), limits, options, rules, room)

        def sample(ids: Tensor, room: int | None, *rest: Any) -> Hypotheses:
            return draw_samples(mean_decoder(backbones, ids, room), *rest)

        def compiled(function: Callable[..., Any]) -> Compiled:
            return Compiled(function, backbones, or_eagerly=True)

        self._beam, self._sample = compiled(beam), compiled(sample)
        self._score = compiled(lambda batch: mean_log_probs(backbones, batch))
        self._next = compiled(lambda *given: after_prefix(backbones, *given))
        self._align = compiled(lambda batch: first.alignments(batch))
        self._vectors = compiled(lambda ids: ops.cast(first.sentence_vectors(ids), "float32"))

    def log_probs(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        """Every target token's log-probability, end symbols included, and each target's prior."""
        lengths = examples["target_ids"].lengths + 1
        starts = np.cumsum(lengths) - lengths
        tokens, priors = np.zeros(lengths.sum()), np.zeros(len(lengths))
        for rows in by_length(widths(check_lengths(examples)), TOKENS_TO_SCORE):
            found = self._score({name: _padded(side, rows) for name, side in examples.items()})
            log_probs, priors[rows] = (np.asarray(each)[: len(rows)] for each in found)
            columns = np.arange(log_probs.shape[1])
            inside = columns < lengths[rows, None]
            tokens[(starts[rows, None] + columns)[inside]] = log_probs[inside]
        return tokens, priors

    def sentence_scores(self, examples: Examples, length_term: bool = True) -> np.ndarray:
        forces_lengths = not all(each.output_layer.predict_end for each in self.backbones)
        if not length_term and forces_lengths and len(self.backbones) > 1:
            raise ValueError("An ensemble has no length term apart from its tokens' probabilities.")
        tokens, priors = self.log_probs(examples)
        return sum_by_sentence(tokens, examples["target_ids"].lengths + 1) + priors * length_term

    def next_log_probs(self, source: TokenIds, prefix: TokenIds) -> np.ndarray:
        """Every token's log-probability after one prefix."""
        ids = [_padded(side, np.array([0]), _COLUMNS_STEP)[:1] for side in (source, prefix)]
        log_probs, of_prefix = self._next(*ids, fixed_room(ids[1].shape[1]))
        if of_prefix < BARRED / 10:
            raise ValueError("The prefix is longer than any length that this model would choose.")
        return np.asarray(log_probs, np.float64)

    def alignment(self, examples: Examples) -> np.ndarray:
        batch = {name: side.padded(np.array([0])) for name, side in check_lengths(examples).items()}
        return np.asarray(self._align(batch))[0].astype(np.float32)

    def vectors(self, sources: TokenIds) -> np.ndarray:
        batches = list(by_length(sources.lengths + 1, TOKENS_TO_SCORE))
        if not batches:
            return np.asarray(self._vectors(np.zeros((1, 1), np.int32)))[:0]
        found = [np.asarray(self._vectors(_padded(sources, rows)))[: len(rows)] for rows in batches]
        return np.concatenate(found)[np.argsort(np.concatenate(batches))]

    def search(self, request: Request, options: SearchOptions) -> Iterator[tuple[Ints, Hypotheses]]:
        """Yield the row numbers of each batch, and its hypotheses."""
        for rows, source_ids, limits in _batches(request, options.beam_size):
            room = fixed_room(int(limits.max()))
            found = self._beam(source_ids, room, limits, options, _constraints(request, rows))
            yield rows, Hypotheses(*(np.array(field)[: len(rows)] for field in found))

    def sample(
        self, request: Request, options: SearchOptions, seeds: list[Any], draws: int
    ) -> Iterator[tuple[Ints, Hypotheses]]:
        """Like `search`. Each source draws from its own seed, whatever batch it is in."""
        check_count("num_samples", draws, most=MAX_DRAWS)
        for rows, source_ids, limits in _batches(request, draws):
            room, constraints = fixed_room(int(limits.max())), _constraints(request, rows)
            shape = (1 + (room or limits.max()), draws)  # time first, so more room changes no draw
            generators = (np.random.default_rng(seeds[row]) for row in _filled(rows))
            noise = np.stack([each.random(shape, np.float32).T for each in generators])
            tokens = len(rows) * draws * max(source_ids.shape[1], shape[0])
            count = min(math.ceil(tokens / _TOKENS_TO_DRAW), draws)
            parts = [
                self._sample(source_ids, room, uniforms, limits, options, constraints)
                for uniforms in np.array_split(noise, count, axis=1)
            ]
            fields = (np.concatenate(field, axis=1) for field in zip(*parts, strict=True))
            yield rows, Hypotheses(*(field[: len(rows)] for field in fields))
