"""`fit` beside PyTorch, on the same batches of Multi30k.

On a machine with a GPU, and with PyTorch in the same environment:

    KERAS_BACKEND=jax XLA_PYTHON_CLIENT_PREALLOCATE=false python -m benchmarks.speed.against_pytorch
"""

import functools
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kerasmt
from benchmarks.peers import environment
from benchmarks.runs import markdown
from benchmarks.speed.rounds import Figures, alternate, spread
from benchmarks.speed.throughput import FitTimer, multiply_adds_a_token, product_timer
from recipes.general.designs import DESIGNS

CHO = {"vocabulary_size": 6000, "hidden_dim": 512, "cell": "gru_reset_after"}
GENERAL = DESIGNS["ssru-6+2"].options | {
    "vocabulary_size": 16_000,
    "shared_vocabulary": True,
    "dropout": 0.05,
}
_PEER = "pytorch_training.py"
_BATCH_TOKENS_ON_A_GPU, _PRODUCT_ON_A_GPU = 16_384, 16_384


def _peer_rate(ask: Callable[[str], str], fit: FitTimer, way: str) -> float:
    seconds, tokens, weights = map(float, ask(way).split())
    assert tokens == fit.tokens
    assert abs(weights / fit.model.backbone.count_params() - 1) < 0.001  # a few biases differ
    return tokens / seconds


def compare(title: str, name: str, options: dict[str, Any], rounds: int) -> Figures:
    corpus = kerasmt.datasets.multi30k().train
    model = kerasmt.Translator.from_corpus(corpus, name, seed=0, **options)
    dtype, has_gpu = model.training_dtype, bool(model.trainer.devices.gpu)
    fit = FitTimer(model, corpus, batch_tokens=_BATCH_TOKENS_ON_A_GPU if has_gpu else None)
    sides: dict[str, Callable[[], float]] = {f"kerasmt, {dtype}": fit}
    # Where bfloat16 is emulated, it is slower for both sides.
    ways = ["float32", "float32, compiled"]
    if dtype != "float32":
        ways = ["float32", "bfloat16", "bfloat16, compiled"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "work.pickle")
        path.write_bytes(pickle.dumps((name, dict(model.backbone.options), fit.batches)))
        here: list[Any] = [sys.executable, Path(environment.__file__).with_name(_PEER), path]
        with environment.answering(here if has_gpu else environment.command(_PEER, path)) as ask:
            sides |= {f"PyTorch, {w}": functools.partial(_peer_rate, ask, fit, w) for w in ways}
            product = product_timer(dtype, *[_PRODUCT_ON_A_GPU] * has_gpu)
            rates = alternate(sides | {"product": product}, 3 * rounds)

    ours, *theirs, products = rates.values()
    work = multiply_adds_a_token(model, fit.batches)
    return {f"{title}, tokens a second: {side}": spread(rates[side]) for side in sides} | {
        f"{title}, times PyTorch at its fastest": spread(ours, max(theirs, key=sum)),
        f"{title}, share of the matrix-product rate": spread([r * work for r in ours], products),
    }


cho = functools.partial(compare, "Cho", "cho", CHO)
general = functools.partial(compare, "The general design", "transformer", GENERAL)

if __name__ == "__main__":
    for measure in (cho, general):
        print(markdown("Measure", measure(5), digits=2), flush=True)
