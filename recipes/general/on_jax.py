"""The long run on JAX, from what `packing` wrote, for a GPU that has no TensorFlow.

    KERAS_BACKEND=jax python -m recipes.general.on_jax DESIGN --steps 20000 [--reverse]

It has the noise and the optimiser of `fit`. The same command resumes it, and more steps extend it.
`--minutes` may take the place of `--steps`. `--reverse` trains French to English, from the weights
of the English to French run.
"""

import argparse
import contextlib
import json
import math
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import jax
import keras
import numpy as np

from kerasmt._support import atomic
from kerasmt.layers.sequences import position_rows
from kerasmt.saving.weights_file import weights_as_bytes
from kerasmt.tokens.batches import Batch
from recipes.general.fixed_shapes import SIDES, PackedText, Prefetcher, height
from recipes.general.folders import PACKED, jax_folder

STAGES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)  # shares of the run, at which it is saved
WIDTHS = (14, 24, 34, 46, 60, 78, 104, 168)  # the last is for two sentences that noise has joined
_DRAWS_IN_A_STEP = 64  # more than any one dropout layer makes


@dataclass
class Place:
    """How far a run has come. The seconds leave out compiling and saving."""

    step: int = 0
    tokens: float = 0.0
    seconds: float = 0.0
    pool: int = 0
    batch: int = 0


class Learner:
    """A packed design's weights and optimiser, with a compiled step for each shape."""

    def __init__(self, design: Path, dtype: str) -> None:
        parts = json.loads(design.read_text(encoding="utf-8"))
        parts["backbone"]["config"]["dtype"] = dtype
        keras.utils.set_random_seed(0)
        self.backbone, self.optimizer = (
            keras.saving.deserialize_keras_object(parts[part]) for part in ("backbone", "optimizer")
        )
        self.optimizer.build(self.backbone.trainable_variables)
        self.variables = self.backbone.trainable_variables, self.optimizer.variables
        self.values = [[variable.value for variable in group] for group in self.variables]
        self._seeds = [(seed, seed.numpy()) for seed in self.backbone.non_trainable_variables]

    def compile(self, tokens: int) -> None:
        def blank(width: int) -> Batch:
            ids = np.zeros((height(width, tokens), width), np.int32)
            return dict.fromkeys(SIDES, ids) | {"mask": ids > 0}

        gradients, weights = jax.jit(jax.grad(self._mean_loss, has_aux=True)), self.values[0]
        with ThreadPoolExecutor() as threads:
            compiling = {
                width: threads.submit(gradients.lower(weights, blank(width), np.uint32(0)).compile)
                for width in WIDTHS
            }
            update = jax.jit(self._updated, donate_argnums=0)
            self._update = update.lower(self.values, weights, np.float32(0)).compile()
        self._gradients = {width: each.result() for width, each in compiling.items()}

    def learn(self, batch: Batch, step: int, progress: float) -> jax.Array:
        """Return the batch's surprise and its number of tokens."""
        compiled = self._gradients[batch["mask"].shape[1]]
        gradients, sums = compiled(self.values[0], batch, np.uint32(step))
        self.values = self._update(self.values, gradients, np.float32(progress))
        return sums

    def restore(self, state: Path, with_optimizer: bool) -> None:
        with np.load(state) as arrays:
            stored = jax.tree.unflatten(jax.tree.structure(self.values), list(arrays.values()))
        self.values = jax.device_put([stored[0], stored[1] if with_optimizer else self.values[1]])

    def save(self, state: Path, weights: Path, dtype: str) -> None:
        arrays = jax.device_get(jax.tree.leaves(self.values))
        if not all(np.isfinite(array).all() for array in arrays):
            raise SystemExit("Training diverged, and this stage was not saved. Try a lower rate.")
        np.savez(state, *arrays)
        for variable, array in zip(self.variables[0], arrays, strict=False):
            variable.assign(array)
        weights.write_bytes(weights_as_bytes(self.backbone, dtype))

    def _mean_loss(self, weights: list[Any], batch: Batch, step: Any) -> tuple[Any, Any]:
        draws = np.array([0, _DRAWS_IN_A_STEP], np.uint32) * step  # so that dropout has no state
        seeds = [(seed, first + draws) for seed, first in self._seeds]
        with keras.StatelessScope([*zip(self.variables[0], weights, strict=True), *seeds]):
            features = self.backbone({side: batch[side] for side in SIDES}, training=True)
            rows, target_ids, mask = position_rows([features, batch["target_ids"], batch["mask"]])
            log_probs, losses = self.backbone.output_layer.target_losses(
                rows, target_ids, self.backbone.label_smoothing
            )
        sums = jax.numpy.stack([-(log_probs * mask).sum(), mask.sum()])
        return (losses * mask).sum() / jax.numpy.maximum(mask.sum(), 1), sums

    def _updated(self, values: list[list[Any]], gradients: list[Any], progress: Any) -> Any:
        state = [
            progress if variable is self.optimizer.progress else value
            for variable, value in zip(self.variables[1], values[1], strict=True)
        ]
        return list(self.optimizer.stateless_apply(state, gradients, values[0]))


