"""Stopping a run whose loss is no longer a number, with the last good weights put back."""

import math
import warnings
from typing import Any

import keras
import numpy as np
from keras import ops

from kerasmt.kernels.tensors import Tensor
from kerasmt.training.run import Run

_STEPS_BETWEEN_COPIES = 200


class DivergenceGuard(keras.callbacks.Callback):
    """A copy of the weights counts as good once a step has had a finite loss with them."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self._good: list[Tensor] | None = None
        self._untried: list[Tensor] | None = None

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if batch % _STEPS_BETWEEN_COPIES == 0 or self._good is None:
            # This copies nothing, since an update writes new values in another place.
            self._untried = [ops.stop_gradient(weight.value) for weight in self.model.weights]

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        finite = math.isfinite(logs.get("loss", 0.0))
        if self._untried is not None and (finite or self._good is None):
            self._good, self._untried = self._untried, None
        if not finite:
            self._recover()

    def check_weights(self) -> None:
        weights = self.model.weights
        if self._good and not all(math.isfinite(ops.sum(each.value)) for each in weights):
            self._recover()

    def _recover(self) -> None:
        self.model.set_weights(self._good)
        for variable in self.model.optimizer.variables:
            if not np.isfinite(variable.numpy()).all():
                variable.assign(np.zeros(variable.shape, variable.dtype))
        self._run.diverged = self.model.stop_training = True
        warnings.warn(
            f"The loss became NaN or infinite by step {self._run.step:,}, so training stopped and "
            "the last good weights were put back. Try a lower learning rate.",
            RuntimeWarning,
            stacklevel=1,
        )
