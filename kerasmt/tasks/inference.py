"""Running a backbone over many sentences: sorted by length, in batches, with one trace each."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from kerasmt._support.options import MAX_DRAWS, check_count
from kerasmt.kernels.graphs import Graph, Graphs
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
from kerasmt.search.options import HYPOTHESES_TO_SEARCH, TOKENS_TO_SCORE, TOKENS_TO_SEARCH
from kerasmt.tokens.batches import by_length, widths
from kerasmt.tokens.requests import Request
from kerasmt.tokens.sentence_sums import sum_by_sentence
from kerasmt.tokens.token_ids import Examples, Ints, TokenIds, check_lengths

IDS = tf.TensorSpec([None, None], tf.int32)

# Attention and a Transformer's cache grow with the draws times the sentence's length.
_TOKENS_TO_DRAW = 65_536
# oneDNN compiles and keeps code for each shape, which comes to hundreds of megabytes.
_COLUMNS_STEP = 8


def _constraints(request: Request, rows: Ints) -> list[Constraint]:
    found: list[Constraint] = []
    if request.prefixes is not None:
        found.append(Prefix(request.prefixes.padded(rows)))
    if request.no_repeat_ngram_size:
        exempt = None if request.prefixes is None else request.prefixes.lengths[rows]
        found.append(NoRepeatedNGrams(int(request.no_repeat_ngram_size), exempt))
    return found


def _batches(request: Request, hypotheses: int) -> Iterator[tuple[Ints, Ints]]:
    """Each batch's row numbers, and its sources in one of few widths."""
    most = max(HYPOTHESES_TO_SEARCH // hypotheses, 1)
    for rows in by_length(request.sources.lengths + 1, TOKENS_TO_SEARCH, most):
        ids = request.sources.padded(rows)
        yield rows, np.pad(ids, [(0, 0), (0, -ids.shape[1] % _COLUMNS_STEP)])


def _lora_ranks(backbones: Sequence[Backbone]) -> list[int | None]:
    return [backbone.lora_rank for backbone in backbones]


class Inference:
    """Token ids in, NumPy arrays out. The graphs read the weights as they are at each call."""

    def __init__(self, backbones: Sequence[Backbone], input_names: list[str]) -> None:
        """Several backbones are an ensemble. Alignments and vectors are the first one's."""
        inputs, first = dict.fromkeys(input_names, IDS), backbones[0]
        self.backbones, self._input_names, self._ranks = (
            backbones,
            input_names,
            _lora_ranks(backbones),
        )
        self._score = Graph(lambda batch: mean_log_probs(backbones, batch), inputs)
        self._align = Graph(lambda batch: first.alignments(batch), inputs)
        self._vectors = Graph(lambda ids: tf.cast(first.sentence_vectors(ids), "float32"), IDS)
        self._beam = Graphs(lambda ids, *rest: search_beams(mean_decoder(backbones, ids), *rest))
        self._sample = Graphs(lambda ids, *rest: draw_samples(mean_decoder(backbones, ids), *rest))

    def current(self) -> "Inference":
        """Itself, or a new one if LoRA has added weights that its graphs do not read."""
        is_stale = self._ranks != _lora_ranks(self.backbones)
        return Inference(self.backbones, self._input_names) if is_stale else self

    def log_probs(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        """Every target token's log-probability, end symbols included, and each target's prior."""
        lengths = examples["target_ids"].lengths + 1
        starts = np.cumsum(lengths) - lengths
        tokens, priors = np.zeros(lengths.sum()), np.zeros(len(lengths))
        for rows in by_length(widths(check_lengths(examples)), TOKENS_TO_SCORE):
            batch = {name: side.padded(rows) for name, side in examples.items()}
            log_probs, priors[rows] = (result.numpy() for result in self._score(batch))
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

    def alignment(self, examples: Examples) -> np.ndarray:
        batch = {name: side.padded(np.array([0])) for name, side in check_lengths(examples).items()}
        return self._align(batch).numpy()[0].astype(np.float32)

    def vectors(self, sources: TokenIds) -> np.ndarray:
        batches = list(by_length(sources.lengths + 1, TOKENS_TO_SCORE))
        if not batches:
            return self._vectors(np.zeros((1, 1), np.int32)).numpy()[:0]
        vectors = np.concatenate([self._vectors(sources.padded(rows)) for rows in batches])
        return vectors[np.argsort(np.concatenate(batches))]

    def search(self, request: Request, options: SearchOptions) -> Iterator[tuple[Ints, Hypotheses]]:
        """Yield the row numbers of each batch, and its hypotheses."""
        for rows, source_ids in _batches(request, options.beam_size):
            found = self._beam(
                source_ids, request.limits[rows], options, _constraints(request, rows)
            )
            yield rows, Hypotheses(*(field.numpy() for field in found))

    def sample(
        self, request: Request, options: SearchOptions, seeds: list[Any], draws: int
    ) -> Iterator[tuple[Ints, Hypotheses]]:
        """Like `search`. Each source draws from its own seed, whatever batch it is in."""
        check_count("num_samples", draws, most=MAX_DRAWS)
        for rows, source_ids in _batches(request, draws):
            limits, constraints = request.limits[rows], _constraints(request, rows)
            shape = (limits.max() + 1, draws)  # time first, so more room changes no draw
            noise = [np.random.default_rng(seeds[row]).random(shape, np.float32).T for row in rows]
            tokens = len(rows) * draws * max(source_ids.shape[1], shape[0])
            count = min(math.ceil(tokens / _TOKENS_TO_DRAW), draws)
            parts = [
                self._sample(source_ids, uniforms, limits, options, constraints)
                for uniforms in np.array_split(np.stack(noise), count, axis=1)
            ]
            fields = [np.concatenate(field, axis=1) for field in zip(*parts, strict=True)]
            yield rows, Hypotheses(*fields)


class Infers:
    """For a class that keeps an `Inference`."""

    _last_inference: Inference

    @property
    def _inference(self) -> Inference:
        self._last_inference = self._last_inference.current()
        return self._last_inference
