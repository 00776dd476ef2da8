"""What `compile` makes of its arguments, and what must be settled before the first step."""

import dataclasses
import warnings
from typing import Any

import keras
from keras import ops

from kerasmt._support import internals
from kerasmt.kernels.tensors import ON_TENSORFLOW, Tensor
from kerasmt.training.muon import ScheduledMuon
from kerasmt.training.objective import Objective
from kerasmt.training.optimizer import innermost
from kerasmt.training.recipe import Recipe


def _check_options(
    optimizer: Any, loss: Any, given: dict[str, Any], options: dict[str, Any]
) -> None:
    for name in ("learning_rate", "cooldown"):
        if name in given and optimizer != "auto":
            raise ValueError(f'{name} is for optimizer="auto". Give it to your own.')
    if "label_smoothing" in given and loss is not None:
        raise ValueError('label_smoothing is for loss="auto". Give it to your own loss instead.')
    if options.pop("jit_compile", None) is True and ON_TENSORFLOW:
        warnings.warn("jit_compile is ignored: batches change in shape.", stacklevel=5)
    if options.pop("steps_per_execution", 1) != 1:
        raise ValueError("steps_per_execution must be 1, since batches change in shape.")
    if options.get("loss_weights") is not None:
        raise ValueError("loss_weights needs several outputs. sample_weight weighs examples.")


def compile_task(
    task: Any, optimizer: Any, loss: Any, given: dict[str, Any], options: dict[str, Any]
) -> tuple[Recipe, Objective]:
    loss = None if loss == "auto" else loss
    given = {name: value for name, value in given.items() if value is not None}
    _check_options(optimizer, loss, given, options)
    recipe = dataclasses.replace(Recipe.of(task.backbone), **given)
    optimizer = recipe.optimizer() if optimizer == "auto" else keras.optimizers.get(optimizer)
    if parts := optimizer.gradient_accumulation_steps:  # Keras would weigh all batches alike
        recipe = dataclasses.replace(recipe, **{"gradient_accumulation_steps": parts} | given)
        config = optimizer.get_config() | {"gradient_accumulation_steps": None}
        optimizer = type(optimizer).from_config(config)
    takes_logits = _take_logits([options.get("metrics"), options.get("weighted_metrics")])
    internals.forget_compiled_metrics(task)
    keras.Model.compile(
        task, optimizer, loss=loss, jit_compile=False, auto_scale_loss=False, **options
    )
    metrics = internals.compiled_metrics(task)

    unweighted = len(keras.tree.flatten(options.get("metrics") or []))

    def update_metrics(
        target_ids: Tensor, log_probs: Tensor, mask: Tensor, weights: Tensor
    ) -> None:
        """Keras would show the padding to a metric that takes no weights."""
        build_metrics(task)
        predictions = log_probs if takes_logits else ops.exp(log_probs)
        for at, metric in enumerate(metrics.metrics):
            metric.update_state(target_ids, predictions, mask if at < unweighted else weights)

    return recipe, Objective(
        task.backbone, recipe.label_smoothing, loss, metrics and update_metrics
    )


def _take_logits(metrics: Any) -> bool:
    """All metrics get the same predictions. Those that only rank them can take either kind."""
    objects = [each for each in keras.tree.flatten(metrics) if each is not None]
    flags = [
        hasattr(each, "get_config") and each.get_config().get("from_logits") for each in objects
    ]
    for metric, flag in zip(objects, flags, strict=True):
        name = (
            metric
            if isinstance(metric, str)
            else getattr(metric, "__name__", type(metric).__name__)
        )
        if any(flags) and not (flag or "acc" in name.lower()):
            raise ValueError(
                f"One metric has from_logits=True, but {name} needs probabilities. Make them agree."
            )
    return any(flags)


def build_metrics(task: Any) -> None:
    """A compiled step cannot make variables."""
    if (metrics := internals.compiled_metrics(task)) and not metrics.built:
        size = task.backbone.output_layer.vocabulary_size
        metrics.build(ops.zeros((1,), "int32"), ops.zeros((1, size)))


def check_trainable(task: Any) -> None:
    if not task.trainable_weights:
        raise ValueError("Every weight is frozen, so there is nothing to train.")
    # Search runs `step` and training runs `call`, so a subclass must change both or neither.
    for each in type(task.backbone).__mro__:
        if {"call", "read"} & vars(each).keys():
            return
        if "step" in vars(each):
            raise ValueError(
                f"{each.__name__} overrides step but not call, so it would train its parent's "
                "equation. Override both, and test them with kerasmt.testing.check_backbone."
            )


def suit_precision(task: Any, scales_loss: bool, has_own_step: bool) -> None:
    """Float16 needs its loss scaled, and Muon's products are faster in bfloat16."""
    inner = innermost(task.optimizer)
    if scales_loss and task.training_dtype == "mixed_float16":
        if has_own_step:
            message = "A train_step of your own may not scale its loss, so it trains in float32."
            warnings.warn(message, stacklevel=5)
            task.training_dtype = "float32"
        elif inner is task.optimizer:
            task.optimizer = keras.optimizers.LossScaleOptimizer(inner)
    if isinstance(inner, ScheduledMuon):
        inner.iteration_dtype = "bfloat16" if "bfloat16" in task.training_dtype else "float32"
