"""Optimisers whose rate follows the progress of a run."""

from typing import Any

import keras
from keras import ops

from kerasmt._support.internals import SkipsGradientSum
from kerasmt._support.options import check_fraction, check_positive
from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor


@register
class ScheduledAdam(SkipsGradientSum, keras.optimizers.Adam):
    """Adam with clipping and weight decay, whose rate follows the progress of a run.

    The rate rises linearly to `learning_rate` over the first `warmup` of the run, and falls
    linearly to zero at its end. `fit` sets `progress` from steps or from time, so a
    callback that changes `learning_rate` moves the peak. A `LearningRateScheduler` takes the
    schedule's place.

    Args:
        learning_rate: The peak.
        warmup: The share of the run that the rise takes.
        matrix_decay: Decoupled weight decay, for all but biases and other vectors.
        cooldown: Hold the peak, and fall over only this last share of the run. Such a run loses
            little by being extended later.
    """

    def __init__(
        self,
        learning_rate: float = 0.003,
        warmup: float = 0.05,
        matrix_decay: float = 0.05,
        cooldown: float | None = None,
        **kwargs: Any,
    ) -> None:
        defaults = {"beta_2": 0.98, "epsilon": 1e-8, "global_clipnorm": 1.0}
        super().__init__(learning_rate, **defaults | kwargs)
        if cooldown is not None:
            check_positive("cooldown", cooldown)
            check_fraction("cooldown", cooldown)
        self.warmup, self.matrix_decay, self.cooldown = warmup, matrix_decay, cooldown
        self.progress = self.add_variable(
            (),
            keras.initializers.Constant(warmup),
            "float32",
            "only_first_replica",
            name="progress",
        )

    def rate_factor(self) -> Tensor:
        rise = ops.divide(self.progress, max(self.warmup, 1e-9))
        fall = ops.subtract(1.0, self.progress) / (self.cooldown or 1 - self.warmup)
        return ops.clip(ops.minimum(rise, fall), 0.0, 1.0)

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        rate = ops.multiply(learning_rate, self.rate_factor())
        if self.matrix_decay and len(variable.shape) > 1:
            self.assign_sub(variable, variable * (rate * self.matrix_decay))
        self._descend(gradient, variable, rate)

    def _descend(self, gradient: Tensor, variable: Tensor, rate: Tensor) -> None:
        super().update_step(gradient, variable, rate)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "warmup": self.warmup,
            "matrix_decay": self.matrix_decay,
            "cooldown": self.cooldown,
        }


def innermost(optimizer: keras.Optimizer) -> keras.Optimizer:
    """The optimiser inside a loss-scaling one."""
    return getattr(optimizer, "inner_optimizer", optimizer)


def set_progress(optimizer: keras.Optimizer, progress: Tensor) -> None:
    """Before a step, tell an optimiser that has a schedule how much of the run is done."""
    if isinstance(inner := innermost(optimizer), ScheduledAdam):
        inner.has_summed_gradients = False
        inner.progress.assign(progress)


def fixed_rate(optimizer: keras.Optimizer) -> float | None:
    """The learning rate, unless it is a schedule."""
    rate = innermost(optimizer).get_config()["learning_rate"]
    return rate if isinstance(rate, float) else None


def applied_rate(optimizer: keras.Optimizer) -> float:
    """The rate of the last step."""
    inner = innermost(optimizer)
    factor = inner.rate_factor() if isinstance(inner, ScheduledAdam) else 1.0
    return float(ops.multiply(inner.learning_rate, factor))
