"""Running a backbone over many sentences: sorted by length, in batches, with one trace each."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from kerasmt.kernels.graphs import Graph
from kerasmt.models.backbone import Backbone
from kerasmt.options import MAX_DRAWS, MAX_TOKENS, check_count, check_positive
from kerasmt.search import Hypotheses, beam_search, sample, target_log_probs
from kerasmt.text.batches import by_length, widths
from kerasmt.token_ids import Examples, Ints, TokenIds

IDS = tf.TensorSpec([None, None], tf.int32)
_LIMITS = tf.TensorSpec([None], tf.int32)
_UNIFORMS = tf.TensorSpec([None, None, None], tf.float32)
_COUNT = tf.TensorSpec([], tf.int32)
_NUMBER = tf.TensorSpec([], tf.float32)

_TOKENS_TO_SCORE = 2048
_TOKENS_TO_SEARCH = 4096
_HYPOTHESES_TO_SEARCH = 640
# oneDNN compiles and keeps code for each shape, which comes to hundreds of megabytes.
_COLUMNS_STEP = 8


def check_lengths(examples: Examples) -> Examples:
    for side, ids in examples.items():
        if (too_long := np.flatnonzero(ids.lengths > MAX_TOKENS)).size:
            kind = side.removesuffix("_ids") if len(examples) > 1 else "sentence"
            raise ValueError(
                f"{kind.capitalize()} {too_long[0] + 1:,} has {ids.lengths[too_long[0]]:,} tokens, "
                f"and the limit is {MAX_TOKENS:,}. Split it into sentences."
            )
    return examples


class Inference:
    """Token ids in, NumPy arrays out. The graphs read the weights as they are at each call."""

    def __init__(self, backbone: Backbone, input_names: list[str]) -> None:
        inputs = dict.fromkeys(input_names, IDS)
        self._score = Graph(lambda batch: target_log_probs(backbone, batch), inputs)
        self._align = Graph(lambda batch: backbone.alignments(batch), inputs)
        self._vectors = Graph(lambda ids: tf.cast(backbone.sentence_vectors(ids), "float32"), IDS)
        self._beam = Graph(lambda *a: beam_search(backbone, *a), IDS, _COUNT, _LIMITS, _NUMBER)
        drawing = (IDS, _UNIFORMS, _LIMITS, _NUMBER)
        self._sample = Graph(lambda *a: sample(backbone, *a), *drawing)
        self._sample_top = Graph(lambda *a: sample(backbone, *a), *drawing, _COUNT)
        self._vocabulary_size = backbone.output_layer.vocabulary_size

    def log_probs(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        """Every target token's log-probability, end symbols included, and each target's prior."""
        lengths = examples["target_ids"].lengths + 1
        starts = np.cumsum(lengths) - lengths
        tokens, priors = np.zeros(lengths.sum()), np.zeros(len(lengths))
        for rows in by_length(widths(check_lengths(examples)), _TOKENS_TO_SCORE):
            batch = {name: side.padded(rows) for name, side in examples.items()}
            log_probs, priors[rows] = (result.numpy() for result in self._score(batch))
            columns = np.arange(log_probs.shape[1])
            inside = columns < lengths[rows, None]
            tokens[(starts[rows, None] + columns)[inside]] = log_probs[inside]
        return tokens, priors

    def alignment(self, examples: Examples) -> np.ndarray:
        batch = {name: side.padded(np.array([0])) for name, side in check_lengths(examples).items()}
        return self._align(batch).numpy()[0].astype(np.float32)

    def vectors(self, sources: TokenIds) -> np.ndarray:
        batches = list(by_length(sources.lengths + 1, _TOKENS_TO_SCORE))
        if not batches:
            return self._vectors(np.zeros((1, 1), np.int32)).numpy()[:0]
        vectors = np.concatenate([self._vectors(sources.padded(rows)) for rows in batches])
        return vectors[np.argsort(np.concatenate(batches))]

    def search(
        self, sources: TokenIds, limits: Ints, beam_size: int, length_penalty: float
    ) -> Iterator[tuple[Ints, Hypotheses]]:
        """Yield the row numbers of each batch, and its hypotheses."""
        for rows, source_ids in self._search_batches(sources, beam_size):
            found = self._beam(source_ids, beam_size, limits[rows], float(length_penalty))
            yield rows, Hypotheses(*(field.numpy() for field in found))

    def sample(
        self,
        sources: TokenIds,
        limits: Ints,
        seeds: list[Any],
        draws: int,
        temperature: float,
        top_k: int | None,
    ) -> Iterator[tuple[Ints, Hypotheses]]:
        """Like `search`. Each source draws from its own seed, whatever batch it is in."""
        check_count("num_samples", draws, most=MAX_DRAWS)
        check_positive("temperature", temperature)
        if top_k is not None:
            check_count("top_k", top_k)
        for rows, source_ids in self._search_batches(sources, draws):
            shape = (limits[rows].max() + 1, draws)  # time first, so more room changes no draw
            noise = [np.random.default_rng(seeds[row]).random(shape, np.float32).T for row in rows]
            arguments = (source_ids, np.stack(noise), limits[rows], float(temperature))
            if top_k is None:
                found = self._sample(*arguments)
            else:
                found = self._sample_top(*arguments, min(top_k, self._vocabulary_size))
            yield rows, Hypotheses(*(field.numpy() for field in found))

    @staticmethod
    def _search_batches(sources: TokenIds, hypotheses: int) -> Iterator[tuple[Ints, Ints]]:
        """Each batch's row numbers, and its sources in one of few widths."""
        most = max(_HYPOTHESES_TO_SEARCH // hypotheses, 1)
        for rows in by_length(sources.lengths + 1, _TOKENS_TO_SEARCH, most):
            ids = sources.padded(rows)
            yield rows, np.pad(ids, [(0, 0), (0, -ids.shape[1] % _COLUMNS_STEP)])
