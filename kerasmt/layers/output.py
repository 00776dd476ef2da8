"""From a backbone's features to probabilities. The softmax is always in float32."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from kerasmt.kernels.tensors import ON_TENSORFLOW, Tensor
from kerasmt.layers.base import BuiltLayer, dense
from kerasmt.layers.embedding import TokenEmbedding
from kerasmt.layers.sequences import END

if ON_TENSORFLOW:
    from kerasmt.kernels import fused_loss

BARRED = -1e9  # a logit that leaves no probability and, unlike -inf, no NaN in a gradient


def cross_entropy(
    log_probs: Tensor, outcomes: Tensor, smoothing: float, skipped: int
) -> tuple[Tensor, Tensor]:
    """Each outcome's log-probability and its loss. Smoothing leaves the first `skipped` out."""
    chosen = ops.take_along_axis(log_probs, outcomes[:, None], axis=1)[:, 0]
    if not smoothing:
        return chosen, -chosen
    return chosen, -(1 - smoothing) * chosen - smoothing * ops.mean(log_probs[:, skipped:], 1)


class Softmax(NamedTuple):
    """softmax(features @ kernel.T + bias), perhaps with the first outcome barred."""

    kernel: Tensor
    bias: Tensor
    bar_first: bool = False

    def logits(self, features: Tensor) -> Tensor:
        products = ops.matmul(features, ops.transpose(self.kernel))
        return ops.add(ops.cast(products, "float32"), self._full_bias())

    def losses(
        self, features: Tensor, outcomes: Tensor, smoothing: float, training: bool
    ) -> tuple[Tensor, Tensor]:
        """Each outcome's log-probability, and its cross-entropy with label smoothing."""
        skipped = int(self.bar_first)
        if training and ON_TENSORFLOW:
            weights = (self.kernel, self._full_bias())
            return fused_loss.cross_entropy(features, *weights, outcomes, smoothing, skipped)
        return cross_entropy(ops.log_softmax(self.logits(features)), outcomes, smoothing, skipped)

    def _full_bias(self) -> Tensor:
        if not self.bar_first:
            return ops.convert_to_tensor(self.bias)
        return ops.add(self.bias, BARRED * np.eye(1, self.bias.shape[0], dtype="float32")[0])


class SoftmaxOutput(BuiltLayer):
    """P(w) = softmax(O features + b) over the whole vocabulary.

        output = SoftmaxOutput(vocabulary_size=100, feature_dim=8)
        log_probs = output(keras.ops.ones((3, 8)))  # (3, 100)

    Args:
        vocabulary_size: The number of token ids.
        feature_dim: The size of a feature vector.
        tied_to: An embedding whose table serves as `O`. If its width is not `feature_dim`, the
            features are projected to it.
        predict_end: False for a backbone that forces lengths. The end symbol then has no
            probability among the words, and costs nothing as a target.
    """

    def __init__(
        self,
        vocabulary_size: int,
        feature_dim: int,
        tied_to: TokenEmbedding | None = None,
        predict_end: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size, self.predict_end = vocabulary_size, predict_end
        self.tied_to = tied_to
        self.width = tied_to.embedding_dim if tied_to else feature_dim
        differs = self.width != feature_dim
        self.projection = dense(feature_dim, self.width, use_bias=False) if differs else None
        if tied_to is None:
            self.kernel = self._new_kernel("kernel", vocabulary_size)
        self.bias = self._new_bias("bias", vocabulary_size)

    def call(self, features: Tensor) -> Tensor:
        """Log-probabilities of every token id."""
        return ops.log_softmax(self.logits(features))

    def logits(self, features: Tensor) -> Tensor:
        """O features + b"""
        return self._words().logits(self._project(features))

    def logits_for_loop(self) -> Callable[[Tensor], Tensor]:
        """`logits`, with `O` transposed once. A product of few rows then takes half the time."""
        words = self._words()
        columns, bias = ops.transpose(words.kernel), words._full_bias()
        return lambda rows: ops.cast(ops.matmul(self._project(rows), columns), "float32") + bias

    def target_losses(
        self, features: Tensor, target_ids: Tensor, smoothing: float = 0.0, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        """For rows of features, each target's log-probability and its smoothed cross-entropy."""
        features = self._project(features)
        if self.predict_end:
            return self._word_losses(features, target_ids, smoothing, training)
        is_word = ops.not_equal(target_ids, END)
        terms = self._word_losses(features, ops.maximum(target_ids, END + 1), smoothing, training)
        return ops.where(is_word, terms[0], 0.0), ops.where(is_word, terms[1], 0.0)

    def _word_losses(
        self, features: Tensor, target_ids: Tensor, smoothing: float, training: bool
    ) -> tuple[Tensor, Tensor]:
        return self._words().losses(features, target_ids, smoothing, training)

    def _words(self) -> Softmax:
        kernel = self.tied_to.table if self.tied_to else self.kernel
        return Softmax(self.cast(kernel), self.bias, bar_first=not self.predict_end)

    def _project(self, features: Tensor) -> Tensor:
        return self.projection(features) if self.projection else self.cast(features)

    def _new_kernel(self, name: str, rows: int) -> keras.Variable:
        initializer = keras.initializers.RandomNormal(stddev=0.5 * self.width**-0.5)
        kernel = self.add_weight(name=name, shape=(rows, self.width), initializer=initializer)
        kernel.has_token_rows = True  # Muon leaves such a matrix to Adam
        return kernel

    def _new_bias(self, name: str, rows: int) -> keras.Variable:
        return self.add_weight(name=name, shape=(rows,), initializer="zeros", autocast=False)
