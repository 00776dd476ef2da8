"""P(m | k): how long the translation of a sentence of `k` tokens is."""

import math
from typing import Any

import keras
import numpy as np
from keras import ops

from kerasmt._support.options import MAX_TOKENS, check_choice
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import BuiltLayer

_LOG_FACTORIALS = np.array([math.lgamma(m + 1) for m in range(MAX_TOKENS + 1)], "float32")


class LengthModel(BuiltLayer):
    """A distribution over m = 0, 1, ... that is centred on `slope * k + offset`.

    `"poisson"` has that mean. `"logistic"` is a rounded logistic distribution of scale
    `spread * sqrt(centre)`, which can be as narrow as real length ratios are.
    """

    def __init__(self, family: str = "poisson", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_choice("length_model", family, ("poisson", "logistic"))
        self.family = family
        self.log_slope = self._logarithm("log_slope", 1.0)
        self.log_offset = self._logarithm("log_offset", 1.0)
        if family == "logistic":
            self.log_spread = self._logarithm("log_spread", 0.4)

    def _logarithm(self, name: str, value: float) -> keras.Variable:
        initializer = keras.initializers.Constant(math.log(value))
        return self.add_weight(name=name, shape=(), initializer=initializer, autocast=False)

    def call(self, source_lengths: Tensor, target_lengths: Tensor) -> Tensor:
        """log P(m | k) in float32. The two arguments broadcast."""
        k, m = ops.cast(source_lengths, "float32"), ops.cast(target_lengths, "float32")
        centre = ops.exp(self.log_slope) * k + ops.exp(self.log_offset)
        if self.family == "poisson":
            return m * ops.log(centre) - centre - ops.take(_LOG_FACTORIALS, target_lengths)
        scale = ops.exp(self.log_spread) * ops.sqrt(centre)
        below_top = ops.log_sigmoid((m + 0.5 - centre) / scale)
        # sigmoid(a) - sigmoid(b) = sigmoid(a) sigmoid(-b) (1 - exp(b - a)), without cancellation
        above_bottom = ops.log_sigmoid((centre - m + 0.5) / scale) + ops.log(-ops.expm1(-1 / scale))
        return below_top + ops.where(m > 0, above_bottom, 0.0)
