"""Timing `fit` in real target tokens a second, and counting the arithmetic that it needs."""

import contextlib
import math
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import keras
import numpy as np
from keras import ops

from benchmarks.speed.rounds import timed
from kerasmt.kernels.tensors import ON_TENSORFLOW
from kerasmt.search import target_log_probs
from kerasmt.tokens.batches import Batch
from kerasmt.training.run import Run

STEPS = 12


class FitTimer(keras.callbacks.Callback):
    """Each call runs `fit` on the same `batches`, and returns the target tokens a second.

    The time leaves out tokenizing, which a run does once and the peers do not do.
    """

    def __init__(self, model: Any, text: Any, steps: int = STEPS, **options: Any) -> None:
        super().__init__()
        # A first epoch would carry on from the last call's batches, and a second does not.
        self._options = {"x": text, "steps_per_epoch": steps, "initial_epoch": 1, "epochs": 2}
        self._options |= options
        self._task = model
        self.batches = self._fit()
        self.tokens = int(sum(batch["mask"].sum() for batch in self.batches))

    def __call__(self) -> float:
        np.testing.assert_equal(self._fit(), self.batches)
        return self.tokens / self._seconds

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._start = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._seconds = time.perf_counter() - self._start

    def _fit(self) -> list[Batch]:
        with mock.patch.object(Run, "advance", autospec=True, side_effect=Run.advance) as advance:
            self._task.fit(callbacks=[self], verbose=0, **self._options)
        return [call.args[-1] for call in advance.call_args_list]


def multiply_adds_a_token(model: Any, batches: list[Batch]) -> float:
    """The products for one pair of the mean lengths, times three passes for training."""
    backend, total = keras.src.backend.numpy, 0
    matmul, einsum = backend.matmul, backend.einsum

    def counted_matmul(left: Any, right: Any) -> Any:
        nonlocal total
        product = matmul(left, right)
        total += math.prod(product.shape) * left.shape[-1]
        return product

    def counted_einsum(equation: str, *operands: Any) -> Any:
        nonlocal total
        terms = zip(equation.partition("->")[0].split(","), operands, strict=True)
        sizes = {axis: x.shape[at] for axes, x in terms for at, axis in enumerate(axes)}
        total += math.prod(sizes.values())
        return einsum(equation, *operands)

    counted: dict[str, Any] = {"matmul": counted_matmul, "einsum": counted_einsum}
    pair = {}
    for side in (name for name in batches[0] if name.endswith("_ids")):
        words = np.concatenate([(b[side][b["mask"][:, 0]] > 0).sum(1) for b in batches]).mean()
        pair[side] = ops.convert_to_tensor([[2] * round(words) + [0]])
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.multiple(backend, **counted))
        if not ON_TENSORFLOW:
            import jax

            stack.enter_context(jax.disable_jit())  # or a loop's products would count once
        target_log_probs(model.backbone, pair)
    return 3 * total / pair["target_ids"].shape[1]


def product_timer(policy: str, size: int = 3072) -> Callable[[], float]:
    """Multiply-adds a second."""
    matrix = ops.cast(keras.random.normal((size, size)), keras.DTypePolicy(policy).compute_dtype)
    seconds = timed(lambda: float(ops.matmul(matrix, matrix)[0, 0]))
    return lambda: size**3 / seconds()
