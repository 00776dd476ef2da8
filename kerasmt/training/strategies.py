"""Spreading a run over devices and machines."""

import functools
import io
import os
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

from kerasmt.kernels.graphs import Graph
from kerasmt.kernels.tensors import Tensor

_BLOCK_BYTES = 1 << 17


def make_strategy(name: str) -> tf.distribute.Strategy:
    if name == "multi-worker":
        if not os.environ.get("TF_CONFIG"):
            raise ValueError("The multi-worker strategy reads TF_CONFIG, which is not set.")
        return tf.distribute.MultiWorkerMirroredStrategy()
    if name == "mirrored" or (name == "auto" and len(tf.config.get_visible_devices("GPU")) > 1):
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def device_name() -> str:
    if not (gpus := tf.config.get_visible_devices("GPU")):
        return "CPU"
    return tf.config.experimental.get_device_details(gpus[0]).get("device_name", "GPU")


def warn_of_an_unused_gpu() -> None:
    has_card = Path("/dev/nvidia0").exists() and "CUDA_VISIBLE_DEVICES" not in os.environ
    if has_card and not tf.config.list_physical_devices("GPU"):
        warnings.warn(
            "TensorFlow cannot use this machine's NVIDIA GPU, so training is on the CPU. "
            'Install CUDA\'s libraries with `pip install ".[gpu]"`.',
            stacklevel=4,
        )


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Whether this process is the one that writes."""
    return not has_workers(strategy) or strategy.extended.should_checkpoint


def has_workers(strategy: tf.distribute.Strategy) -> bool:
    if not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
        return False
    return strategy.num_replicas_in_sync > len(strategy.extended.worker_devices)


@functools.cache
def _broadcast(strategy: tf.distribute.Strategy) -> Graph:
    """Of one block, since a reduction keeps its shape. The others add zeros to the chief's."""

    def total(values: Tensor) -> Tensor:
        def share() -> Tensor:
            first = tf.equal(tf.distribute.get_replica_context().replica_id_in_sync_group, 0)
            return values * tf.cast(first, values.dtype)

        return strategy.reduce("SUM", strategy.run(share), axis=None)

    return Graph(total, tf.TensorSpec([_BLOCK_BYTES // 8], tf.int64))


def from_chief(strategy: tf.distribute.Strategy, read: Callable[[], bytes]) -> bytes:
    """Give every worker what `read` returns on the chief. They need share no disk."""
    if not has_workers(strategy):
        return read()
    data = read() if is_chief(strategy) else b""
    sent, received, size = io.BytesIO(len(data).to_bytes(8) + data), bytearray(), 0
    while len(received) < 8 + size:
        block = np.frombuffer(sent.read(_BLOCK_BYTES).ljust(_BLOCK_BYTES, b"\0"), np.int64)
        received += _broadcast(strategy)(tf.constant(block)).numpy().tobytes()
        size = int.from_bytes(received[:8])
    return bytes(received[8 : 8 + size])
