"""JAX's devices, which `keras.distribution.DataParallel` spreads a run over."""

from contextlib import AbstractContextManager
from typing import Any, Self

import jax
import keras

from kerasmt.kernels.tensors import Tensor
from kerasmt.training.devices import Devices


class JaxDevices(Devices):
    """Those of a distribution: by default, the one that is set."""

    gpu_install = 'pip install "jax[cuda12]"'

    def __init__(self, distribution: Any = None) -> None:
        self._distribution = distribution or keras.distribution.distribution()
        if self._distribution:
            if jax.process_count() > 1:
                raise ValueError("Several machines need KERAS_BACKEND=tensorflow.")
            if not isinstance(self._distribution, keras.distribution.DataParallel):
                raise ValueError("Of Keras's distributions, only DataParallel is supported.")
            self.replicas = self._distribution.device_mesh.devices.size
        self._first = jax.devices()[0]
        self.gpu = None if self._first.platform == "cpu" else self._first.device_kind

    @classmethod
    def named(cls, name: str) -> Self:
        """Those that `kerasmt train --strategy` chooses."""
        if name == "multi-worker":
            raise ValueError("The multi-worker strategy needs KERAS_BACKEND=tensorflow.")
        is_shared = name == "mirrored" or (name == "auto" and jax.device_count() > 1)
        return cls(keras.distribution.DataParallel() if is_shared else None)

    def scope(self) -> AbstractContextManager[Any]:
        return self._distribution.scope() if self._distribution else super().scope()

    def fastest_policy(self) -> str:
        """XLA's bfloat16 is slow on a processor. NVIDIA's GPUs have it from Ampere on."""
        generation = float(getattr(self._first, "compute_capability", 0))
        if generation >= 8:
            return "mixed_bfloat16"
        return "mixed_float16" if generation >= 7 else "float32"

    def shared_out(self, rows: Tensor) -> Tensor:
        if not self._distribution:
            return rows
        return jax.device_put(rows, self._distribution.get_data_layout(rows.shape).backend_layout)
