"""Keras's `compile`, `fit` and `evaluate`, for text and with sums weighted by token."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import keras
import tensorflow as tf

from kerasmt._support import internals
from kerasmt._support.options import check_count, check_fraction, check_positive
from kerasmt.kernels.tensors import Nested
from kerasmt.tokens.batches import Batch
from kerasmt.training import loop
from kerasmt.training.feeds import Feed
from kerasmt.training.muon import ScheduledMuon
from kerasmt.training.objective import Objective
from kerasmt.training.optimizer import ScheduledAdam, innermost
from kerasmt.training.run import GraphStep, Pass, Run
from kerasmt.training.steps import Steps
from kerasmt.training.strategies import device_name, warn_of_an_unused_gpu

Logs: TypeAlias = list[float] | dict[str, float]


class Trainer(Steps):
    """Compiles, and runs the loops over a feed of batches. A subclass turns text into one."""

    optimizer: Any
    train_function: Any
    test_function: Any
    _trained_ids: tuple[int, ...] | None
    _tested_rank: int | None = None
    _scales_loss_at_once = True
    current_run: Any  # where the `fit` or `evaluate` that is under way stands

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
        scales_loss = kwargs.pop("auto_scale_loss", True)
        if kwargs.pop("steps_per_execution", 1) != 1:
            raise ValueError("steps_per_execution must be 1, since batches change in shape.")
        if kwargs.get("loss_weights") is not None:
            raise ValueError("loss_weights needs several outputs. sample_weight weighs examples.")

        with self.distribute_strategy.scope():
            if optimizer == "auto":
                given = {"learning_rate": float(learning_rate)} if learning_rate else {}
                optimizer = ScheduledAdam(cooldown=cooldown, **self._optimizer_defaults() | given)
            optimizer = keras.optimizers.get(optimizer)
            parts = gradient_accumulation_steps or optimizer.gradient_accumulation_steps or 1
            check_count("gradient_accumulation_steps", parts)
            if optimizer.gradient_accumulation_steps:  # Keras would weigh all batches alike
                config = optimizer.get_config() | {"gradient_accumulation_steps": None}
                optimizer = type(optimizer).from_config(config)
            internals.forget_compiled_metrics(self)
            self.accumulation_steps, self._trained_ids = parts, None
            keras.Model.compile(
                self, optimizer, loss=loss, jit_compile=False, auto_scale_loss=False, **kwargs
            )
        if scales_loss and self._scales_loss_at_once:
            self._scale_loss_if_needed()
        self._wants_loss_scale = scales_loss
        self._metrics_take_logits = _take_logits(
            [kwargs.get("metrics"), kwargs.get("weighted_metrics")]
        )
        self._objective = Objective(
            smoothing, loss, internals.compiled_metrics(self) and self._observe
        )
        self.current_run = Pass()

    def get_compile_config(self) -> dict[str, Any]:
        smoothing = self._objective.label_smoothing if self._objective.loss is None else None
        return super().get_compile_config() | {
            "optimizer": keras.saving.serialize_keras_object(self.optimizer),  # as it is now
            "label_smoothing": smoothing,
            "gradient_accumulation_steps": self.accumulation_steps,
            "optimizer_built": self.optimizer.built,
        }

    def compile_from_config(self, config: dict[str, Any]) -> None:
        options = keras.saving.deserialize_keras_object(config)
        built = options.pop("optimizer_built")
        # The stored variables fit the optimiser as it was, so a loss scale is added only by `fit`.
        self._scales_loss_at_once = False
        self.compile(**options)
        del self._scales_loss_at_once
        if built:
            self._build_optimizer()

    def make_train_function(self, force: bool = False) -> None:
        if not self.trainable_weights:
            raise ValueError("Every weight is frozen, so there is nothing to train.")
        _check_one_equation(type(self.backbone))
        self._follow_freezing()
        if self._wants_loss_scale:
            self._scale_loss_if_needed()
        if self.train_function is None or force:
            self._build_optimizer()
            if isinstance(inner := innermost(self.optimizer), ScheduledMuon):
                inner.iteration_dtype = (
                    "bfloat16" if "bfloat16" in self.training_dtype else "float32"
                )
            self.train_function = self._logged(
                self._graph_step(self.train_step, self._carried, training=True)
            )

    def make_test_function(self, force: bool = False) -> None:
        if self.test_function is None or force or self._tested_rank != self.backbone.lora_rank:
            self._tested_rank = self.backbone.lora_rank
            self.test_function = self._logged(
                self._graph_step(self.test_step, self._carried, training=False)
            )

    def get_metrics_result(self) -> dict[str, float]:
        results: dict[str, Any] = {}
        for metric in self._other_metrics():
            found = metric.result() if getattr(metric, "built", True) else {}
            results |= found if isinstance(found, dict) else {metric.name: found}
        logs = self.current_run.logs()
        return logs | {name: float(value) for name, value in results.items() if name not in logs}

    def _other_metrics(self) -> list[Any]:
        """Those of `compile` and a subclass's own. Keras's `metrics` would walk every layer."""
        own = [each for each in vars(self).values() if isinstance(each, keras.Metric)]
        return [metric for metric in own if metric.name != "loss"]

    def _run(
        self, run: Run, validation: loop.Validation | None, callbacks: Any, verbose: Any
    ) -> keras.callbacks.History:
        callbacks = loop.listed(callbacks)
        self.make_train_function()
        inner = innermost(self.optimizer)
        if isinstance(inner, ScheduledAdam) and any(
            isinstance(each, keras.callbacks.LearningRateScheduler) for each in callbacks
        ):
            run.held_progress = inner.warmup
        warn_of_an_unused_gpu()
        self.current_run = run
        try:
            return loop.fit(self, run, validation, callbacks, verbose)
        except tf.errors.ResourceExhaustedError as error:
            raise MemoryError(
                f"The {device_name()} ran out of memory. Lower batch_tokens or batch_size, and "
                "raise gradient_accumulation_steps to match."
            ) from error
        finally:
            self.current_run = Pass()

    def _evaluate_feed(
        self, feed: Feed, steps: int | None, callbacks: Any, verbose: Any
    ) -> dict[str, float]:
        self.make_test_function()
        outer, self.current_run = self.current_run, Pass(self._blank_state(feed))
        try:
            return loop.evaluate(self, feed, steps, callbacks, verbose)
        finally:
            self.current_run = outer

    def _optimizer_defaults(self) -> dict[str, Any]:
        return {}

    def _blank_state(self, feed: Feed) -> Nested:
        """What is carried from one batch to the next."""
        return ()

    def _carried(self) -> Nested:
        return self.current_run.state

    def _build_optimizer(self) -> None:
        if not self.optimizer.built:
            with self.distribute_strategy.scope():
                self.optimizer.build(self.trainable_weights)
        self._trained_ids = tuple(map(id, self.trainable_weights))

    def _follow_freezing(self) -> None:
        if self._trained_ids not in (None, tuple(map(id, self.trainable_weights))):
            self._reset_optimizer()

    def _reset_optimizer(self) -> None:
        with self.distribute_strategy.scope():
            self.optimizer = type(self.optimizer).from_config(self.optimizer.get_config())
        self.train_function = self._trained_ids = None

    def _scale_loss_if_needed(self) -> None:
        if self.training_dtype == "mixed_float16" and self._overrides("train_step"):
            warnings.warn(
                "A train_step of your own may not scale its loss, so it trains in float32.",
                stacklevel=4,
            )
            self.training_dtype = "float32"
        if self.training_dtype == "mixed_float16" and innermost(self.optimizer) is self.optimizer:
            with self.distribute_strategy.scope():
                self.optimizer = keras.optimizers.LossScaleOptimizer(self.optimizer)
            self.train_function = None

    def _logged(self, graph_step: GraphStep) -> Callable[[Iterator[Batch]], dict[str, float]]:
        def function(iterator: Iterator[Batch]) -> dict[str, float]:
            self.current_run.advance(graph_step, next(iterator))
            return self.get_metrics_result()

        return function


def _check_one_equation(backbone: type) -> None:
    """Search runs `step` and training runs `call`, so a subclass must change both or neither."""
    for each in backbone.__mro__:
        if {"call", "read"} & vars(each).keys():
            return
        if "step" in vars(each):
            raise ValueError(
                f"{each.__name__} overrides step but not call, so it would train its parent's "
                "equation. Override both, and test them with kerasmt.testing.check_backbone."
            )


def _take_logits(metrics: Any) -> bool:
    """All metrics get the same predictions. Those that only rank them can take either kind."""
    objects = [each for each in keras.tree.flatten(metrics) if each is not None]
    configs: list[Any] = [
        each.get_config() if hasattr(each, "get_config") else {} for each in objects
    ]
    if not any(config.get("from_logits") for config in configs):
        return False
    for metric, config in zip(objects, configs, strict=True):
        name = (
            metric
            if isinstance(metric, str)
            else getattr(metric, "__name__", type(metric).__name__)
        )
        if not (config.get("from_logits") or "acc" in name.lower()):
            raise ValueError(
                f"One metric has from_logits=True, but {name} needs probabilities. Make them agree."
            )
    return True
