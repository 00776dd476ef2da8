"""Where one call of `fit` or `evaluate` stands: in the data, in time, and in its running sums."""

import math
import time
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasmt.kernels.tensors import Nested

# (iterator, carried state, progress, signals) -> (sums, the signals' mean over replicas, state)
GraphStep = Callable[[Any, Nested, Any, Any], tuple[Any, Any, Nested]]


class Pass:
    """One pass over some batches."""

    def __init__(self, blank_state: Nested = ()) -> None:
        self._blank_state = blank_state
        self.restart()

    def restart(self) -> None:
        self.sums = np.zeros(3)  # of the loss, of -log P, and of tokens
        self.state = self._blank_state

    def advance(self, step: GraphStep, iterator: Any) -> None:
        self._take(step, iterator, 0.0, [0.0, 0.0])

    def _take(self, step: GraphStep, iterator: Any, progress: float, signals: list[float]) -> Any:
        arguments = np.float32(progress), np.array(signals, np.float32)
        sums, agreed, self.state = step(iterator, self.state, *map(tf.constant, arguments))
        self.sums += sums.numpy()
        return agreed.numpy()

    def logs(self) -> dict[str, float]:
        loss, surprise = self.sums[:2] / max(self.sums[2], 1)
        return {"loss": float(loss), "perplexity": math.exp(min(surprise, 700))}


class Run(Pass, keras.callbacks.Callback):
    """The passes of one `fit`. It ends with its epochs or its minutes, whichever comes first.

    Attributes:
        identity: What must be the same for a stored run to be this one.
        epoch: The epoch that is under way.
        position: The steps of that epoch that are done.
        seconds: The training time so far. All workers hold the same figure.
        stop_wanted: Set it to ask every worker to pause.
        stop_agreed: Some worker has asked.
        diverged: The loss stopped being finite.
    """

    def __init__(
        self,
        batches: Any,
        steps_per_epoch: int,
        epochs: int | None,
        minutes: float | None,
        blank_state: Nested,
        identity: Callable[[], dict[str, Any]],
    ) -> None:
        Pass.__init__(self, blank_state)
        keras.callbacks.Callback.__init__(self)
        self.batches, self.steps_per_epoch, self.identity = batches, steps_per_epoch, identity
        self._total_steps = epochs * steps_per_epoch if epochs else math.inf
        self._budget = 60 * minutes if minutes else math.inf
        self.epoch = self.position = 0
        self.seconds = 0.0
        self.stop_wanted = self.stop_agreed = self.diverged = False
        self.first_step = 0
        self._origin: float | None = None
        self._asked = 0

    @property
    def step(self) -> int:
        return self.epoch * self.steps_per_epoch + self.position

    @property
    def out_of_time(self) -> bool:
        return self.seconds >= self._budget

    def advance(self, step: GraphStep, iterator: Any) -> None:
        self._asked += 1
        if self._asked <= self.position:  # Keras begins a resumed epoch at its first step
            return
        if self.step % self.batches.steps_per_epoch == 0:
            self.state = self._blank_state
        progress = max((self.step + 0.5) / self._total_steps, self.seconds / self._budget)
        now = self.seconds if self._origin is None else time.monotonic() - self._origin
        # Clocks and signals differ between workers, so each step also averages them.
        seconds, stop = self._take(step, iterator, progress, [now, self.stop_wanted])
        if self._origin is None:  # tracing the first step is not training time
            self._origin = time.monotonic() - self.seconds
        self.seconds, self.stop_agreed = float(seconds), bool(stop)
        self.position += 1
        if self.out_of_time:
            self.model.stop_training = True

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        if epoch != self.epoch:
            self.epoch, self.position = epoch, 0
        if self.position == 0:
            self.sums = np.zeros(3)
        if self._origin is None:
            self.first_step = self.step
        self._asked = 0

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epoch, self.position = epoch + 1, 0
