"""The long run on JAX, from what `packing` wrote, for a machine that has no TensorFlow.

    KERAS_BACKEND=jax python -m benchmarks.general.on_jax FOLDER --steps 20000 [--minutes 9]

It has the batches, the noise and the optimiser of `fit`. With `--minutes` it pauses early, and the
same command resumes it.
"""

import argparse
import json
import math
import time
from pathlib import Path
from typing import Any

import jax
import keras
import numpy as np
from sentencepiece import SentencePieceProcessor

from kerasmt import atomic
from kerasmt.layers.sequences import position_rows
from kerasmt.text.batches import Batch, SentenceBatches
from kerasmt.text.noise import ProseNoise
from kerasmt.token_ids import TokenIds

SIDES = ("source_ids", "target_ids")
WARMUP_STEPS = 300
# JAX compiles for each shape, so a batch takes one of these widths, and each has one height.
WIDTHS = (16, 32, 48, 64, 96, 192)
_ROOM = 1.25


def read_batches(folder: Path, tokens: int) -> SentenceBatches:
    parts = [np.load(path) for path in sorted(folder.glob("ids-*.npz"))]
    examples = {
        side: TokenIds.concatenate(
            [TokenIds(part[f"{side}.values"], part[f"{side}.lengths"]) for part in parts]
        )
        for side in SIDES
    }
    pieces = {
        side: SentencePieceProcessor(model_file=str(folder / f"{side}.model")) for side in SIDES
    }
    rows = np.arange(len(examples["target_ids"]))
    return SentenceBatches(examples, rows, None, tokens, noise=ProseNoise(pieces, examples, rows))


def in_a_fixed_shape(batch: Batch, tokens: int) -> Batch:
    """Rows that do not fit, which noise can cause, are left out."""
    needed = np.maximum(*((batch[side] > 0).sum(axis=1) for side in SIDES)) + 1
    width = next((width for width in WIDTHS if width >= needed.max()), WIDTHS[-1])
    height = math.ceil(_ROOM * tokens / width)
    rows = np.flatnonzero(needed <= width)[:height]

    def shaped(values: np.ndarray) -> np.ndarray:
        kept = values[rows, :width]
        return np.pad(kept, [(0, height - len(kept)), (0, width - kept.shape[1])])

    return {name: shaped(values) for name, values in batch.items()}


def compiled_step(backbone: Any, optimizer: Any) -> Any:
    """From (weights, the optimiser's variables, progress, batch) to both updated, and the sums."""
    place = [variable is optimizer.progress for variable in optimizer.variables].index(True)

    def mean_loss(weights: list[Any], batch: Batch) -> tuple[Any, Any]:
        with keras.StatelessScope(list(zip(backbone.trainable_variables, weights, strict=True))):
            features = backbone({side: batch[side] for side in SIDES}, training=True)
            rows, target_ids, mask = position_rows([features, batch["target_ids"], batch["mask"]])
            log_probs, losses = backbone.output_layer.target_losses(
                rows, target_ids, backbone.label_smoothing
            )
        sums = jax.numpy.stack([-(log_probs * mask).sum(), mask.sum()])
        return (losses * mask).sum() / jax.numpy.maximum(mask.sum(), 1), sums

    def step(weights: list[Any], state: list[Any], progress: Any, batch: Batch) -> Any:
        gradients, sums = jax.grad(mean_loss, has_aux=True)(weights, batch)
        state = [*state[:place], progress, *state[place + 1 :]]
        return *optimizer.stateless_apply(state, gradients, weights), sums

    return jax.jit(step)


def train(
    folder: Path, steps: int, tokens: int, minutes: float = math.inf, dtype: str = "mixed_bfloat16"
) -> None:
    deadline, checkpoint = time.monotonic() + 60 * minutes, folder / "state.npz"
    design = json.loads((folder / "design.json").read_text(encoding="utf-8"))
    if design["backbone"]["config"].get("dropout"):
        raise SystemExit(
            "This run does not carry dropout's random state. Pack a design without it."
        )
    design["backbone"]["config"]["dtype"] = dtype
    keras.utils.set_random_seed(0)
    backbone, optimizer = (
        keras.saving.deserialize_keras_object(design[part]) for part in ("backbone", "optimizer")
    )
    optimizer.warmup = min(WARMUP_STEPS / steps, 0.05)
    optimizer.build(backbone.trainable_variables)
    variables = backbone.trainable_variables + optimizer.variables
    if checkpoint.exists():
        for variable, value in zip(variables, np.load(checkpoint).values(), strict=True):
            variable.assign(value)

    batches, take_step = read_batches(folder, tokens), compiled_step(backbone, optimizer)
    weights, state = (
        [each.value for each in group]
        for group in (backbone.trainable_variables, optimizer.variables)
    )
    sums = jax.numpy.zeros(2)
    for step in range(int(optimizer.iterations), steps):
        batch = in_a_fixed_shape(batches.batch(step), tokens)
        weights, state, more = take_step(weights, state, np.float32((step + 0.5) / steps), batch)
        sums, is_last = sums + more, step + 1 == steps or time.monotonic() > deadline
        if is_last or (step + 1) % 200 == 0:
            surprise, count = map(float, sums)
            perplexity = math.exp(surprise / count)
            print(f"Step {step + 1:,}: {count:,.0f} more tokens, perplexity {perplexity:.2f}")
            sums *= 0
        if is_last:
            break

    if not all(np.isfinite(each).all() for each in weights):
        raise SystemExit("Training diverged, and nothing was saved. Try a lower rate.")
    for variable, value in zip(variables, [*weights, *state], strict=True):
        variable.assign(value)
    with atomic.replacing_files(folder) as staging:
        np.savez(staging / checkpoint.name, *(variable.numpy() for variable in variables))
        backbone.save_weights(staging / "trained.weights.h5")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--tokens", type=int, default=32_768, help="In a batch.")
    parser.add_argument("--minutes", type=float, default=math.inf)
    parser.add_argument("--dtype", default="mixed_bfloat16")
    train(**vars(parser.parse_args()))
