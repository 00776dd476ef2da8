"""The loops of `fit` and `evaluate`, with Keras's callbacks.

They are our own because an epoch may end on the clock, resume in its middle, or validate there.
"""

import itertools
import math
import sys
import warnings
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import keras

from kerasmt._support import internals
from kerasmt._support.options import check_count, check_positive
from kerasmt.kernels.tensors import Nested
from kerasmt.tokens.batches import RunningTextBatches
from kerasmt.training import callback_order, compiling
from kerasmt.training.backend import BackendDevices, Step
from kerasmt.training.divergence import DivergenceGuard
from kerasmt.training.feeds import Feed
from kerasmt.training.identity import agree_with_chief
from kerasmt.training.keras_data import flat
from kerasmt.training.optimizer import ScheduledAdam, fixed_rate, innermost
from kerasmt.training.progress import Figures
from kerasmt.training.recipe import Recipe
from kerasmt.training.resume import Resume
from kerasmt.training.run import Pass, Run
from kerasmt.training.steps import Steps, other_variables

_OUT_OF_MEMORY = ("ResourceExhaustedError", "RESOURCE_EXHAUSTED")  # TensorFlow's and JAX's


@dataclass
class Validation:
    feed: Feed
    steps: int | None = None
    epochs: int | Container[int] = 1  # every so many, or these, from 1
    minutes: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.epochs, int):
            check_count("validation_freq", self.epochs)
        if self.minutes is not None:
            check_positive("validation_minutes", self.minutes)

    def follows(self, epoch: int) -> bool:
        every = self.epochs
        return (epoch + 1) % every == 0 if isinstance(every, int) else epoch + 1 in every


