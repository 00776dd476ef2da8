"""Scoring given targets: the check on every search."""

from keras import ops

from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.sequences import position_rows, sentence_mask
from kerasmt.models.backbone import Backbone


def feature_log_probs(backbone: Backbone, features: Nested, target_ids: Tensor) -> Tensor:
    """The log-probability of each target token, from features of shape (batch, time, width)."""
    rows = position_rows(features)
    log_probs, _ = backbone.output_layer.target_losses(rows, ops.reshape(target_ids, (-1,)))
    return ops.reshape(log_probs, ops.shape(target_ids))


def target_log_probs(backbone: Backbone, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Each target token's log-probability, zero at the padding, and each target's log prior."""
    target_ids = inputs["target_ids"]
    log_probs = feature_log_probs(backbone, backbone(inputs), target_ids)
    return ops.where(sentence_mask(target_ids), log_probs, 0.0), backbone.log_prior(inputs)
