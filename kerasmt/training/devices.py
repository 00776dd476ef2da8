"""Where a task trains."""

import os
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from kerasmt._support.options import check_choice

_POLICIES = ("float32", "mixed_bfloat16", "mixed_float16")


class Devices:
    """One processor. Each backend's subclass knows of GPUs, replicas and workers.

    Attributes:
        gpu: Its name, if there is one.
        replicas: The devices that share each batch.
        has_workers: Whether other processes take part.
        is_chief: Whether this process is the one that writes.
    """

    gpu: str | None = None
    replicas = 1
    has_workers = False
    is_chief = True
    gpu_install = ""  # the command that gives the backend CUDA's libraries

    def scope(self) -> AbstractContextManager[Any]:
        """In which variables are made."""
        return nullcontext()

    def from_chief(self, read: Callable[[], bytes]) -> bytes:
        """Give every worker what `read` returns on the chief. They need share no disk."""
        return read()

    def fastest_policy(self) -> str:
        return "float32"

    def policy(self, dtype: Any) -> str:
        """The policy that `dtype` names, or else the fastest one here."""
        if dtype is None:
            return self.fastest_policy()
        name = getattr(dtype, "name", dtype)
        name = f"mixed_{name}" if name in ("bfloat16", "float16") else name
        check_choice("dtype", name, _POLICIES)
        return str(name)

    @property
    def name(self) -> str:
        return self.gpu or "CPU"

    def warn_of_an_unused_gpu(self) -> None:
        has_card = Path("/dev/nvidia0").exists() and "CUDA_VISIBLE_DEVICES" not in os.environ
        if has_card and not self.gpu:
            warnings.warn(
                "Keras does not use this machine's NVIDIA GPU, so training is on the CPU. "
                f"Install CUDA's libraries with `{self.gpu_install}`.",
                stacklevel=4,
            )