class Trainer:
    """Trains one task. `overridden` names those of Keras's methods that its class has changed.

    Attributes:
        run: Where the `fit` or `evaluate` that is under way stands.
        figures: The logs of past epochs, for the task's card.
    """

    recipe: Recipe
    steps: Steps

    def __init__(self, task: Any, overridden: frozenset[str]) -> None:
        self.task, self._overridden, self.devices = task, overridden, BackendDevices()
        self.run: Any = Pass()
        self.figures, self._steps_trained = Figures(), 0

    def compile(
        self, optimizer: Any, loss: Any, given: dict[str, Any], options: dict[str, Any]
    ) -> None:
        """`given` has fields of the recipe, or None for each that stays. `options` are Keras's."""
        self._scales_loss = options.pop("auto_scale_loss", True)
        with self.devices.scope():
            self.recipe, objective = compiling.compile_task(
                self.task, optimizer, loss, given, options
            )
        parts = self.recipe.gradient_accumulation_steps
        self.steps = Steps(self.task, objective, parts, self._overridden)
        self._trained_ids: list[int] | None = None
        self._compiled: dict[tuple[Any, ...], Step] = {}

    def fit(self, run: Run, validation: Validation | None, given: Any, verbose: Any) -> None:
        task, guard = self.task, DivergenceGuard(run)
        step = self._training_step()
        agree_with_chief(task, run)
        each = callback_order.for_fit(run, guard, [given, self.figures], verbose)
        last = sys.maxsize if run.epochs is None else run.epochs
        params = {"verbose": verbose, "epochs": last, "steps": run.expected_steps}
        callbacks = keras.callbacks.CallbackList(each, add_history=True, model=task, **params)
        if isinstance(inner := innermost(task.optimizer), ScheduledAdam) and any(
            isinstance(callback, keras.callbacks.LearningRateScheduler) for callback in each
        ):
            run.held_progress = inner.warmup
        if not run.epoch:
            run.carry_on_from(max(self._steps_trained, int(task.optimizer.iterations.numpy())))
        self.devices.warn_of_an_unused_gpu()

        with ExitStack() as stack:
            stack.enter_context(self._under_way(run))
            stack.callback(lambda: setattr(self, "_steps_trained", run.offset + run.step))
            resumes = [callback for callback in each if isinstance(callback, Resume)]
            for resume in resumes:
                stack.enter_context(resume.joining(task, run, each))
            task.stop_training, logs = any(resume.done for resume in resumes), None
            internals.forget_initial_epoch(task)
            callbacks.on_train_begin()
            if restored := internals.restored_epoch(task):
                run.begin_at(restored)
            if not task.stop_training:
                step.prepare(run.preview(), run.state)
            while run.epoch < last and not task.stop_training:
                epoch = run.epoch
                if not self._train_one_epoch(step, validation, callbacks):
                    break
                guard.check_weights()  # no further step would show that the last update broke them
                logs = self.logs()
                if validation and validation.follows(epoch):
                    logs |= self._validated(validation, callbacks)
                run.end_epoch()
                callbacks.on_epoch_end(epoch, logs)
            if logs is not None:
                task.optimizer.finalize_variable_values(task.trainable_weights)
            callbacks.on_train_end(logs)

    def evaluate(self, feed: Feed, steps: int | None, given: Any, verbose: Any) -> dict[str, float]:
        task, callbacks, step, logs = self.task, given, self._step(training=False), None
        if not isinstance(callbacks, keras.callbacks.CallbackList):
            expected = min(filter(None, (steps, feed.steps_per_pass)), default=None)
            params = {"verbose": verbose, "epochs": 1, "steps": expected}
            callbacks = keras.callbacks.CallbackList(
                callback_order.listed(given), add_progbar=bool(verbose), model=task, **params
            )
        with self._under_way(Pass(self.blank_state(feed))):
            task.stop_evaluating = False
            callbacks.on_test_begin()
            task.reset_metrics()
            for index, batch in enumerate(itertools.islice(feed.one_pass(), steps)):
                callbacks.on_test_batch_begin(index)
                self.run.advance(step, batch)
                callbacks.on_test_batch_end(index, logs := self.logs())
                if task.stop_evaluating:
                    break
            if logs is None:
                raise ValueError("There is nothing to evaluate. A generator can be read only once.")
            callbacks.on_test_end(logs)
        return logs

    def metric_results(self) -> dict[str, Any]:
        """Of `compile`'s metrics and a subclass's own. Keras's `metrics` would walk every layer."""
        own = (each for each in vars(self.task).values() if isinstance(each, keras.Metric))
        return flat({each.name: each.result() for each in own if getattr(each, "built", True)})

    def logs(self) -> dict[str, float]:
        """The run's means so far, and the metrics."""
        logs, results = self.run.logs(), self.metric_results().items()
        return logs | {name: float(value) for name, value in results if name not in {*logs, "loss"}}

    def described(self) -> dict[str, str]:
        """What a card says of the training."""
        optimizer = self.task.optimizer
        if not (steps := int(optimizer.iterations.numpy())):
            return {}
        found = {"Optimiser": type(innermost(optimizer)).__name__, "Steps": f"{steps:,}"}
        return found | ({"Learning rate": f"{rate:.3g}"} if (rate := fixed_rate(optimizer)) else {})

    def blank_state(self, feed: Feed) -> Nested:
        """What is carried from one batch to the next."""
        if not isinstance(batches := getattr(feed, "batches", None), RunningTextBatches):
            return ()
        if self.devices.replicas > 1 or self.steps.parts > 1:
            raise ValueError(
                "running_text trains on one device, without gradient accumulation. "
                "Train on sentences to use either."
            )
        if not self.steps.is_fused:
            raise ValueError(
                "running_text carries a state, which call and compute_loss cannot take."
            )
        return self.task.backbone.blank_state(batches.streams)

    def build_optimizer(self) -> None:
        if not self.task.optimizer.built:
            with self.devices.scope():
                self.task.optimizer.build(self.task.trainable_weights)
        self._trained_ids = list(map(id, self.task.trainable_weights))

    def reset_optimizer(self) -> None:
        optimizer = self.task.optimizer
        with self.devices.scope():
            self.task.optimizer = type(optimizer).from_config(optimizer.get_config())
        self._trained_ids, self._compiled = None, {}

    def follow_freezing(self) -> None:
        """The optimiser starts afresh if other weights are frozen than when it was built."""
        if self._trained_ids not in (None, list(map(id, self.task.trainable_weights))):
            self.reset_optimizer()

    def _training_step(self) -> Step:
        compiling.check_trainable(self.task)
        self.follow_freezing()
        with self.devices.scope():
            compiling.suit_precision(self.task, self._scales_loss, "train_step" in self._overridden)
        self.build_optimizer()
        return self._step(training=True)

    def _step(self, training: bool) -> Step:
        task = self.task
        key = training, task.run_eagerly, task.training_dtype, id(task.optimizer)
        if key not in self._compiled:
            with self.devices.scope():
                compiling.build_metrics(task)
            variables = [*task.trainable_weights, *other_variables(task)]
            self._compiled[key] = Step(task, training, variables)
        return self._compiled[key]

    @contextmanager
    def _under_way(self, run: Pass) -> Iterator[None]:
        outer, self.run = self.run, run
        try:
            yield
        except Exception as error:
            if not any(sign in f"{type(error).__name__} {error}" for sign in _OUT_OF_MEMORY):
                raise
            raise MemoryError(
                f"The {self.devices.name} ran out of memory. Lower batch_tokens or batch_size, "
                "and raise gradient_accumulation_steps to match."
            ) from error
        finally:
            self.run = outer

    def _train_one_epoch(self, step: Step, validation: Validation | None, callbacks: Any) -> bool:
        """Return whether it had any step."""
        task, run, validated_at = self.task, self.run, self.run.seconds
        interval = 60 * validation.minutes if validation and validation.minutes else math.inf
        task.reset_metrics()
        callbacks.on_epoch_begin(run.epoch)
        for batch in run.epoch_batches():
            callbacks.on_train_batch_begin(run.position)
            run.advance(step, batch)
            task.stop_training |= run.out_of_time
            callbacks.on_train_batch_end(run.position - 1, self.logs())
            if task.stop_training:
                return True
            is_due = run.seconds - validated_at >= interval and run.position != run.expected_steps
            if validation and is_due:
                self._validate_midway(validation, callbacks)
                validated_at = run.seconds
        if run.position < (run.steps_per_epoch or 1):
            task.stop_training = True
            warnings.warn(
                f"The data ran out in epoch {run.epoch + 1}, so training stopped. A generator can "
                "be read only once: use a tf.data.Dataset or a PyDataset, or make it endless.",
                stacklevel=4,
            )
        return run.position > 0

    def _validated(self, validation: Validation, callbacks: Any) -> dict[str, float]:
        options = {"steps": validation.steps, "callbacks": callbacks, "return_dict": True}
        found = self.task.evaluate(validation.feed, **options)
        return {f"val_{name}": value for name, value in found.items()}

    def _validate_midway(self, validation: Validation, callbacks: Any) -> None:
        so_far = [variable.numpy() for variable in self.task.metrics_variables]
        logs = self.logs() | self._validated(validation, callbacks)
        for variable, value in zip(self.task.metrics_variables, so_far, strict=False):
            variable.assign(value)  # validation has used the same metrics
        for callback in callbacks.callbacks:
            getattr(callback, "on_validation", lambda _: None)(logs)
