"""Scoring a text in order: with the state carried over, or learning as it goes, or both."""

from collections.abc import Callable, Iterator

import keras
import numpy as np
from keras import ops

from kerasmt.kernels.backend import Compiled, fused, gradients
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.models.backbone import copy_without_dropout
from kerasmt.models.language_backbone import LanguageBackbone
from kerasmt.search.scoring import feature_log_probs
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


def _damped_descent(
    weights: list[keras.Variable], rate: float
) -> tuple[Callable[[list[Tensor]], None], list[keras.Variable]]:
    """w += pull * (trained - w) - rate * g / (1 + rms(g) / typical), and its variables.

    The gain lies in the weights of rare words, and a plain step large enough for those wrecks the
    weights that every word uses. The pull lets a subject fade once the text has left it.
    """
    trained = [keras.Variable(weight.numpy()) for weight in weights]
    mean_squares = [keras.Variable(ops.zeros(weight.shape)) for weight in weights]
    steps = keras.Variable(0.0)

    def descend(gradients: list[Tensor]) -> None:
        steps.assign_add(1.0)
        for weight, start, mean, g in zip(weights, trained, mean_squares, gradients, strict=True):
            mean.assign_add((g * g - mean.value) / steps.value)
            damping = 1 + ops.sqrt(mean) / _TYPICAL_GRADIENT
            weight.assign_add(_PULL * (start - weight) - rate * g / damping)

    return fused(descend), [*trained, *mean_squares, steps]


def _read(
    backbone: LanguageBackbone, training: bool, previous: Tensor, targets: Tensor, state: Nested
) -> tuple[Tensor, Nested]:
    blank = backbone.blank_state(1)  # a graph's inputs have no sizes
    state = keras.tree.map_structure(lambda a, b: ops.reshape(a, b.shape), state, blank)
    features, state = backbone.read(previous, state, training=training)
    return feature_log_probs(backbone, features, targets), state


class Reader:
    """Reads one stretch of a text after another."""

    def __init__(self, backbone: LanguageBackbone) -> None:
        self._backbone = backbone
        self._step = Compiled(lambda *inputs: _read(backbone, False, *inputs), [backbone])

    def log_probs(self, text: TokenIds) -> np.ndarray:
        return _walk(self._backbone, self._step, _stretches(text, _STATIC_STRETCH, running=True))


class DynamicReader:
    """Scores a stretch, then takes a gradient step on it. A copy does the learning."""

    def __init__(self, backbone: LanguageBackbone, rate: float) -> None:
        self.backbone = copy = copy_without_dropout(backbone)
        descend, variables = _damped_descent(copy.trainable_weights, rate)

        def read_and_learn(previous: Tensor, targets: Tensor, state: Nested) -> Nested:
            def loss_of() -> tuple[Tensor, Nested]:
                log_probs, new_state = _read(copy, True, previous, targets, state)
                return -ops.sum(log_probs) / _DYNAMIC_STRETCH, (log_probs, new_state)

            found, result = gradients(loss_of, copy.trainable_weights, copy.non_trainable_variables)
            descend(found)
            return result

        self._step = Compiled(read_and_learn, [copy], variables)

    def log_probs(self, text: TokenIds, running: bool) -> np.ndarray:
        return _walk(self.backbone, self._step, _stretches(text, _DYNAMIC_STRETCH, running))


def _walk(
    backbone: LanguageBackbone, step: Compiled, stretches: Iterator[tuple[Ints, Ints, bool]]
) -> np.ndarray:
    scores, state = [np.zeros(0)], None
    blank = backbone.blank_state(1)
    for previous, targets, fresh in stretches:
        log_probs, state = step(previous, targets, blank if fresh else state)
        scores.append(np.asarray(log_probs)[0])
    return np.concatenate(scores)
