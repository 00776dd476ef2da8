"""A step on JAX: a program for each of a few shapes, which sees the batch of all devices whole."""

import inspect
import operator
from collections.abc import Callable, Iterable
from typing import Any

import jax
import keras
import numpy as np

from kerasmt.kernels.on_jax import Compiled, Variables, assign, stateless
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.tokens.batches import Batch, in_few_widths
from kerasmt.training.keras_data import Outcome, outcome_of, zero_totals
from kerasmt.training.optimizer import set_progress


class Step:
    """Runs a task's `train_step` or `test_step` on a batch."""

    def __init__(self, task: Any, training: bool, variables: Variables) -> None:
        self._task, self._training = task, training
        self._name = "train_step" if training else "test_step"
        if "state" in inspect.signature(getattr(task, self._name)).parameters:
            raise TypeError(f"A task's {self._name} takes only `data`, on JAX too.")
        self._compiled = Compiled(self._pure, [task.backbone], variables)

    def prepare(self, batches: Iterable[Batch], state: Nested) -> None:
        """Compile for the shapes of these batches, side by side."""
        if not self._task.run_eagerly:
            by_shape = {batch["mask"].shape: batch for batch in map(in_few_widths, batches)}
            self._compiled.prepare(self._arguments(each, state, 0.0) for each in by_shape.values())

    def __call__(
        self, batch: Batch, state: Nested, progress: float, signals: np.ndarray
    ) -> tuple[Outcome, Tensor]:
        """Return the outcome and the `signals`, which no other worker has a say in."""
        run = self._pure if self._task.run_eagerly else self._compiled
        return run(*self._arguments(in_few_widths(batch), state, progress)), signals

    def _arguments(self, batch: Batch, state: Nested, progress: float) -> tuple[Any, ...]:
        shared_out = self._task.trainer.devices.shared_out
        return jax.tree.map(shared_out, batch), state, np.float32(progress)

    def _pure(self, batch: Batch, state: Nested, progress: Tensor) -> Outcome:
        if self._training:
            set_progress(self._task.optimizer, progress)
        return outcome_of(getattr(self._task, self._name), batch, state)


def accumulate(
    compute: Callable[[Batch], Nested],
    batch: Batch,
    parts: int,
    weights: Variables,
    others: Variables,
) -> Nested:
    """Add up the results for a batch's parts, with one part in memory at a time."""

    def add(so_far: Nested, part: Batch) -> tuple[Nested, None]:
        totals, values = so_far
        more, changes = stateless(compute, [*weights, *others], [*fixed, *values], part)
        values = [changes.get(at, value) for at, value in enumerate(values, len(weights))]
        return (jax.tree.map(operator.add, totals, more), values), None

    fixed, start = [weight.value for weight in weights], [other.value for other in others]
    by_part = jax.tree.map(lambda a: a.reshape(-1, parts, *a.shape[1:]).swapaxes(0, 1), batch)
    (totals, values), _ = jax.lax.scan(add, (zero_totals(weights), start), by_part)
    assign(others, dict(enumerate(values)))
    return totals


def apply_gradients(
    optimizer: keras.Optimizer, gradients: list[Tensor], weights: Variables
) -> None:
    groups = weights, optimizer.variables
    values, state = ([variable.value for variable in group] for group in groups)
    for group, new in zip(groups, optimizer.stateless_apply(state, gradients, values), strict=True):
        assign(group, dict(enumerate(new)))
