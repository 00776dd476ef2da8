"""Keras's `train_step`, `test_step` and `compute_loss`, as they are on either backend.

An update sums the loss, divides by the whole batch's tokens, adds up the replicas and then clips.
Keras would average each replica's loss and clip each replica's gradient, which gives another
update whenever the replicas' sentences differ in length.
"""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import keras
from keras import ops

from kerasmt._support.internals import all_layers
from kerasmt.kernels.backend import gradients
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.tokens.batches import Batch
from kerasmt.training.backend import accumulate, apply_gradients, in_training_forms
from kerasmt.training.keras_data import SHARE, STATE, as_batch, as_keras_data, as_logs, count_tokens
from kerasmt.training.objective import Objective


@contextmanager
def computing_in(model: keras.Layer, policy: str) -> Iterator[None]:
    """Give a model's layers a policy while a step is traced. Keras's global policy stays."""
    layers = [layer for layer in all_layers(model) if not getattr(layer, "has_own_dtype", False)]
    before = [(layer, layer.dtype_policy) for layer in layers]
    for layer, _ in before:
        layer.dtype_policy = policy
    try:
        yield
    finally:
        for layer, old in before:
            layer.dtype_policy = old


def other_variables(task: keras.Model) -> list[keras.Variable]:
    """What a step may read or assign, beside the weights that it trains."""
    every = [*task.non_trainable_variables, *task.metrics_variables, *task.optimizer.variables]
    return list({id(variable): variable for variable in every}.values())


@dataclass(frozen=True)
class Steps:
    """`parts` batches make an update. `overridden` names the methods that a subclass has."""

    task: Any
    objective: Objective
    parts: int
    overridden: frozenset[str]

    @property
    def is_fused(self) -> bool:
        return self.overridden.isdisjoint({"call", "compute_loss", "compute_metrics"})

    def train(self, data: Any) -> dict[str, Nested]:
        task, (x, y, sample_weight) = self.task, keras.utils.unpack_x_y_sample_weight(data)
        batch, state = as_batch(x, y, sample_weight), x.get(STATE, ())
        backbone, weights, others = task.backbone, task.trainable_weights, other_variables(task)
        scale = x.get(SHARE, 1.0) / ops.maximum(count_tokens(batch), 1)

        def gradients_of(part: Batch) -> tuple[list[Tensor], Nested]:
            def loss_of() -> tuple[Tensor, Nested]:
                with computing_in(backbone, task.training_dtype), in_training_forms(backbone):
                    sums, new_state = self._sums(part, state, training=True)
                return task.optimizer.scale_loss(sums[0] * scale), (sums, new_state)

            return gradients(loss_of, weights, others)

        if self.parts == 1:
            found, (sums, state) = gradients_of(batch)
        else:
            found, (sums, _) = accumulate(gradients_of, batch, self.parts, weights, others)
        apply_gradients(task.optimizer, found, weights)
        return as_logs(sums, state)

    def test(self, data: Any) -> dict[str, Nested]:
        x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
        return as_logs(*self._sums(as_batch(x, y, sample_weight), x.get(STATE, ()), training=False))

    def mean_loss(self, x: Any, y: Tensor, y_pred: Tensor, sample_weight: Tensor) -> Tensor:
        sums = self.objective.sums_from(as_batch(x, y, sample_weight), y_pred)
        # As in Keras, a step of one's own sums the replicas' gradients.
        return (sums[0] / ops.maximum(sums[2], 1) + self._penalty()) * (x or {}).get(SHARE, 1.0)

    def _sums(self, batch: Batch, state: Nested, training: bool) -> tuple[Tensor, Nested]:
        """Of the loss, of -log P and of the tokens."""
        if self.is_fused:
            sums, state = self.objective(batch, state, training)
            return sums + ops.stack([self._penalty() * sums[2] * training, 0.0, 0.0]), state
        # A share that is all filler would make a mean of nothing. Its stand-in counts for none.
        task, is_empty = self.task, ops.equal(count_tokens(batch), 0)
        mask, weights = batch["mask"] | is_empty, batch["weights"] + ops.cast(is_empty, "float32")
        x, y, sample_weight = as_keras_data(batch | {"mask": mask, "weights": weights})
        y_pred = task(x, training=training)
        takes_training = "training" in inspect.signature(task.compute_loss).parameters
        options = {"training": training} if takes_training else {}
        loss = task.compute_loss(x, y, y_pred, sample_weight, **options)
        x, y, sample_weight = as_keras_data(batch)
        task.compute_metrics(x, y, y_pred, sample_weight)
        _, surprise, tokens = ops.unstack(self.objective.sums_from(batch, y_pred), 3)
        total = ops.mean(ops.cast(loss, "float32")) * tokens
        return ops.stack([total, ops.stop_gradient(surprise), tokens]), state

    def _penalty(self) -> Tensor:
        losses = (self.task if "call" in self.overridden else self.task.backbone).losses
        return sum((ops.cast(ops.sum(loss), "float32") for loss in losses), 0.0)
