"""The loss of one batch, summed over its tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.sequences import position_rows
from kerasmt.models.backbone import Backbone
from kerasmt.text.batches import Batch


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
        observe: Gets the target ids and the predicted probabilities, to update metrics.
    """

    label_smoothing: float = 0.0
    loss: Any = None
    observe: Callable[[Tensor, Tensor], Any] | None = None

    def __call__(
        self, backbone: Backbone, batch: Batch, state: Nested, training: bool
    ) -> tuple[Tensor, Nested]:
        """Return the sums of (loss, -log P, tokens), and the state to carry over, if any."""
        inputs: Batch = {
            name: batch[name] for name in ("source_ids", "target_ids") if name in batch
        }
        if "previous_ids" in batch:
            features, state = backbone.read(batch["previous_ids"], state, training=training)
        else:
            features = backbone(inputs, training=training)

        real = tf.where(tf.reshape(batch["mask"], (-1,)))[:, 0]
        features = tf.nest.map_structure(
            lambda rows: tf.gather(rows, real), position_rows(features)
        )
        target_ids = tf.gather(tf.reshape(batch["target_ids"], (-1,)), real)
        log_probs, losses = self._token_terms(backbone, features, target_ids, training)
        prior = tf.reduce_sum(tf.where(batch["mask"][:, 0], backbone.log_prior(inputs), 0.0))
        tokens = tf.cast(tf.size(real), tf.float32)
        sums = [tf.reduce_sum(losses) - prior, -tf.reduce_sum(log_probs) - prior, tokens]
        return tf.stack(sums), state

    def _token_terms(
        self, backbone: Backbone, features: Nested, target_ids: Tensor, training: bool
    ) -> tuple[Tensor, Tensor]:
        output = backbone.output_layer
        if self.loss is None and self.observe is None:
            return output.target_losses(features, target_ids, self.label_smoothing, training)

        forced = tf.equal(target_ids, 0) & (not output.predict_end)
        certain_end = tf.one_hot(0, output.vocabulary_size, 0.0, -1e9)
        every = tf.where(forced[:, None], certain_end, output(features))
        if self.observe:
            self.observe(target_ids, tf.exp(every))
        if self.loss is None:
            return output.target_losses(features, target_ids, self.label_smoothing, training)
        # With the barred symbol's -1e9 left in, a loss that smooths labels would be enormous.
        barred = tf.one_hot(0, output.vocabulary_size, not output.predict_end, False)
        shown = tf.where(barred, tf.reduce_min(every[:, 1:], axis=1, keepdims=True) - 20.0, every)
        losses = _stock_losses(keras.losses.get(self.loss), shown, target_ids)
        return tf.gather(every, target_ids, batch_dims=1), tf.where(forced, 0.0, losses)
