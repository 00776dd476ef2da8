"""TensorFlow's devices, which a `tf.distribute` strategy spreads a run over."""

import functools
import io
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self

import numpy as np
import tensorflow as tf

from kerasmt.kernels.on_tensorflow import Graph
from kerasmt.kernels.tensors import Tensor
from kerasmt.training.devices import Devices

_BLOCK_BYTES = 1 << 17


def _processor_has_bfloat16() -> bool:
    """Without these instructions, or without oneDNN, bfloat16 is far slower than float32."""
    description = Path("/proc/cpuinfo")
    if os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0" or not description.is_file():
        return False
    return not {"avx512_bf16", "amx_bf16"}.isdisjoint(description.read_text().split())


@functools.cache
def _broadcast(strategy: tf.distribute.Strategy) -> Graph:
    """Of one block, since a reduction keeps its shape. The others add zeros to the chief's."""

    def total(values: Tensor) -> Tensor:
        def share() -> Tensor:
            first = tf.equal(tf.distribute.get_replica_context().replica_id_in_sync_group, 0)
            return values * tf.cast(first, values.dtype)

        return strategy.reduce("SUM", strategy.run(share), axis=None)

    return Graph(total, tf.TensorSpec([_BLOCK_BYTES // 8], tf.int64))


class TensorFlowDevices(Devices):
    """Those of a strategy: by default, the one whose scope this is."""

    gpu_install = 'pip install ".[gpu]"'

    def __init__(self, strategy: tf.distribute.Strategy | None = None) -> None:
        self.strategy = strategy = strategy or tf.distribute.get_strategy()
        self.replicas = strategy.num_replicas_in_sync
        if isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
            self.has_workers = self.replicas > len(strategy.extended.worker_devices)
            self.is_chief = not self.has_workers or strategy.extended.should_checkpoint
        gpus = tf.config.get_visible_devices("GPU")
        self._details = tf.config.experimental.get_device_details(gpus[0]) if gpus else {}
        self.gpu = self._details.get("device_name", "GPU") if gpus else None

    @classmethod
    def named(cls, name: str) -> Self:
        """Those that `kerasmt train --strategy` chooses."""
        if name == "multi-worker":
            if not os.environ.get("TF_CONFIG"):
                raise ValueError("The multi-worker strategy reads TF_CONFIG, which is not set.")
            return cls(tf.distribute.MultiWorkerMirroredStrategy())
        if name == "mirrored" or (name == "auto" and len(tf.config.get_visible_devices("GPU")) > 1):
            return cls(tf.distribute.MirroredStrategy())
        return cls()

    def scope(self) -> AbstractContextManager[Any]:
        return self.strategy.scope()

    def fastest_policy(self) -> str:
        if self.gpu:
            has_tensor_cores = self._details.get("compute_capability", (0, 0)) >= (7, 0)
            return "mixed_float16" if has_tensor_cores else "float32"
        return "mixed_bfloat16" if _processor_has_bfloat16() else "float32"

    def from_chief(self, read: Callable[[], bytes]) -> bytes:
        if not self.has_workers:
            return read()
        data = read() if self.is_chief else b""
        sent, received, size = io.BytesIO(len(data).to_bytes(8) + data), bytearray(), 0
        while len(received) < 8 + size:
            block = np.frombuffer(sent.read(_BLOCK_BYTES).ljust(_BLOCK_BYTES, b"\0"), np.int64)
            received += _broadcast(self.strategy)(tf.constant(block)).numpy().tobytes()
            size = int.from_bytes(received[:8])
        return bytes(received[8 : 8 + size])
