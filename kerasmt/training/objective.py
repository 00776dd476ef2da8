"""The loss of one batch, summed over its tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
from keras import ops

from kerasmt.kernels.gather import take_rows
from kerasmt.kernels.tensors import ON_TENSORFLOW, Nested, Tensor
from kerasmt.layers.output import BARRED, cross_entropy
from kerasmt.layers.sequences import END, position_rows, positions
from kerasmt.models.backbone import Backbone
from kerasmt.tokens.batches import Batch


def _token_rows(batch: Batch, values: Nested) -> list[Nested]:
    """The target ids, the mask, the weights and `values`, with a row for each target token.

    JAX needs fixed shapes, so there the padding keeps its rows.
    """
    rows = position_rows([batch["target_ids"], batch["mask"], batch["weights"], values])
    return take_rows(rows, ops.nonzero(rows[1])[0]) if ON_TENSORFLOW else rows


def _stock_losses(loss: Any, log_probs: Tensor, target_ids: Tensor) -> Tensor:
    """Give a Keras loss the labels and the predictions in the form that it expects."""
    function, call = getattr(loss, "fn", loss), getattr(loss, "call", loss)
    name = getattr(function, "__name__", type(function).__name__.lower())
    wants_one_hot = function.__module__.startswith("keras.") and "sparse" not in name
    labels = ops.one_hot(target_ids, log_probs.shape[-1]) if wants_one_hot else target_ids
    predictions = log_probs if getattr(loss, "from_logits", False) else ops.exp(log_probs)
    if len((losses := call(labels, predictions)).shape):
        return losses
    # It returns a mean, which would take in the rows that do not count.
    return ops.vectorized_map(lambda row: call(*row), (labels[:, None], predictions[:, None]))


@dataclass(frozen=True)
class Objective:
    """Cross-entropy with label smoothing on the fused path, or a Keras loss on the plain one.

    Attributes:
        label_smoothing: For the default loss.
        loss: A Keras loss to use instead.
        update_metrics: Gets the target ids, the log-probabilities, the mask and the weights.
    """

    backbone: Backbone
    label_smoothing: float
    loss: Any
    update_metrics: Callable[[Tensor, Tensor, Tensor, Tensor], Any] | None

    def __call__(self, batch: Batch, state: Nested, training: bool) -> tuple[Tensor, Nested]:
        """Return the sums of (loss, -log P, tokens), and the state to carry over, if any."""
        if "previous_ids" in batch:
            features, state = self.backbone.read(batch["previous_ids"], state, training=training)
        else:
            features = self.backbone(_inputs(batch), training=training)
        target_ids, is_real, weights, features = _token_rows(batch, features)
        output = self.backbone.output_layer
        every = output(features) if self.loss is not None or self.update_metrics else None
        self._measure(target_ids, every, is_real, weights)
        if self.loss is None:
            terms = output.target_losses(features, target_ids, self.label_smoothing, training)
        else:
            terms = self._terms(every, target_ids)
        return self._sums(batch, *terms, is_real, weights), state

    def sums_from(self, batch: Batch, predictions: Tensor) -> Tensor:
        """The same sums, from the logits or log-probabilities of every token at every position."""
        target_ids, is_real, weights, logits = _token_rows(batch, predictions)
        terms = self._terms(ops.log_softmax(ops.cast(logits, "float32")), target_ids)
        return self._sums(batch, *terms, is_real, weights)

    def measure(self, batch: Batch, predictions: Tensor) -> None:
        if self.update_metrics:
            target_ids, is_real, weights, logits = _token_rows(batch, predictions)
            self._measure(target_ids, ops.log_softmax(logits), is_real, weights)

    def _measure(self, target_ids: Tensor, every: Tensor, is_real: Tensor, weights: Tensor) -> None:
        if not self.update_metrics:
            return
        if not self.backbone.output_layer.predict_end:  # an end that it forces is certain
            certain_end = ops.where(ops.equal(positions(every.shape[-1]), END), 0.0, BARRED)
            every = ops.where(ops.equal(target_ids, END)[:, None], certain_end, every)
        self.update_metrics(target_ids, every, ops.cast(is_real, "float32"), weights)

    def _terms(self, every: Tensor, target_ids: Tensor) -> tuple[Tensor, Tensor]:
        """A forced end costs nothing. The loss sees neither it nor its barred column."""
        first = int(not self.backbone.output_layer.predict_end)
        every, outcomes = every[:, first:], ops.maximum(target_ids - first, 0)
        chosen, losses = cross_entropy(every, outcomes, self.label_smoothing, 0)
        if self.loss is not None:
            losses = _stock_losses(keras.losses.get(self.loss), every, outcomes)
        is_free = target_ids >= first
        return ops.where(is_free, chosen, 0.0), ops.where(is_free, losses, 0.0)

    def _sums(
        self, batch: Batch, log_probs: Tensor, losses: Tensor, is_real: Tensor, weights: Tensor
    ) -> Tensor:
        priors = ops.where(batch["mask"][:, 0], self.backbone.log_prior(_inputs(batch)), 0.0)
        loss = ops.sum(losses * weights) - ops.sum(priors * batch["weights"][:, 0])
        surprise = -ops.sum(ops.where(is_real, log_probs, 0.0)) - ops.sum(priors)
        return ops.stack([loss, surprise, ops.sum(ops.cast(is_real, "float32"))])


def _inputs(batch: Batch) -> dict[str, Tensor]:
    return {name: batch[name] for name in ("source_ids", "target_ids") if name in batch}
