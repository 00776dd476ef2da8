"""The loops of `fit` and `evaluate`, with Keras's callbacks.

They are our own because an epoch may end on the clock, resume in its middle, or validate there.
"""

import itertools
import math
import sys
import warnings
from collections.abc import Callable, Container
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import keras

from kerasmt._support import internals
from kerasmt.training.divergence import DivergenceGuard
from kerasmt.training.feeds import Feed
from kerasmt.training.log import has_tensorboard
from kerasmt.training.optimizer import applied_rate
from kerasmt.training.progress import Progress
from kerasmt.training.resume import Resume
from kerasmt.training.run import Run

_LOG_THE_RATE = (keras.callbacks.LearningRateScheduler, keras.callbacks.ReduceLROnPlateau)


@dataclass
class Validation:
    feed: Feed
    steps: int | None = None
    epochs: int | Container[int] = 1  # every so many, or these, from 1
    minutes: float | None = None

    def follows(self, epoch: int) -> bool:
        every = self.epochs
        return (epoch + 1) % every == 0 if isinstance(every, int) else epoch + 1 in every


class _AppliedRate(keras.callbacks.Callback):
    """Keras's callbacks log the peak. This puts the last step's own rate in its place."""

    order = -0.25

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._rate = applied_rate(self.model.optimizer)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs["learning_rate"] = getattr(self, "_rate", logs.get("learning_rate"))


def listed(callbacks: Any) -> list[Any]:
    if isinstance(callbacks, keras.callbacks.CallbackList):
        callbacks = callbacks.callbacks
    found = keras.tree.flatten(callbacks or [])
    if (
        any(isinstance(each, keras.callbacks.TensorBoard) for each in found)
        and not has_tensorboard()
    ):
        raise ImportError('The TensorBoard callback needs `pip install "kerasmt[tensorboard]"`.')
    return found


def _in_order(run: Run, guard: DivergenceGuard, given: list[Any], verbose: Any) -> list[Any]:
    """Those that add to the logs go before those that watch them, and checkpoints after both."""

    def has(*kinds: type) -> bool:
        return any(isinstance(callback, kinds) for callback in given)

    ours: list[Any] = [] if has(keras.callbacks.History) else [keras.callbacks.History()]
    ours += [_AppliedRate()] * has(*_LOG_THE_RATE)
    ours += [Progress(run)] * bool(verbose and not has(keras.callbacks.ProgbarLogger))

    def order(callback: Any) -> float:
        if isinstance(callback, keras.callbacks.SwapEMAWeights):
            return -2  # so that all the others see the same weights
        return -0.5 if isinstance(callback, _LOG_THE_RATE) else getattr(callback, "order", 0)

    return [guard, *sorted(given + ours, key=order)]


def fit(
    model: Any, run: Run, validation: Validation | None, given: list[Any], verbose: Any
) -> keras.callbacks.History:
    guard = DivergenceGuard(run)
    each = _in_order(run, guard, given, verbose)
    last = sys.maxsize if run.epochs is None else run.epochs
    params = {"verbose": verbose, "epochs": last, "steps": run.expected_steps}
    callbacks = keras.callbacks.CallbackList(each, add_history=True, model=model, **params)

    def validated() -> dict[str, float]:
        assert validation
        found = model.evaluate(
            validation.feed, steps=validation.steps, callbacks=callbacks, return_dict=True
        )
        return {f"val_{name}": value for name, value in found.items()}

    def validate_midway() -> None:
        so_far = [variable.numpy() for variable in model.metrics_variables]
        logs = model.get_metrics_result() | validated()
        for variable, value in zip(model.metrics_variables, so_far, strict=False):
            variable.assign(value)  # validation has used the same metrics
        for callback in each:
            getattr(callback, "on_validation", lambda _: None)(logs)

    with ExitStack() as stack:
        resumes = [callback for callback in each if isinstance(callback, Resume)]
        for resume in resumes:
            stack.enter_context(resume.joining(model, run, each))
        model.stop_training, logs = any(resume.done for resume in resumes), None
        internals.forget_initial_epoch(model)
        callbacks.on_train_begin()
        if restored := internals.restored_epoch(model):
            run.begin_at(restored)
        interval = 60 * validation.minutes if validation and validation.minutes else math.inf
        while run.epoch < last and not model.stop_training:
            epoch = run.epoch
            if not _train_one_epoch(model, run, callbacks, interval, validate_midway):
                break
            guard.check_weights()  # no further step would show that the last update broke them
            logs = model.get_metrics_result()
            if validation and validation.follows(epoch):
                logs |= validated()
            run.end_epoch()
            callbacks.on_epoch_end(epoch, logs)
        if logs is not None:
            model.optimizer.finalize_variable_values(model.trainable_weights)
        callbacks.on_train_end(logs)
    return model.history


def _train_one_epoch(
    model: Any, run: Run, callbacks: Any, interval: float, validate: Callable[[], None]
) -> bool:
    """Return whether it had any step."""
    model.reset_metrics()
    callbacks.on_epoch_begin(run.epoch)
    validated_at = run.seconds
    for batch in run.epoch_batches():
        callbacks.on_train_batch_begin(run.position)
        logs = model.train_function(iter([batch]))
        model.stop_training |= run.out_of_time
        callbacks.on_train_batch_end(run.position - 1, logs)
        if model.stop_training:
            return True
        if run.seconds - validated_at >= interval and run.position != run.expected_steps:
            validate()
            validated_at = run.seconds
    if run.position < (run.steps_per_epoch or 1):
        model.stop_training = True
        warnings.warn(
            f"The data ran out in epoch {run.epoch + 1}, so training stopped. A generator can be "
            "read only once: use a tf.data.Dataset or a PyDataset, or make it endless.",
            stacklevel=5,
        )
    return run.position > 0


def evaluate(
    model: Any, feed: Feed, steps: int | None, callbacks: Any, verbose: Any
) -> dict[str, float]:
    if not isinstance(callbacks, keras.callbacks.CallbackList):
        expected = min(filter(None, (steps, feed.steps_per_pass)), default=None)
        params = {"verbose": verbose, "epochs": 1, "steps": expected}
        callbacks = keras.callbacks.CallbackList(
            listed(callbacks), add_progbar=bool(verbose), model=model, **params
        )
    model.stop_evaluating = False
    callbacks.on_test_begin()
    model.reset_metrics()
    logs = None
    for index, batch in enumerate(itertools.islice(feed.one_pass(), steps)):
        callbacks.on_test_batch_begin(index)
        logs = model.test_function(iter([batch]))
        callbacks.on_test_batch_end(index, logs)
        if model.stop_evaluating:
            break
    if logs is None:
        raise ValueError("There is nothing to evaluate. A generator can be read only once.")
    callbacks.on_test_end(logs)
    return logs
