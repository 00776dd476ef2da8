"""Keras's `compile`, `fit` and `evaluate`, for text and with sums weighted by token."""

import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeAlias

import keras
import keras_hub
import tensorflow as tf

from kerasmt import internals
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.options import check_count, check_fraction, check_positive
from kerasmt.text.batches import Batch, Batches
from kerasmt.training import step, strategies
from kerasmt.training.divergence import DivergenceGuard
from kerasmt.training.muon import ScheduledMuon
from kerasmt.training.objective import Objective
from kerasmt.training.optimizer import ScheduledAdam, innermost
from kerasmt.training.resume import Resume
from kerasmt.training.run import GraphStep, Pass, Run

Logs: TypeAlias = list[float] | dict[str, float]


class _OpenEndedProgress(keras.callbacks.ProgbarLogger):
    """A run that is measured in minutes has no last epoch to count towards."""

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epochs = 1
        super().on_epoch_begin(epoch, logs)
        if self.verbose:
            print(f"Epoch {epoch + 1}", flush=True)


class Trainer(internals.SkipsSymbolicBuild, keras_hub.models.Task):
    """Runs Keras's training loop over `Batches`. A subclass turns text into those."""

    training_dtype: str
    train_function: Any
    test_function: Any
    _validation: Any

    def compile(
        self,
        optimizer: Any = "auto",
        loss: Any = "auto",
        *,
        learning_rate: float | None = None,
        cooldown: float | None = None,
        label_smoothing: float | None = None,
        gradient_accumulation_steps: int | None = None,
        **kwargs: Any,
    ) -> None:
        """Choose how to train. A new task is compiled already.

        Args:
            optimizer: Any Keras optimiser, whose rate is then left alone. `"auto"` is Adam with
                clipping, weight decay, and a warm-up and decay that fit each run.
            loss: Any Keras loss. `"auto"` is the cross-entropy, fused with the softmax.
            learning_rate: The peak rate of the `"auto"` optimiser.
            cooldown: The `"auto"` optimiser holds its peak, and falls over a run's last share.
            label_smoothing: For the `"auto"` loss.
            gradient_accumulation_steps: Make one update from this many batches. An optimiser's own
                setting of that name means the same.
            kwargs: As for `keras.Model.compile`, such as `metrics` and `run_eagerly`.
        """
        loss = None if loss == "auto" else loss
        if learning_rate is not None:
            check_positive("learning_rate", learning_rate)
        for name, value in {"learning_rate": learning_rate, "cooldown": cooldown}.items():
            if value is not None and optimizer != "auto":
                raise ValueError(f'{name} is for optimizer="auto". Give it to your own.')
        if label_smoothing is not None and loss is not None:
            raise ValueError(
                'label_smoothing is for loss="auto". Give it to your own loss instead.'
            )
        smoothing = self.backbone.label_smoothing if label_smoothing is None else label_smoothing
        check_fraction("label_smoothing", smoothing)
        if kwargs.pop("jit_compile", None) is True:
            warnings.warn("jit_compile is ignored: batches change in shape.", stacklevel=2)
        kwargs.pop("steps_per_execution", None)  # it changes no result, and crashes strategies

        with self.distribute_strategy.scope():
            if optimizer == "auto":
                peak = float(learning_rate or self.backbone.peak_learning_rate)
                optimizer = ScheduledAdam(peak, cooldown=cooldown)
            optimizer = keras.optimizers.get(optimizer)
            parts = gradient_accumulation_steps or optimizer.gradient_accumulation_steps or 1
            check_count("gradient_accumulation_steps", parts)
            if optimizer.gradient_accumulation_steps:  # Keras would weigh all batches alike
                config = optimizer.get_config() | {"gradient_accumulation_steps": None}
                optimizer = type(optimizer).from_config(config)
            if isinstance(optimizer, ScheduledMuon) and self.training_dtype == "mixed_bfloat16":
                optimizer.iteration_dtype = "bfloat16"
            if self.training_dtype == "mixed_float16" and innermost(optimizer) is optimizer:
                optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
            internals.forget_compiled_metrics(self)
            keras.Model.compile(self, optimizer, loss=loss, jit_compile=False, **kwargs)
        self.accumulation_steps = parts
        observe = internals.compiled_metrics(self) and self._observe
        self._objective = Objective(smoothing, loss, observe)
        self._current = Pass()

    def get_compile_config(self) -> dict[str, Any]:
        smoothing = self._objective.label_smoothing if self._objective.loss is None else None
        return super().get_compile_config() | {
            "label_smoothing": smoothing,
            "gradient_accumulation_steps": self.accumulation_steps,
            "optimizer_built": self.optimizer.built,
        }

    def compile_from_config(self, config: dict[str, Any]) -> None:
        options = keras.saving.deserialize_keras_object(config)
        built = options.pop("optimizer_built")
        self.compile(**options)
        if built:
            self._build_optimizer()

    def train_step(self, data: tuple[Batch, Nested]) -> tuple[Tensor, Nested]:
        """Update the weights from this replica's share of a batch."""
        batch, state = data
        weights = self.backbone.trainable_weights
        setup = self.backbone, self._objective, self.training_dtype, self.optimizer.scale_loss
        if self.accumulation_steps == 1:
            gradients, sums, state = step.batch_gradients(*setup, batch, state)
        else:
            gradients, sums = step.accumulate(
                lambda part: step.batch_gradients(*setup, part, state)[:2],
                batch,
                self.accumulation_steps,
                weights,
            )
        step.apply_gradients(self.optimizer, gradients, weights)
        return sums, state

    def test_step(self, data: tuple[Batch, Nested]) -> tuple[Tensor, Nested]:
        return self._objective(self.backbone, *data, training=False)

    def make_train_function(self, force: bool = False) -> None:
        if self.train_function is None or force:
            self._build_optimizer()
            self.train_function = self._logged(self._graph_step(self.train_step, training=True))

    def make_test_function(self, force: bool = False) -> None:
        if self.test_function is None or force:
            self.test_function = self._logged(self._graph_step(self.test_step, training=False))

    def get_metrics_result(self) -> dict[str, float]:
        compiled = internals.compiled_metrics(self)
        extra = compiled.result() if compiled and compiled.built else {}
        return self._current.logs() | {name: float(value) for name, value in extra.items()}

    def _fit_batches(
        self,
        batches: Batches,
        validation: Batches | None,
        epochs: int | None,
        minutes: float | None,
        identity: Callable[[], dict[str, Any]],
        callbacks: Any,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        steps = kwargs.pop("steps_per_epoch", None) or batches.steps_per_epoch
        run = Run(batches, steps, epochs, minutes, self._blank_state(batches), identity)
        data = strategies.batch_dataset(
            self.distribute_strategy, batches, lambda: run.first_step, self.accumulation_steps
        )
        ours: list[Any] = [run, DivergenceGuard(run), keras.callbacks.History()]
        if epochs is None and kwargs["verbose"]:
            ours.append(_OpenEndedProgress())
        # A callback that adds to the logs goes before those that watch them, and one that saves
        # the others' state goes after them.
        callbacks = [*ours[:2], *(callbacks or []), *ours[2:]]
        callbacks[2:] = sorted(callbacks[2:], key=lambda callback: getattr(callback, "order", 0))
        if validation is not None:
            # Keras only passes these on to `evaluate`, which reads `self._validation` instead.
            kwargs["validation_data"] = data
        self._current, self._validation = run, validation
        internals.forget_initial_epoch(self)
        last = sys.maxsize if epochs is None else epochs
        try:
            with ExitStack() as stack:
                for callback in callbacks:
                    if isinstance(callback, Resume):
                        stack.enter_context(callback.joining(self, run, callbacks))
                        kwargs["initial_epoch"] = last if callback.done else run.epoch
                return keras.Model.fit(
                    self,
                    data,
                    epochs=last,
                    steps_per_epoch=steps,
                    shuffle=False,
                    callbacks=callbacks,
                    **kwargs,
                )
        finally:
            self._current, self._validation = Pass(), None

    def _evaluate_batches(
        self, batches: Batches, steps: int | None, return_dict: bool, **kwargs: Any
    ) -> Logs:
        outer, self._current = self._current, Pass(self._blank_state(batches))
        data = strategies.batch_dataset(self.distribute_strategy, batches)
        steps = min(steps or batches.steps_per_epoch, batches.steps_per_epoch)
        try:
            logs = keras.Model.evaluate(self, data, steps=steps, return_dict=True, **kwargs)
        finally:
            self._current = outer
        return logs if return_dict else list(logs.values())

    def _blank_state(self, batches: Batches) -> Nested:
        """What is carried from one batch to the next."""
        return ()

    def _build_optimizer(self) -> None:
        if not self.optimizer.built:
            with self.distribute_strategy.scope():
                self.optimizer.build(self.backbone.trainable_weights)

    def _observe(self, target_ids: Tensor, probabilities: Tensor) -> None:
        internals.compiled_metrics(self).update_state(target_ids, probabilities)

    def _graph_step(self, replica_step: Callable[[Any], Any], training: bool) -> GraphStep:
        strategy, optimizer = self.distribute_strategy, innermost(self.optimizer)
        if isinstance(strategy, tf.distribute.MirroredStrategy):
            internals.use_unique_collective_keys(strategy)

        @tf.autograph.experimental.do_not_convert
        def on_replica(batch: Batch, state: Nested, signals: Tensor) -> Nested:
            sums, new = replica_step((batch, state))
            kept = tf.nest.map_structure(lambda a, b: tf.cast(a, b.dtype), new, state)
            return tf.concat([sums, signals / strategy.num_replicas_in_sync], axis=0), kept

        def run(iterator: Any, state: Nested, progress: Tensor, signals: Tensor) -> Nested:
            if training and isinstance(optimizer, ScheduledAdam):
                optimizer.progress.assign(progress)
            totals, state = strategy.run(on_replica, (next(iterator), state, signals))
            totals = strategy.reduce("SUM", totals, axis=None)
            return totals[:3], totals[3:], state

        return run if self.run_eagerly else tf.function(run, autograph=False)

    def _logged(self, graph_step: GraphStep) -> Callable[[Any], dict[str, float]]:
        def function(iterator: Any) -> dict[str, float]:
            self._current.advance(graph_step, iterator)
            return self.get_metrics_result()

        return function
