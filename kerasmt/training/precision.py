"""The number type that training computes in. Weights, scoring and search stay in float32."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import keras
import tensorflow as tf

from kerasmt._support.internals import all_layers
from kerasmt._support.options import check_choice

_POLICIES = ("float32", "mixed_bfloat16", "mixed_float16")


@functools.cache
def processor_has_bfloat16() -> bool:
    """Without these instructions, or without oneDNN, bfloat16 is far slower than float32."""
    description = Path("/proc/cpuinfo")
    if os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0" or not description.is_file():
        return False
    return not {"avx512_bf16", "amx_bf16"}.isdisjoint(description.read_text().split())


def training_policy(dtype: str | keras.DTypePolicy | None) -> str:
    """The policy that `dtype` names, or the fastest one for this machine."""
    if dtype is not None:
        name = getattr(dtype, "name", dtype)
        name = f"mixed_{name}" if name in ("bfloat16", "float16") else name
        check_choice("dtype", name, _POLICIES)
        return str(name)
    if gpus := tf.config.get_visible_devices("GPU"):
        details = tf.config.experimental.get_device_details(gpus[0])
        has_tensor_cores = details.get("compute_capability", (0, 0)) >= (7, 0)
        return "mixed_float16" if has_tensor_cores else "float32"
    return "mixed_bfloat16" if processor_has_bfloat16() else "float32"


@contextmanager
def computing_in(model: keras.Layer, policy: str) -> Iterator[None]:
    """Give a model's layers a policy while a graph is traced. Keras's global policy stays."""
    layers = [layer for layer in all_layers(model) if not getattr(layer, "has_own_dtype", False)]
    before = [(layer, layer.dtype_policy) for layer in layers]
    for layer, _ in before:
        layer.dtype_policy = policy
    try:
        yield
    finally:
        for layer, old in before:
            layer.dtype_policy = old