class Run:
    """Its folder has the state, each stage's weights, and `stages.json` to list them."""

    def __init__(self, design: str, reverse: bool, tokens: int, dtype: str, workers: int) -> None:
        self._folder = jax_folder(design, reverse)
        log = self._folder / "stages.json"
        self._stages = json.loads(log.read_text()) if log.exists() else []
        self._place = Place(**self._stages[-1]["place"]) if self._stages else Place()
        text = PackedText(PACKED, WIDTHS, tokens, reverse)
        self.pools = Prefetcher(text.pool, self._place.pool, workers)
        self._learner = Learner(PACKED / f"{design}.json", dtype)
        if self._stages or reverse:
            start = self._folder if self._stages else jax_folder(design, reverse=False)
            self._learner.restore(start / "state.npz", with_optimizer=bool(self._stages))
        self._learner.compile(tokens)
        self.pools.wait()

    def train(self, steps: float = math.inf, minutes: float = math.inf) -> None:
        place, batches = self._place, self._batches()

        def progress(ahead: float = 0.0) -> float:
            return max((place.step + ahead) / steps, place.seconds / 60 / minutes)

        for stage in STAGES:
            start, sums = time.monotonic() - place.seconds, []
            while progress() < stage:
                sums.append(self._learner.learn(next(batches), place.step, progress(0.5)))
                place.step, place.seconds = place.step + 1, time.monotonic() - start
            if sums:
                surprise, tokens = np.sum(jax.device_get(sums), axis=0, dtype=float)
                place.tokens, place.seconds = place.tokens + tokens, time.monotonic() - start
                self._save(math.exp(surprise / tokens), "float16" if progress() >= 1 else "int8")

    def _batches(self) -> Iterator[Batch]:
        place = self._place
        while True:
            for batch in self.pools.take()[place.batch :]:
                place.batch += 1
                yield batch
            place.pool, place.batch = place.pool + 1, 0

    def _save(self, perplexity: float, dtype: str) -> None:
        place, device = self._place, jax.devices()[0].device_kind
        self._stages.append({"place": asdict(place), "device": device, "perplexity": perplexity})
        with atomic.replacing_files(self._folder) as staging:
            self._learner.save(staging / "state.npz", staging / f"{place.step}.weights.h5", dtype)
            (staging / "stages.json").write_text(json.dumps(self._stages, indent=2))
        spent = f"{place.tokens:,.0f} tokens in {place.seconds:.0f} seconds"
        print(f"Step {place.step:,}: {spent}, perplexity {perplexity:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("design")
    length = parser.add_mutually_exclusive_group(required=True)
    length.add_argument("--steps", type=int, default=math.inf)
    length.add_argument("--minutes", type=float, default=math.inf)
    parser.add_argument("--reverse", action="store_true")
    parser.add_argument("--tokens", type=int, default=32_768, help="In a batch, with its padding.")
    parser.add_argument("--dtype", default="mixed_bfloat16")
    parser.add_argument("--workers", type=int, default=max((os.cpu_count() or 1) // 2, 1))
    options = parser.parse_args()
    run = Run(options.design, options.reverse, options.tokens, options.dtype, options.workers)
    with contextlib.closing(run.pools):
        run.train(options.steps, options.minutes)


if __name__ == "__main__":
    main()
