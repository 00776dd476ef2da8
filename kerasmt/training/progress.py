"""Showing a run as it goes, and remembering its figures."""

from typing import Any

import keras

from kerasmt.training.optimizer import applied_rate
from kerasmt.training.run import Run

SECONDS_BETWEEN_LINES = 60.0


def _figures(logs: dict[str, Any]) -> str:
    return " - ".join(
        f"{name}: {value:.4g}" for name, value in logs.items() if isinstance(value, float)
    )


class Progress(keras.callbacks.ProgbarLogger):
    """Keras's bar, for runs that end on their minutes. `verbose=2` adds a line a minute."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run, self._printed_at = run, 0.0

    def on_train_begin(self, logs: Any = None) -> None:
        super().on_train_begin(logs)
        if (devices := self.model.trainer.devices).gpu:
            print(f"Training on {devices.replicas} {devices.gpu}, in {self.model.training_dtype}.")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._printed_at = self._run.seconds
        self.target, self.epochs = self._run.expected_steps, self._run.epochs or 1
        super().on_epoch_begin(epoch, logs)
        if self._run.epochs is None:
            print(f"Epoch {epoch + 1}", flush=True)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        run = self._run
        self.target = self.progbar.target = run.expected_steps and max(
            run.expected_steps, batch + 1
        )
        super().on_train_batch_end(batch, logs)
        if self.verbose == 2 and run.seconds - self._printed_at >= SECONDS_BETWEEN_LINES:
            self._printed_at, left = run.seconds, run.seconds_left
            figures = _figures(logs | {"rate": applied_rate(self.model.optimizer)})
            ending = "" if left is None else f" - {left / 60:,.0f} min left"
            total = f"{self.target:,}" if self.target else "?"
            print(f"Step {batch + 1:,}/{total} - {figures}{ending}", flush=True)

    def on_validation(self, logs: dict[str, Any]) -> None:
        if self.verbose == 1:
            print()
        print(f"Step {self._run.position:,} - {_figures(logs)}", flush=True)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        was_cut_short = self.model.stop_training and self.target and 0 < self.seen < self.target
        if was_cut_short:
            self.progbar.update(self.seen, list(logs.items()), finalize=True)
        else:
            self.target = self.progbar.target = self.seen or self.target or 1
            super().on_epoch_end(epoch, logs)


class AppliedRate(keras.callbacks.Callback):
    """Keras's callbacks log the peak. This puts the last step's own rate in its place."""

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._rate = applied_rate(self.model.optimizer)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs["learning_rate"] = getattr(self, "_rate", logs.get("learning_rate"))


class Figures(keras.callbacks.Callback):
    """Each epoch's logs, kept by its weights, so that a card never gives another model's scores."""

    def __init__(self) -> None:
        super().__init__()
        self._logs: dict[float, dict[str, Any]] = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._logs[_checksum(self.model)] = dict(logs)

    def of(self, model: keras.Model) -> dict[str, Any]:
        return self._logs.get(_checksum(model), {})


def _checksum(model: keras.Model) -> float:
    return sum(float(weight.numpy().sum(dtype="float64")) for weight in model.weights)
