"""A run's log: a line of JSON each minute and at each validation."""

import importlib.util
import json
import os
from pathlib import Path
from typing import Any

import keras

from kerasmt.training import progress
from kerasmt.training.optimizer import applied_rate


def has_tensorboard() -> bool:
    return importlib.util.find_spec("tensorboard") is not None


class RunLog(keras.callbacks.Callback):
    """Adds to `log.jsonl` each minute and at each validation. `plots.learning_curves` reads it.

    If TensorBoard is installed, its files are written too, under `tensorboard`.

    Args:
        folder: Gets the log. A run that is resumed adds to it.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        super().__init__()
        self.folder = Path(folder)

    def on_train_begin(self, logs: Any = None) -> None:
        self._run, self._writes = self.model.trainer.run, self.model.trainer.devices.is_chief
        self._written_at, self._board = self._run.seconds, None
        if self._writes:
            self.folder.mkdir(parents=True, exist_ok=True)
            if has_tensorboard():
                from tensorboard.summary import Writer

                self._board = Writer(str(self.folder / "tensorboard"))

    def on_train_end(self, logs: Any = None) -> None:
        if self._board:
            self._board.close()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self._run.seconds - self._written_at >= progress.SECONDS_BETWEEN_LINES:
            self.on_validation(logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.on_validation(logs)

    def on_validation(self, logs: dict[str, Any]) -> None:
        run, self._written_at = self._run, self._run.seconds
        if not self._writes:
            return
        figures = {name: value for name, value in logs.items() if isinstance(value, float)}
        figures["learning_rate"] = applied_rate(self.model.optimizer)
        place = {"step": run.step, "epoch": run.epochs_done, "seconds": round(run.seconds, 1)}
        path = self.folder / "log.jsonl"
        try:
            with path.open("a", encoding="utf-8") as file:
                print(json.dumps(place | figures), file=file)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        if self._board:
            for name, value in figures.items():
                self._board.add_scalar(name, value, run.step)
            self._board.flush()
