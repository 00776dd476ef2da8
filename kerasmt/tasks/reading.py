"""Scoring a text in order: with the state carried over, or learning as it goes, or both."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from kerasmt.kernels.graphs import Graph
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.models.backbone import copy_without_dropout
from kerasmt.models.language_backbone import LanguageBackbone
from kerasmt.search.scoring import feature_log_probs
from kerasmt.tasks.inference import IDS
from kerasmt.tokens.token_ids import Ints, TokenIds

_STATIC_STRETCH = 512
_DYNAMIC_STRETCH = 32
# Chosen on the Penn Treebank's validation text.
_TYPICAL_GRADIENT = 0.001
_PULL = 0.01


def _stretches(text: TokenIds, size: int, running: bool) -> Iterator[tuple[Ints, Ints, bool]]:
    """Yield (previous ids, target ids, whether to start from a blank state), in order."""
    ids = text.stream()[None, :]
    previous = np.roll(ids, 1)
    ends = [ids.size] if running else np.cumsum(text.lengths + 1).tolist()
    for first, end in zip([0, *ends], ends, strict=False):
        for start in range(first, end, size):
            columns = slice(start, min(start + size, end))
            yield previous[:, columns], ids[:, columns], start == first


def _damped_descent(weights: list[tf.Variable], rate: float) -> Callable[[list[Tensor]], None]:
    """w += pull * (trained - w) - rate * g / (1 + rms(g) / typical)

    The gain lies in the weights of rare words, and a plain step large enough for those wrecks the
    weights that every word uses. The pull lets a subject fade once the text has left it.
    """
    trained = [tf.identity(weight) for weight in weights]
    mean_squares = [tf.Variable(tf.zeros_like(weight)) for weight in weights]
    steps = tf.Variable(0.0)

    @tf.function(jit_compile=True, autograph=False)
    def descend(gradients: list[Tensor]) -> None:
        steps.assign_add(1.0)
        for weight, start, mean, g in zip(weights, trained, mean_squares, gradients, strict=True):
            mean.assign_add((g * g - mean) / steps)
            damping = 1 + tf.sqrt(mean) / _TYPICAL_GRADIENT
            weight.assign_add(_PULL * (start - weight) - rate * g / damping)

    return descend


class Reader:
    """Reads one stretch of a text after another."""

    def __init__(self, backbone: LanguageBackbone) -> None:
        self._backbone = backbone
        # A graph for each rank of LoRA, which adds weights to read.
        self._read = functools.cache(
            lambda _: Graph(self._read_stretch, IDS, IDS, _state_spec(backbone))
        )

    def log_probs(self, text: TokenIds) -> np.ndarray:
        return _walk(
            self._backbone,
            self._read(self._backbone.lora_rank),
            _stretches(text, _STATIC_STRETCH, running=True),
        )

    def _read_stretch(self, previous: Tensor, targets: Tensor, state: Nested) -> Nested:
        features, state = self._backbone.read(previous, state)
        return feature_log_probs(self._backbone, features, targets), state


class DynamicReader:
    """Scores a stretch, then takes a gradient step on it. A copy does the learning."""

    def __init__(self, backbone: LanguageBackbone, rate: float) -> None:
        self.backbone = copy = copy_without_dropout(backbone)
        weights = [weight.value for weight in copy.trainable_weights]
        descend = _damped_descent(weights, rate)

        def read_and_learn(previous: Tensor, targets: Tensor, state: Nested) -> Nested:
            with tf.GradientTape() as tape:
                features, state = copy.read(previous, state, training=True)
                log_probs = feature_log_probs(copy, features, targets)
                loss = -tf.reduce_sum(log_probs) / _DYNAMIC_STRETCH
            descend([tf.convert_to_tensor(g) for g in tape.gradient(loss, weights)])
            return log_probs, state

        self._step = Graph(read_and_learn, IDS, IDS, _state_spec(copy))

    def log_probs(self, text: TokenIds, running: bool) -> np.ndarray:
        return _walk(self.backbone, self._step, _stretches(text, _DYNAMIC_STRETCH, running))


def _state_spec(backbone: LanguageBackbone) -> Nested:
    return tf.nest.map_structure(tf.TensorSpec.from_tensor, backbone.blank_state(1))


def _walk(
    backbone: LanguageBackbone, step: Any, stretches: Iterator[tuple[Ints, Ints, bool]]
) -> np.ndarray:
    scores, state = [np.zeros(0)], None
    blank = backbone.blank_state(1)
    for previous, targets, fresh in stretches:
        log_probs, state = step(previous, targets, blank if fresh else state)
        scores.append(log_probs.numpy()[0])
    return np.concatenate(scores)
