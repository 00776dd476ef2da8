"""Spreading a run over devices and machines."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.text.batches import Batches


def make_strategy(name: str) -> tf.distribute.Strategy:
    if name == "multi-worker":
        if not os.environ.get("TF_CONFIG"):
            raise ValueError("The multi-worker strategy reads TF_CONFIG, which is not set.")
        return tf.distribute.MultiWorkerMirroredStrategy()
    if name == "mirrored" or (name == "auto" and len(tf.config.get_visible_devices("GPU")) > 1):
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Whether this process is the one that writes."""
    return not _has_workers(strategy) or strategy.extended.should_checkpoint


def _has_workers(strategy: tf.distribute.Strategy) -> bool:
    if not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
        return False
    return strategy.num_replicas_in_sync > len(strategy.extended.worker_devices)


def from_chief(strategy: tf.distribute.Strategy, read: Callable[[], bytes]) -> bytes:
    """Give every worker what `read` returns on the chief. They need share no disk."""
    if not _has_workers(strategy):
        return read()

    @tf.function(autograph=False)
    def total(values: Tensor) -> Tensor:
        def share() -> Tensor:
            first = tf.equal(tf.distribute.get_replica_context().replica_id_in_sync_group, 0)
            return values * tf.cast(first, values.dtype)

        return strategy.reduce("SUM", strategy.run(share), axis=None)

    data = read() if is_chief(strategy) else b""
    size = int(total(tf.constant([len(data)], tf.int64))[0])
    words = np.frombuffer(data.ljust(size // 8 * 8 + 8, b"\0"), np.int64)
    return total(tf.constant(words)).numpy().tobytes()[:size]


def batch_dataset(
    strategy: tf.distribute.Strategy,
    batches: Batches,
    first_step: Callable[[], int] = lambda: 0,
    multiple: int = 1,
) -> Any:
    """An endless data set that gives each replica its share of each batch in turn.

    `first_step` is read when iteration begins, which is after a callback has restored a run.
    """
    example = batches.shard(0)
    types = [tf.as_dtype(value.dtype) for value in example.values()]

    def worker_dataset(context: tf.distribute.InputContext) -> tf.data.Dataset:
        replicas = context.num_replicas_in_sync
        local = replicas // context.num_input_pipelines

        def make(element: np.int64) -> list[Any]:
            step, replica = divmod(int(element), local)
            index = context.input_pipeline_id * local + replica
            return list(batches.shard(first_step() + step, index, replicas, multiple).values())

        def fetch(element: Tensor) -> Nested:
            values = zip(example, tf.numpy_function(make, [element], types), strict=True)
            return {
                key: tf.ensure_shape(value, [None] * example[key].ndim) for key, value in values
            }

        fetch = tf.autograph.experimental.do_not_convert(fetch)
        return tf.data.Dataset.counter().map(fetch).prefetch(2 * local)

    return strategy.distribute_datasets_from_function(worker_dataset)
