"""The loss of one batch, summed over its tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.output import BARRED
from kerasmt.layers.sequences import END, position_rows, sentence_mask
from kerasmt.models.backbone import Backbone
from kerasmt.tokens.batches import Batch


def as_keras_data(batch: Batch) -> tuple[dict[str, Tensor], Tensor, Tensor]:
    """`(x, y, sample_weight)`, with a weight for each token, which is zero at the padding."""
    x = {name: ids for name, ids in batch.items() if name.endswith("_ids")}
    weights = _token_weights(batch.get("weights"), batch["mask"])
    return x | {"padding_mask": batch["mask"]}, batch["target_ids"], weights


def as_batch(x: Any, y: Tensor = None, sample_weight: Tensor = None) -> Batch:
    """Undo `as_keras_data`. What the preprocessor returns will also do for `x`."""
    x = dict(x or {}) | ({} if y is None else {"target_ids": y})
    batch = {name: tf.convert_to_tensor(ids) for name, ids in x.items() if name.endswith("_ids")}
    mask = x["padding_mask"] if "padding_mask" in x else sentence_mask(batch["target_ids"])
    weights = x.get("weight") if sample_weight is None else sample_weight
    return batch | {"mask": mask, "weights": _token_weights(weights, mask)}


def _token_weights(weights: Tensor | None, mask: Tensor) -> Tensor:
    weights = tf.cast(1.0 if weights is None else weights, tf.float32)
    return tf.cast(mask, tf.float32) * (weights[:, None] if weights.shape.rank == 1 else weights)


def real_rows(batch: Batch, *values: Nested) -> list[Nested]:
    """The target ids, their weights and `values`, with a row for each real target token."""
    real = tf.where(tf.reshape(batch["mask"], (-1,)))[:, 0]
    rows = position_rows([batch["target_ids"], batch["weights"], *values])
    return tf.nest.map_structure(lambda each: tf.gather(each, real), rows)


def _stock_losses(loss: Any, log_probs: Tensor, target_ids: Tensor) -> Tensor:
    """Give a Keras loss the labels and the predictions in the form that it expects."""
    function = getattr(loss, "fn", loss)
    wants_one_hot = function.__module__.startswith("keras.") and "sparse" not in getattr(
        function, "__name__", type(function).__name__.lower()
    )
    labels = tf.one_hot(target_ids, log_probs.shape[-1]) if wants_one_hot else target_ids
    predictions = log_probs if getattr(loss, "from_logits", False) else tf.exp(log_probs)
    return getattr(loss, "call", loss)(labels, predictions)


@dataclass(frozen=True)
class Objective:
    """Cross-entropy with label smoothing on the fused path, or a Keras loss on the plain one.

    Attributes:
        label_smoothing: For the default loss.
        loss: A Keras loss to use instead.
        observe: Gets the target ids, the log-probabilities and the weights, to update metrics.
    """

    label_smoothing: float = 0.0
    loss: Any = None
    observe: Callable[[Tensor, Tensor, Tensor], Any] | None = None

    def __call__(
        self, backbone: Backbone, batch: Batch, state: Nested, training: bool
    ) -> tuple[Tensor, Nested]:
        """Return the sums of (loss, -log P, tokens), and the state to carry over, if any."""
        if "previous_ids" in batch:
            features, state = backbone.read(batch["previous_ids"], state, training=training)
        else:
            features = backbone(_inputs(batch), training=training)
        target_ids, weights, features = real_rows(batch, features)
        output = backbone.output_layer
        every = output(features) if self.loss is not None or self.observe else None
        if self.observe:
            self.observe(target_ids, with_forced_ends(backbone, every, target_ids), weights)
        if self.loss is None:
            terms = output.target_losses(features, target_ids, self.label_smoothing, training)
        else:
            terms = self._terms(backbone, every, target_ids)
        return _sums(backbone, batch, *terms, weights), state

    def sums_from(self, backbone: Backbone, batch: Batch, predictions: Tensor) -> Tensor:
        """The same sums, from the logits or log-probabilities of every token at every position."""
        target_ids, weights, logits = real_rows(batch, predictions)
        terms = self._terms(backbone, tf.nn.log_softmax(tf.cast(logits, tf.float32)), target_ids)
        return _sums(backbone, batch, *terms, weights)

    def _terms(
        self, backbone: Backbone, every: Tensor, target_ids: Tensor
    ) -> tuple[Tensor, Tensor]:
        """A forced end costs nothing. The loss sees neither it nor its barred column."""
        first = int(not backbone.output_layer.predict_end)
        rows = tf.where(target_ids >= first)
        every, outcomes = (
            tf.gather_nd(every, rows)[:, first:],
            tf.gather_nd(target_ids, rows) - first,
        )
        chosen = tf.gather(every, outcomes, batch_dims=1)
        if self.loss is None:
            losses = -(1 - self.label_smoothing) * chosen - self.label_smoothing * tf.reduce_mean(
                every, axis=1
            )
        else:
            losses = _stock_losses(keras.losses.get(self.loss), every, outcomes) + tf.zeros_like(
                chosen
            )
        size = tf.shape(target_ids, tf.int64)
        return tf.scatter_nd(rows, chosen, size), tf.scatter_nd(rows, losses, size)


def with_forced_ends(backbone: Backbone, every: Tensor, target_ids: Tensor) -> Tensor:
    """Log-probabilities in which an end that the backbone forces is certain."""
    if backbone.output_layer.predict_end:
        return every
    certain_end = tf.one_hot(END, every.shape[-1], 0.0, BARRED)
    return tf.where(tf.equal(target_ids, END)[:, None], certain_end, every)


def _inputs(batch: Batch) -> dict[str, Tensor]:
    return {name: batch[name] for name in ("source_ids", "target_ids") if name in batch}


def _sums(
    backbone: Backbone, batch: Batch, log_probs: Tensor, losses: Tensor, weights: Tensor
) -> Tensor:
    priors = tf.where(batch["mask"][:, 0], backbone.log_prior(_inputs(batch)), 0.0)
    loss = tf.reduce_sum(losses * weights) - tf.reduce_sum(priors * batch["weights"][:, 0])
    surprise = -tf.reduce_sum(log_probs) - tf.reduce_sum(priors)
    return tf.stack([loss, surprise, tf.cast(tf.size(weights), tf.float32)])
