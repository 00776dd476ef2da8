"""Where one call of `fit` or `evaluate` stands: in the data, in time, and in its running sums."""

import itertools
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from kerasmt._support.options import check_count, check_positive
from kerasmt.kernels.tensors import Nested
from kerasmt.tokens.batches import Batch
from kerasmt.training.backend import Step
from kerasmt.training.feeds import CorpusFeed, Feed
from kerasmt.training.inputs import Data
from kerasmt.training.recipe import Recipe, suitable_epochs

_STEPS_TO_PREVIEW = 1000
# An epoch of unknown length warms up over this many steps, and then holds its rate.
_BLIND_WARMUP_STEPS = 50
_BLIND_PROGRESS = 0.05


def settled_epochs(
    epochs: Any, minutes: float | None, steps_per_epoch: int | None, data: Data, recipe: Recipe
) -> int | None:
    """Check what ends a run, and return its epochs. None leaves it to the minutes."""
    if minutes is not None:
        check_positive("minutes", minutes)
    if steps_per_epoch is not None:
        check_count("steps_per_epoch", steps_per_epoch)
    if epochs not in (None, "auto"):
        check_count("epochs", epochs, least=0)
        return epochs
    if data.is_corpus and (minutes or epochs):
        examples = max(len(data.source), 1)
        return suitable_epochs(examples, bool(minutes), recipe.is_fine_tuning, recipe.is_transfer)
    if epochs and not minutes:
        raise ValueError('epochs="auto" needs a corpus. Give a number for a pipeline.')
    return None if minutes else 1


class Pass:
    """One pass over some batches."""

    def __init__(self, blank_state: Nested = ()) -> None:
        self._blank_state = self.state = blank_state
        self.sums = np.zeros(3)  # of the loss, of -log P, and of tokens
        self._own_logs: dict[str, float] = {}

    def advance(self, step: Step, batch: Batch) -> None:
        self._take(step, batch, 0.0, [0.0, 0.0])

    def _take(self, step: Step, batch: Batch, progress: float, signals: list[float]) -> Any:
        outcome, agreed = step(batch, self.state, progress, np.array(signals, np.float32))
        self.sums, self.state = self.sums + np.asarray(outcome.sums), outcome.state
        self._own_logs = {name: np.asarray(value).tolist() for name, value in outcome.logs.items()}
        return np.asarray(agreed)

    def logs(self) -> dict[str, float]:
        """The means so far, and whatever a subclass's own step last returned."""
        if self._own_logs and not self.sums[2]:
            return dict(self._own_logs)
        loss, surprise = self.sums[:2] / max(self.sums[2], 1)
        return {"loss": float(loss), "perplexity": math.exp(min(surprise, 700))} | self._own_logs


