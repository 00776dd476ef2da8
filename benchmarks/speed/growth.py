"""Cost against work: ten times as much of each thing, and many calls in one process."""

import random
import subprocess
import sys
from typing import Any

import psutil

import kerasmt
from benchmarks.speed.rounds import Figures, alternate, spread, timed
from recipes.tatoeba import TATOEBA_PRESET

CALLS = 5000


def _learn(corpus: Any) -> None:
    """From text to a trained model. The network is small, so that the text's own cost shows."""
    sizes: dict[str, Any] = {"vocabulary_size": 1000, "embedding_dim": 32, "hidden_dim": 32}
    model = kerasmt.Translator.from_corpus(corpus, seed=0, **sizes)
    model.fit(corpus, epochs=1, batch_tokens=2048, verbose=0)


def times(rounds: int) -> Figures:
    data = kerasmt.datasets.tatoeba()
    preset = kerasmt.Translator.from_preset(TATOEBA_PRESET, prose=False)
    sources = data.validation.sample(400).sources
    # Untrained, it writes up to `max_length`, so that the output grows with the input.
    untrained = kerasmt.Translator.from_corpus(data.train.sample(20_000), seed=0)
    short, long = (
        kerasmt.ParallelCorpus([(" ".join(["the"] * words), " ".join(["le"] * words))] * 32)
        for words in (9, 99)
    )
    few = timed(preset.translate, sources[::10])
    tenfold = {
        "inputs": (few, timed(preset.translate, sources)),
        "beam": (few, timed(preset.translate, sources[::10], beam_size=50)),
        "sentence length, translating": (
            timed(untrained.translate, short.sources, max_length=10),
            timed(untrained.translate, long.sources, max_length=100),
        ),
        "sentence length, training": tuple(
            timed(untrained.fit, text + text, batch_size=16, verbose=0) for text in (short, long)
        ),
        "corpus": tuple(timed(_learn, data.train.sample(pairs)) for pairs in (5_000, 50_000)),
    }
    figures: Figures = {}
    for name, (less, more) in tenfold.items():
        seconds = alternate({"more": more, "less": less}, rounds)
        figures[f"Time for ten times the {name}"] = spread(*seconds.values())
        if name == "inputs":
            figures["Sentences a second, beam 5"] = spread([len(sources)] * rounds, seconds["more"])
    return figures


def memory(rounds: int) -> Figures:
    """Once, in a process of its own, where no other measure has left memory to reuse."""
    command = [sys.executable, "-m", "benchmarks.speed.growth"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {
        f"Resident MB after {int(calls):,} `translate` calls": {"median": float(megabytes)}
        for calls, megabytes in map(str.split, lines.splitlines())
    }


def _translate_changing_shapes() -> None:
    translator = kerasmt.Translator.from_preset(TATOEBA_PRESET, prose=False)
    sources, draw = kerasmt.datasets.tatoeba().validation.sources, random.Random(0)
    for call in range(1, CALLS + 1):
        translator.translate(draw.sample(sources, draw.randint(1, 4)), draw.randint(1, 6))
        if call in (CALLS // 50, CALLS // 5, CALLS // 2, CALLS):
            print(call, psutil.Process().memory_info().rss / 1e6, flush=True)


if __name__ == "__main__":
    _translate_changing_shapes()
