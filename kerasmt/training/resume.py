"""Checkpoints, and resuming from them."""

import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import filelock
import keras

from kerasmt._support import atomic
from kerasmt._support.trust import naming_damage
from kerasmt.training.checkpoint import Checkpoint
from kerasmt.training.identity import continued_identity, fits_sketch, identity_of, sketch_of
from kerasmt.training.optimizer import fixed_rate
from kerasmt.training.run import Run

CHECKPOINT_FILE = "state.npz"
LOCK_FILE = "lock"


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Refuse a folder that a living run holds. The system frees the lock of a killed one."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(str((folder / LOCK_FILE).resolve()), is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(
            f"Another run is using {folder}. Stop it, or choose another folder."
        ) from None
    try:
        atomic.remove_leftovers(folder)
        yield
    finally:
        lock.release()


class Resume(keras.callbacks.Callback):
    """Saves checkpoints, and resumes from the last when the same `fit` is called again.

        translator.fit(train, epochs=10, callbacks=[kerasmt.callbacks.Resume("run")])

    A checkpoint has the weights, the optimiser, the schedule, the place in the data, and the best
    score and patience of Keras's callbacks. It is saved after each epoch, at intervals, and on
    Ctrl-C or SIGTERM, which then raise `KeyboardInterrupt`. More `epochs` or `minutes` extend a
    run. Any other change is refused.

    Args:
        folder: Holds the checkpoint. With several workers, only the chief reads and writes it.
        every_minutes: The longest time between two saves.
    """

    def __init__(self, folder: str | os.PathLike[str], every_minutes: float = 4.0) -> None:
        super().__init__()
        self.folder, self.every_minutes = Path(folder), every_minutes
        self.done = False

    @property
    def diverged(self) -> bool:
        """Whether the last `fit` stopped because its loss was not finite."""
        return self._run.diverged

    @contextmanager
    def joining(self, model: keras.Model, run: Run, callbacks: Sequence[Any]) -> Iterator[None]:
        """Hold the folder for the length of a `fit`, and put the run where it had stopped."""
        self._run, self._callbacks = run, callbacks
        self._writes = model.trainer.devices.is_chief
        with ExitStack() as stack:
            if self._writes:
                stack.enter_context(sole_writer(self.folder))
            self._stored = self._read(model)
            if self._stored:
                with naming_damage(self.folder / CHECKPOINT_FILE, "does not fit this model"):
                    self._stored.restore_run(model, run)
            stopped_early = bool(self._stored and self._stored.header["stopped_early"])
            self.done = stopped_early or run.spent
            self._saved_at = run.seconds
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, self._on_signal))
            yield

    def on_train_begin(self, logs: Any = None) -> None:
        if self._stored:  # only now, since callbacks reset themselves when training begins
            self._stored.restore_callbacks(self._callbacks)
            self._stored = None

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        run = self._run
        if run.stop_agreed or run.seconds - self._saved_at >= 60 * self.every_minutes:
            self._save(stopped_early=False)
        if run.stop_agreed:
            raise KeyboardInterrupt

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._save(stopped_early=self.model.stop_training and not self._run.out_of_time)

    def _on_signal(self, number: int, frame: Any) -> None:
        if self._run.stop_wanted:  # asked twice: the user will not wait for the save
            raise KeyboardInterrupt
        self._run.stop_wanted = True

    def _read(self, model: keras.Model) -> Checkpoint | None:
        path = self.folder / CHECKPOINT_FILE
        run, devices = self._run, model.trainer.devices
        data = devices.from_chief(lambda: b"+" + path.read_bytes() if path.exists() else b"")
        if not data:
            self._identity, self._sketch = identity_of(model, run), sketch_of(run.feed)
            return None
        stored = Checkpoint.parse(data[1:], str(path))
        old = stored.header["identity"]
        self._identity = continued_identity(model, run, old)
        self._sketch = stored.header.get("sketch")
        if "learning_rate" in old and self._identity["learning_rate"] == stored.header["rate_now"]:
            self._identity["learning_rate"] = old["learning_rate"]  # a callback has moved it
        changed = [key for key in old if old[key] != self._identity.get(key)]
        if changed := changed or ["corpus"] * (not fits_sketch(run.feed, self._sketch)):
            raise ValueError(
                f"{self.folder} holds a run with other settings: {', '.join(changed)}. "
                "Use the same ones, or choose another folder."
            )
        return stored

    def _save(self, stopped_early: bool) -> None:
        self._saved_at = self._run.seconds
        if self._run.diverged or not self._writes:
            return
        header = {
            "identity": self._identity,
            "sketch": self._sketch,
            "stopped_early": stopped_early,
            "rate_now": fixed_rate(self.model.optimizer),
        }
        state = Checkpoint.capture(self.model, self._run, self._callbacks, **header)
        if not state.is_finite():  # the next step will report it
            return
        with atomic.replacing_file(self.folder / CHECKPOINT_FILE) as path, path.open("wb") as file:
            state.write(file)