class Run(Pass):
    """The passes of one `fit`. It ends with its epochs or its minutes, whichever comes first.

    Attributes:
        steps_per_epoch: None if an epoch is one pass of a pipeline.
        epoch: The epoch that is under way.
        position: The steps of that epoch that are done.
        step: The steps of the run that are done.
        offset: The steps of earlier runs, after which this one's batches of a corpus come.
        seconds: The training time so far. All workers hold the same figure.
        held_progress: What the optimiser is told, if a callback sets the rate in its place.
        stop_wanted: Set it to ask every worker to pause.
        stop_agreed: Some worker has asked.
        diverged: The loss stopped being finite.
    """

    def __init__(
        self,
        feed: Feed,
        steps_per_epoch: int | None,
        epochs: int | None,
        minutes: float | None,
        blank_state: Nested,
        initial_epoch: int = 0,
    ) -> None:
        super().__init__(blank_state)
        self.feed, self.epochs, self.given_steps = feed, epochs, steps_per_epoch
        self.steps_per_epoch = steps_per_epoch or feed.steps_per_pass
        self._budget = 60 * minutes if minutes else math.inf
        self.begin_at(initial_epoch)
        self.offset, self.seconds = 0, 0.0
        self.held_progress: float | None = None
        self.stop_wanted = self.stop_agreed = self.diverged = False
        self._origin: float | None = None
        self._ended_at: float | None = None
        self._stream: Iterator[Batch] | None = None

    @property
    def expected_steps(self) -> int | None:
        return self.steps_per_epoch or self.feed.steps_per_pass

    @property
    def out_of_time(self) -> bool:
        return self.seconds >= self._budget

    @property
    def spent(self) -> bool:
        """Whether its epochs or its minutes have run out, with no epoch left to close."""
        out_of_epochs = self.epochs is not None and self.epoch >= self.epochs
        return out_of_epochs or (self.out_of_time and self.position == 0)

    @property
    def progress(self) -> float:
        """The share of the run that is done, in the middle of the coming step."""
        by_steps = 0.0
        if self.epochs and self.expected_steps:
            within = min(self.position, self.expected_steps - 1) + 0.5
            by_steps = (self.epoch + within / self.expected_steps) / self.epochs
        elif self.epochs:
            warmth = min((self.position + 0.5) / _BLIND_WARMUP_STEPS, 1)
            by_steps = warmth * min(_BLIND_PROGRESS, 1 / self.epochs)
        return max(by_steps, self.seconds / self._budget)

    @property
    def seconds_left(self) -> float | None:
        if self.epochs and not self.expected_steps:
            return None
        return self.seconds * max(1 / self.progress - 1, 0) if self.progress else None

    @property
    def epochs_done(self) -> float:
        if self.position == 0 and self._ended_at is not None:
            return self._ended_at
        return self.epoch + min(self.position / (self.expected_steps or math.inf), 1)

    def begin_at(self, epoch: int) -> None:
        self.epoch, self.position, self.step = epoch, 0, epoch * (self.steps_per_epoch or 0)

    def carry_on_from(self, steps: int) -> None:
        """Begin where earlier runs stopped, so that short ones see new batches."""
        length = self.feed.steps_per_pass
        in_whole_passes = not self.given_steps and self._budget == math.inf
        self.offset = -(-steps // length) * length if length and in_whole_passes else steps

    def preview(self) -> Iterator[Batch]:
        """The first batches to come, if they can be made without using them up."""
        if isinstance(self.feed, CorpusFeed):
            left = (self.epochs or math.inf) * (self.steps_per_epoch or 0) - self.step
            coming = self.feed.endless(self.offset + self.step, 0)
            yield from itertools.islice(coming, int(np.clip(left, 0, _STEPS_TO_PREVIEW)))

    def epoch_batches(self) -> Iterator[Batch]:
        """What is left of this epoch."""
        if self.position == 0:
            self.sums = np.zeros(3)
        if self.steps_per_epoch is None:
            return itertools.islice(
                self.feed.one_pass(self.offset + self.epoch), self.position, None
            )
        self._stream = self._stream or self.feed.endless(self.offset + self.step, self.position)
        return itertools.islice(self._stream, max(self.steps_per_epoch - self.position, 0))

    def advance(self, step: Step, batch: Batch) -> None:
        if (
            isinstance(self.feed, CorpusFeed)
            and (self.offset + self.step) % self.feed.batches.steps_per_epoch == 0
        ):
            self.state = self._blank_state
        now = self.seconds if self._origin is None else time.monotonic() - self._origin
        # Clocks and signals differ between workers, so each step also averages them.
        progress = self.progress if self.held_progress is None else self.held_progress
        seconds, stop = self._take(step, batch, progress, [now, self.stop_wanted])
        if self._origin is None:  # tracing the first step is not training time
            self._origin = time.monotonic() - self.seconds
        self.seconds, self.stop_agreed = float(seconds), bool(stop)
        self.position, self.step = self.position + 1, self.step + 1

    def end_epoch(self) -> None:
        self._ended_at = self.epochs_done
        self.epoch, self.position = self.epoch + 1, 0
