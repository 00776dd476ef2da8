"""Keras's `train_step`, `test_step` and `compute_loss`, and the graphs that run them."""

import inspect
import threading
from collections.abc import Callable
from typing import Any

import keras
import keras_hub
import tensorflow as tf

from kerasmt._support import internals
from kerasmt.kernels.graphs import Graphs
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.tokens.batches import Batch
from kerasmt.training import update
from kerasmt.training.objective import (
    Objective,
    as_batch,
    as_keras_data,
    real_rows,
    with_forced_ends,
)
from kerasmt.training.optimizer import ScheduledAdam, innermost
from kerasmt.training.run import GraphStep


class _BesideTheData(threading.local):
    """What Keras's `data` and logs have no place for, while a replica's step is traced."""

    tokens: Tensor = None  # of the whole batch, over all replicas
    state: Nested = ()
    sums: Tensor = None
    logs: dict[str, Tensor] | None = None
    is_weighed_later = False

    def clear(self) -> None:
        vars(self).clear()


_BESIDE = _BesideTheData()


class Steps(keras_hub.models.Task):
    """A subclass may override `call`, `compute_loss`, `compute_metrics` or either step.

    `data` is `(x, y, sample_weight)`. `x` has the backbone's inputs and a `padding_mask`, `y` is
    the target ids, and `sample_weight` has a weight for each of them, which is zero at the padding.
    """

    training_dtype: str
    accumulation_steps: int
    _objective: Objective
    _metrics_take_logits: bool

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        """The log-probability of every token id at each target position."""
        return self.backbone.output_layer(self.backbone(inputs, training=training))

    def compute_loss(
        self,
        x: Any = None,
        y: Tensor = None,
        y_pred: Tensor = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """The weighted loss a token, and the layers' penalties. `y_pred` is what `call` returns."""
        sums = self._objective.sums_from(self.backbone, as_batch(x, y, sample_weight), y_pred)
        loss = sums[0] / tf.maximum(sums[2], 1) + self._penalty()
        # As in Keras, a step of one's own sums the replicas' gradients.
        replicas = tf.distribute.get_strategy().num_replicas_in_sync
        return loss if _BESIDE.is_weighed_later else loss / replicas

    def compute_metrics(
        self, x: Any, y: Tensor, y_pred: Tensor, sample_weight: Tensor = None
    ) -> dict[str, Tensor]:
        """Update the compiled metrics on the real tokens, and return every metric's result."""
        if self._objective.observe:
            target_ids, weights, logits = real_rows(as_batch(x, y, sample_weight), y_pred)
            every = with_forced_ends(self.backbone, tf.nn.log_softmax(logits), target_ids)
            self._observe(target_ids, every, weights)
        return keras.Model.get_metrics_result(self)

    def train_step(self, data: Any) -> dict[str, Tensor]:
        """Update the weights from this replica's share of a batch."""
        batch, weights = (
            as_batch(*keras.utils.unpack_x_y_sample_weight(data)),
            self.trainable_weights,
        )
        tokens = _count(batch) if _BESIDE.tokens is None else _BESIDE.tokens

        def gradients_of(part: Batch) -> tuple[list[Tensor], Tensor, Nested]:
            return update.batch_gradients(self, self._sums, part, _BESIDE.state, tokens)

        if self.accumulation_steps == 1:
            gradients, sums, _BESIDE.state = gradients_of(batch)
        else:
            gradients, sums = update.accumulate(
                lambda part: gradients_of(part)[:2], batch, self.accumulation_steps, weights
            )
        update.apply_gradients(self.optimizer, gradients, weights)
        return _logged(sums)

    def test_step(self, data: Any) -> dict[str, Tensor]:
        batch = as_batch(*keras.utils.unpack_x_y_sample_weight(data))
        sums, _BESIDE.state = self._sums(batch, _BESIDE.state, False)
        return _logged(sums)

    def _overrides(self, *names: str) -> bool:
        return any(getattr(type(self), name) is not getattr(Steps, name) for name in names)

    def _sums(self, batch: Batch, state: Nested, training: bool) -> tuple[Tensor, Nested]:
        """Of the loss, of -log P and of the tokens. Only the stock methods can be fused."""
        if not self._overrides("call", "compute_loss", "compute_metrics"):
            sums, state = self._objective(self.backbone, batch, state, training)
            return sums + tf.stack([self._penalty() * sums[2] * training, 0.0, 0.0]), state
        # A share that is all filler would make a mean of nothing. Its stand-in counts for none.
        is_empty = tf.equal(_count(batch), 0)
        stand_in = {
            "mask": batch["mask"] | is_empty,
            "weights": batch["weights"] + tf.cast(is_empty, tf.float32),
        }
        x, y, sample_weight = as_keras_data(batch | stand_in)
        y_pred = self(x, training=training)
        takes_training = "training" in inspect.signature(self.compute_loss).parameters
        _BESIDE.is_weighed_later = True
        loss = self.compute_loss(
            x, y, y_pred, sample_weight, **{"training": training} if takes_training else {}
        )
        _BESIDE.is_weighed_later = False
        x, y, sample_weight = as_keras_data(batch)
        self.compute_metrics(x, y, y_pred, sample_weight)
        _, surprise, tokens = tf.unstack(self._objective.sums_from(self.backbone, batch, y_pred))
        total = tf.reduce_mean(tf.cast(loss, tf.float32)) * tokens
        return tf.stack([total, tf.stop_gradient(surprise), tokens]), state

    def _penalty(self) -> Tensor:
        losses = self.losses if self._overrides("call") else self.backbone.losses
        return sum((tf.cast(tf.reduce_sum(loss), tf.float32) for loss in losses), 0.0)

    def _observe(self, target_ids: Tensor, log_probs: Tensor, weights: Tensor) -> None:
        predictions = log_probs if self._metrics_take_logits else tf.exp(log_probs)
        internals.compiled_metrics(self).update_state(target_ids, predictions, weights)

    def _graph_step(
        self, replica_step: Callable[[Any], Any], blank_state: Callable[[], Nested], training: bool
    ) -> GraphStep:
        strategy, optimizer = self.distribute_strategy, innermost(self.optimizer)
        replicas = strategy.num_replicas_in_sync
        if isinstance(strategy, tf.distribute.MirroredStrategy):
            internals.use_unique_collective_keys(strategy)

        @tf.autograph.experimental.do_not_convert
        def on_replica(batch: Batch, state: Nested, signals: Tensor) -> Nested:
            index = tf.distribute.get_replica_context().replica_id_in_sync_group
            share = (
                batch
                if replicas == 1
                else {name: each[index::replicas] for name, each in batch.items()}
            )
            _BESIDE.clear()
            _BESIDE.tokens, _BESIDE.state = _count(batch), state
            try:
                logs = _flat(replica_step(as_keras_data(share)))
                sums, new, ours = _BESIDE.sums, _BESIDE.state, _BESIDE.logs or {}
            finally:
                _BESIDE.clear()
            own = {
                name: tf.cast(value, tf.float32) / replicas
                for name, value in logs.items()
                if value is not ours.get(name)
            }
            kept = tf.nest.map_structure(lambda a, b: tf.cast(a, b.dtype), new, state)
            return (
                tf.concat([tf.zeros(3) if sums is None else sums, signals / replicas], 0),
                kept,
                own,
            )

        def run(batch: Batch, state: Nested, progress: Tensor, signals: Tensor) -> Nested:
            batch, progress, signals = tf.nest.map_structure(
                tf.convert_to_tensor, (batch, progress, signals)
            )
            state = tf.nest.map_structure(
                lambda a, b: tf.ensure_shape(a, [None, *b.shape[1:]]), state, blank_state()
            )
            if training and isinstance(optimizer, ScheduledAdam):
                optimizer.has_summed_gradients = False
                optimizer.progress.assign(progress)
            totals, state, own = strategy.run(
                on_replica, (batch, state, tf.ensure_shape(signals, [2]))
            )
            totals, own = tf.nest.map_structure(
                lambda each: strategy.reduce("SUM", each, axis=None), (totals, own)
            )
            return totals[:3], totals[3:], state, own

        return run if self.run_eagerly else Graphs(run)


def _flat(logs: dict[str, Any]) -> dict[str, Tensor]:
    """The compiled metrics' result is a dictionary of its own."""
    flat: dict[str, Tensor] = {}
    for name, value in logs.items():
        flat |= _flat(value) if isinstance(value, dict) else {name: value}
    return flat


def _count(batch: Batch) -> Tensor:
    return tf.reduce_sum(tf.cast(batch["mask"], tf.float32))


def _logged(sums: Tensor) -> dict[str, Tensor]:
    loss, surprise = tf.unstack(sums[:2] / tf.maximum(sums[2], 1), 2)
    _BESIDE.sums, _BESIDE.logs = sums, {"loss": loss, "perplexity": tf.exp(surprise)}
    return dict(_BESIDE.logs)
