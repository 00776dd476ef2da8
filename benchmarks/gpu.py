"""Check and time every backbone on the device that Keras finds, on TensorFlow or on JAX alone.

    python -m benchmarks.gpu [--dtype mixed_bfloat16] [--batch-size 256] [--steps 20]
    KERAS_BACKEND=jax python -m benchmarks.gpu

Each backbone first passes the contract suite. Then a training step is timed on random ids.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from benchmarks.runs import markdown
from kerasmt.models import LANGUAGE_BACKBONES, TRANSLATION_BACKBONES
from kerasmt.models.configuration import declared_options
from kerasmt.testing import check_backbone

VOCABULARY, LENGTH = 6000, 20


class Loss(keras.Model):
    """The training loss of a backbone, as a model that Keras's own step can train."""

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone, self.built = backbone, True

    def call(self, inputs: dict[str, Any], training: bool = False) -> Any:
        features = self.backbone(inputs, training=training)
        rows = ops.reshape(features, (-1, features.shape[-1]))
        targets = ops.reshape(inputs["target_ids"], (-1,))
        losses = self.backbone.output_layer.target_losses(rows, targets, 0.1, training)[1]
        return ops.mean(losses) - ops.mean(self.backbone.log_prior(inputs)) / LENGTH

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *args: Any, **kwargs: Any) -> Any:
        return y_pred


def tokens_a_second(kind: Callable[..., Any], dtype: str, batch_size: int, steps: int) -> float:
    sizes = {name: VOCABULARY for name in declared_options(kind) if "vocabulary" in name}  # type: ignore[arg-type]
    model = Loss(kind(**sizes, dtype=dtype))
    optimizer = keras.optimizers.Adam(0.001, global_clipnorm=1.0)
    if dtype == "mixed_float16":
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer, initial_scale=128.0)
    model.compile(optimizer, jit_compile=keras.backend.backend() == "jax")
    ids = np.random.default_rng(0).integers(1, VOCABULARY, (2, batch_size, LENGTH), np.int32)
    ids[:, :, -1] = 0
    batch = {"source_ids": ids[0], "target_ids": ids[1]}
    first, start = model.train_on_batch(batch), time.perf_counter()
    losses = [model.train_on_batch(batch) for _ in range(steps)]
    seconds = time.perf_counter() - start
    if not losses[-1] < first:
        raise SystemExit(
            f"{kind.__name__} did not learn: its loss went from {first} to {losses[-1]}."
        )
    return steps * ids[1].size / seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--dtype", choices=["float32", "mixed_bfloat16", "mixed_float16"])
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--steps", type=int, default=20)
    options = parser.parse_args()
    # The checks are for float32, and GPUs round its products to TensorFloat-32 by default.
    if keras.backend.backend() == "jax":
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")
        devices = [device.device_kind for device in jax.devices()]
    else:
        import tensorflow as tf

        tf.config.experimental.enable_tensor_float_32_execution(False)
        devices = [device.name for device in tf.config.list_physical_devices()]
    dtype, rows = options.dtype or "float32", {}
    for name, kind in (TRANSLATION_BACKBONES | LANGUAGE_BACKBONES).items():
        check_backbone(kind)
        rate = tokens_a_second(kind, dtype, options.batch_size, options.steps)
        rows[name] = {"Target tokens a second": rate}
    print(f"Every backbone keeps the contract on {keras.backend.backend()}, {devices}.\n")
    print(markdown(dtype, rows, digits=0))


if __name__ == "__main__":
    main()
