"""Timing `fit` in real target tokens a second, and counting the arithmetic that it needs."""

import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import keras
import numpy as np
import tensorflow as tf

from benchmarks.speed.rounds import timed
from kerasmt.search import target_log_probs

STEPS = 12
_SENTENCES_TO_COUNT = 4  # of each batch


class _Stopwatch(keras.callbacks.Callback):
    """Leaves out the tokenizing, which a run does once and the peers do not do."""

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.start = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.seconds = time.perf_counter() - self.start


def timed_batches(model: Any, text: Any) -> list[dict[str, Any]]:
    """What each `fit` of `STEPS` steps will see."""
    batches = model._training_batches(model._tokenized(model._as_corpus(text)), None, None, True)
    return [batches.batch(step) for step in range(STEPS)]


def fit_timer(model: Any, text: Any) -> Callable[[], float]:
    tokens = float(sum(batch["mask"].sum() for batch in timed_batches(model, text)))

    def tokens_a_second() -> float:
        watch = _Stopwatch()
        model.fit(text, steps_per_epoch=STEPS, callbacks=[watch], verbose=0)
        return tokens / watch.seconds

    return tokens_a_second


def multiply_adds_a_token(model: Any, batches: list[dict[str, Any]]) -> float:
    """The matrix products of sentences without padding, times three passes for training."""
    products, total, tokens = keras.src.backend.numpy, 0.0, 0.0
    matmul = products.matmul

    def counting(left: Any, right: Any) -> Any:
        nonlocal total
        product = matmul(left, right)
        total += weight * np.prod(product.shape) * left.shape[-1]
        return product

    with mock.patch.object(products, "matmul", counting):
        for batch in batches:
            real = np.flatnonzero(batch["mask"][:, 0])
            weight = len(real) / len(real[:_SENTENCES_TO_COUNT])
            for row in real[:_SENTENCES_TO_COUNT]:
                rows = {name: batch[name][row] for name in batch if name.endswith("_ids")}
                pair = {name: np.append(ids[ids > 0], ids[:1] * 0) for name, ids in rows.items()}
                target_log_probs(model.backbone, {k: tf.constant([v]) for k, v in pair.items()})
                tokens += weight * len(pair["target_ids"])
    return 3 * total / tokens


def product_timer(policy: str, size: int = 3072) -> Callable[[], float]:
    matrix = tf.cast(tf.random.normal((size, size)), keras.DTypePolicy(policy).compute_dtype)
    seconds = timed(tf.matmul, matrix, matrix)
    return lambda: size**3 / seconds()
