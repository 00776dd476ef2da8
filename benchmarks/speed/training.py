"""Training throughput in real target tokens a second, through the public `fit`."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import kerasmt
from benchmarks.peers import tutorial_keras
from benchmarks.peers.environment import serving
from benchmarks.speed.rounds import Figures, alternate, spread, timed

STEPS = 12
CHO: dict[str, Any] = {"vocabulary_size": 6000, "hidden_dim": 512, "cell": "gru_reset_after"}


class _Stopwatch(keras.callbacks.Callback):
    """Leaves out the tokenizing, which a run does once and the peers do not do."""

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.start = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.seconds = time.perf_counter() - self.start


def _batches(model: Any, text: Any) -> list[dict[str, Any]]:
    """What each `fit` of `STEPS` steps will see."""
    batches = model._training_batches(model._tokenized(model._as_corpus(text)), None, None, True)
    return [batches.shard(step) for step in range(STEPS)]


def _timer(model: Any, text: Any) -> Callable[[], float]:
    tokens = float(sum(batch["tokens"] for batch in _batches(model, text)))

    def tokens_a_second() -> float:
        watch = _Stopwatch()
        model.fit(text, steps_per_epoch=STEPS, callbacks=[watch], verbose=0)
        return tokens / watch.seconds

    return tokens_a_second


def _multiply_adds_a_token(model: Any, batches: list[dict[str, Any]]) -> float:
    """Cho's, on real tokens only, with three passes for training."""
    width, units = (model.backbone.options[key] for key in ("embedding_dim", "hidden_dim"))
    real = [(batch["source_ids"][batch["mask"][:, 0]], batch["tokens"]) for batch in batches]
    sentences, targets = sum(len(ids) for ids, _ in real), sum(float(n) for _, n in real)
    sources = sum(np.count_nonzero(ids) for ids, _ in real) + sentences
    cell = 3 * units * (width + units)
    output = (units + width) * units + (
        units // 2 + model.target_tokenizer.vocabulary_size()
    ) * width
    return 3 * (sources * cell + targets * (cell + output) + sentences * 6 * units**2) / targets


def _product_timer(policy: str, size: int = 3072) -> Callable[[], float]:
    matrix = tf.cast(tf.random.normal((size, size)), keras.DTypePolicy(policy).compute_dtype)
    seconds = timed(tf.matmul, matrix, matrix)
    return lambda: size**3 / seconds()


def cho(rounds: int) -> Figures:
    corpus = kerasmt.datasets.multi30k().train
    model = kerasmt.Translator.from_corpus(corpus, "cho", seed=0, **CHO)
    batches, options, best = _batches(model, corpus), model.backbone.options, model.training_dtype
    tokens = float(sum(batch["tokens"] for batch in batches))
    sides = {f"kerasmt, {best}": _timer(model, corpus)}
    if best != "float32":
        plain = kerasmt.Translator.from_corpus(corpus, "cho", seed=0, dtype="float32", **CHO)
        sides["kerasmt, float32"] = _timer(plain, corpus)
    sides["tutorial Keras"] = tutorial_keras.timer(model, corpus)

    names = ("source_vocabulary_size", "target_vocabulary_size", "embedding_dim", "hidden_dim")
    arrays = {f"{key}{step}": v for step, batch in enumerate(batches) for key, v in batch.items()}
    with tempfile.TemporaryDirectory() as folder:
        path, sizes = Path(folder, "batches.npz"), [*(options[name] for name in names), STEPS]
        np.savez(path, sizes=sizes, dropout=options["dropout"], **arrays)
        with serving("pytorch_cho.py", path) as ask:
            sides["PyTorch, float32"] = lambda: tokens / float(ask("float32"))
            if best != "float32":  # elsewhere bfloat16 is emulated, and slower for both sides
                sides["PyTorch, bfloat16"] = lambda: tokens / float(ask("bfloat16"))
            rates = alternate(sides | {"product": _product_timer(best)}, rounds)

    ours, work = rates[f"kerasmt, {best}"], _multiply_adds_a_token(model, batches)
    faster = max((rates[name] for name in rates if name.startswith("PyTorch")), key=sum)
    return {f"Cho, tokens a second: {name}": spread(rates[name]) for name in sides} | {
        "Cho, times PyTorch at its faster precision": spread(ours, faster),
        "Cho, times PyTorch in float32": spread(
            rates["kerasmt, float32"], rates["PyTorch, float32"]
        ),
        "Cho, times tutorial Keras": spread(ours, rates["tutorial Keras"]),
        "Cho, share of the matrix-product rate": spread([r * work for r in ours], rates["product"]),
    }


def class_factored(rounds: int) -> Figures:
    """The recurrent language model, on the 40,000 commonest words of Tatoeba's French."""
    text, sides = kerasmt.datasets.tatoeba().train.targets, {}
    for output in ("class_factored", "softmax"):
        model = kerasmt.LanguageModel.from_corpus(
            text, tokenizer="whitespace", vocabulary_size=40_000, output=output, seed=0
        )
        assert model.tokenizer.vocabulary_size() == 40_000
        sides[output] = _timer(model, text[::16])
    rates = alternate(sides, rounds)
    return {"Class-factored output, times the softmax": spread(*rates.values())}
