"""One update: sum the loss, divide by the whole batch's tokens, reduce over replicas, then clip.

Keras would average each replica's loss and clip each replica's gradient, which gives another
update whenever the replicas' sentences differ in length.
"""

from collections.abc import Callable

import keras
import tensorflow as tf

from kerasmt.kernels import xla
from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.tokens.batches import Batch
from kerasmt.training.muon import ScheduledMuon
from kerasmt.training.optimizer import ScheduledAdam, innermost
from kerasmt.training.precision import computing_in

_FEWEST_WEIGHTS_TO_COMPILE = 500_000


def batch_gradients(
    model: keras.Model,
    sums_of: Callable[[Batch, Nested, bool], tuple[Tensor, Nested]],
    batch: Batch,
    state: Nested,
    tokens: Tensor,
) -> tuple[list[Tensor], Tensor, Nested]:
    """Return this part's share of the gradient for a batch of `tokens`, its sums, and the state."""
    with tf.GradientTape() as tape, computing_in(model.backbone, model.training_dtype):
        sums, state = sums_of(batch, state, True)
        loss = model.optimizer.scale_loss(sums[0] / tokens)
    weights = [weight.value for weight in model.trainable_weights]
    gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
    return [tf.convert_to_tensor(gradient) for gradient in gradients], sums, state


def accumulate(
    compute: Callable[[Batch], tuple[list[Tensor], Tensor]],
    batch: Batch,
    parts: int,
    weights: list[keras.Variable],
) -> tuple[list[Tensor], Tensor]:
    """Add up the gradients and sums of a batch's parts, with one part in memory at a time."""

    def add(index: Tensor, totals: Nested) -> Nested:
        part = {key: value[index::parts] for key, value in batch.items()}
        return index + 1, tf.nest.map_structure(
            lambda total, more: tf.ensure_shape(total + more, total.shape), totals, compute(part)
        )

    zeros = ([tf.zeros(weight.shape) for weight in weights], tf.zeros(3))
    return tf.while_loop(lambda index, _: index < parts, add, (0, zeros), parallel_iterations=1)[1]


def apply_gradients(
    optimizer: keras.Optimizer, gradients: list[Tensor], weights: list[keras.Variable]
) -> None:
    inner = innermost(optimizer)
    if tf.distribute.has_strategy():
        _apply_on_replica(optimizer, gradients, weights)
        return

    def update(gradients: list[Tensor]) -> None:
        optimizer.apply(gradients, weights)

    large = sum(weight.shape.num_elements() for weight in weights) >= _FEWEST_WEIGHTS_TO_COMPILE
    has_products = isinstance(inner, ScheduledMuon)  # XLA's are slow on a CPU
    if large and not has_products and not xla.has_gpu() and not tf.executing_eagerly():
        # The weights' shapes never change, so one compilation fuses any optimiser's passes.
        update = tf.function(update, jit_compile=True, autograph=False)
    update(gradients)


def _apply_on_replica(
    optimizer: keras.Optimizer, gradients: list[Tensor], weights: list[keras.Variable]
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
