"""A step on TensorFlow: one graph for batches of every shape, run on each replica."""

from collections.abc import Callable, Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasmt._support import internals
from kerasmt.kernels import xla
from kerasmt.kernels.on_tensorflow import Compiled, Variables, fused
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.tokens.batches import Batch
from kerasmt.training.keras_data import Outcome, count_tokens, outcome_of, zero_totals
from kerasmt.training.muon import ScheduledMuon
from kerasmt.training.optimizer import ScheduledAdam, innermost, set_progress

_FEWEST_WEIGHTS_TO_FUSE = 500_000


class Step:
    """Runs a task's `train_step` or `test_step` on a batch."""

    def __init__(self, task: Any, training: bool, variables: Variables) -> None:
        self._task, self._training, self._strategy = task, training, task.trainer.devices.strategy
        if isinstance(self._strategy, tf.distribute.MirroredStrategy):
            internals.use_unique_collective_keys(self._strategy)
        self._run = self._on_all if task.run_eagerly else Compiled(self._on_all, [task.backbone])

    def prepare(self, batches: Iterable[Batch], state: Nested) -> None:
        """The one graph is traced at the first call."""

    def __call__(
        self, batch: Batch, state: Nested, progress: float, signals: np.ndarray
    ) -> tuple[Outcome, Tensor]:
        """Return the outcome, and the mean of all workers' `signals`."""
        return self._run(batch, state, np.float32(progress), signals)

    def _on_all(self, batch: Batch, state: Nested, progress: Tensor, signals: Tensor) -> Nested:
        task, strategy = self._task, self._strategy
        batch, signals = tf.nest.map_structure(tf.convert_to_tensor, (batch, signals))
        if tf.nest.flatten(state):  # a graph's inputs have no sizes
            blank = task.backbone.blank_state(1)
            state = tf.nest.map_structure(
                lambda a, b: tf.ensure_shape(a, [None, *b.shape[1:]]), state, blank
            )
        if self._training:
            set_progress(task.optimizer, progress)
        *shares, state = strategy.run(
            self._on_replica, (batch, state, tf.ensure_shape(signals, [2]))
        )
        totals, logs = tf.nest.map_structure(
            lambda each: strategy.reduce("SUM", each, None), shares
        )
        return Outcome(totals[:3], logs, state), totals[3:]

    @tf.autograph.experimental.do_not_convert
    def _on_replica(self, batch: Batch, state: Nested, signals: Tensor) -> Nested:
        replicas, share = self._strategy.num_replicas_in_sync, None
        if replicas > 1:
            index = tf.distribute.get_replica_context().replica_id_in_sync_group
            whole, batch = batch, {name: each[index::replicas] for name, each in batch.items()}
            share = count_tokens(batch) / count_tokens(whole)
        step = self._task.train_step if self._training else self._task.test_step
        sums, logs, state = outcome_of(step, batch, state, share)
        means = {name: value / replicas for name, value in logs.items()}
        return tf.concat([sums, signals / replicas], 0), means, state


def accumulate(
    compute: Callable[[Batch], Nested],
    batch: Batch,
    parts: int,
    weights: Variables,
    others: Variables,
) -> Nested:
    """Add up the results for a batch's parts, with one part in memory at a time."""

    def add(index: Tensor, totals: Nested) -> Nested:
        part = {key: value[index::parts] for key, value in batch.items()}
        return index + 1, tf.nest.map_structure(
            lambda total, more: tf.ensure_shape(total + more, total.shape), totals, compute(part)
        )

    start = 0, zero_totals(weights)
    return tf.while_loop(lambda index, _: index < parts, add, start, parallel_iterations=1)[1]


def apply_gradients(
    optimizer: keras.Optimizer, gradients: list[Tensor], weights: Variables
) -> None:
    if tf.distribute.has_strategy():
        _apply_on_replica(optimizer, gradients, weights)
        return

    def update(gradients: list[Tensor]) -> None:
        optimizer.apply(gradients, weights)

    is_large = sum(weight.shape.num_elements() for weight in weights) >= _FEWEST_WEIGHTS_TO_FUSE
    has_products = isinstance(innermost(optimizer), ScheduledMuon)  # XLA's are slow on a CPU
    is_worth_it = is_large and (xla.has_gpu() or not has_products) and not tf.executing_eagerly()
    (fused(update) if is_worth_it else update)(gradients)


def _apply_on_replica(
    optimizer: keras.Optimizer, gradients: list[Tensor], weights: Variables
) -> None:
    replica, inner = tf.distribute.get_replica_context(), innermost(optimizer)
    clips = inner.clipnorm or inner.global_clipnorm or inner.clipvalue
    if isinstance(inner, ScheduledAdam):
        gradients, inner.has_summed_gradients = replica.all_reduce("SUM", gradients), True
    elif clips or inner is not optimizer:
        # A stock optimiser clips, or looks for overflow, and only then sums. So one replica hands
        # in the sum, and the rest zero.
        first = tf.cast(tf.equal(replica.replica_id_in_sync_group, 0), tf.float32)
        gradients = [gradient * first for gradient in replica.all_reduce("SUM", gradients)]
    optimizer.apply(gradients, weights)
