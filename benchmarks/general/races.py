"""Races of equal training time between designs, English to French. Run nothing else meanwhile.

    python -m benchmarks.general.races [--minutes 5] [DESIGN ...]

Results are kept for each processor, so the same command resumes and prints the whole table.
"""

import argparse
import functools
import json
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import keras

import kerasmt
from benchmarks.general import text
from benchmarks.general.designs import DESIGNS, ON_A_CPU
from benchmarks.general.folders import FOLDER
from benchmarks.runs import markdown, remembered
from benchmarks.speed.rounds import processor

PAIRS_A_MINUTE = 80_000  # more than the quickest design reads, so that no pair comes twice
NEWS_STRIDE = 3
SUBWORDS = 8000


class TokenCount(keras.callbacks.Callback):
    """The target tokens that a `fit` has trained on."""

    tokens = 0.0

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.tokens += self.model.current_run.sums[2]


def validation_scores(model: Any, source: str = "en", target: str = "fr") -> dict[str, float]:
    news = kerasmt.evaluate(model, text.news(2011, source, target)[::NEWS_STRIDE])
    everyday = kerasmt.datasets.tatoeba(source, target).validation.references()
    return {
        "News BLEU": news.bleu,
        "News word perplexity": news.word_perplexity,
        "Tatoeba BLEU": kerasmt.evaluate(model, everyday).bleu,
    }


def stored_tokenizers() -> Any:
    def learn() -> Any:
        tokenizers = kerasmt.text.TranslatorPreprocessor.from_corpus(
            text.training_text(), shared_vocabulary=True, vocabulary_size=SUBWORDS, prose=True
        )
        return keras.saving.serialize_keras_object(tokenizers)

    stored = remembered(FOLDER / f"shared-{SUBWORDS}.json", learn)
    return keras.saving.deserialize_keras_object(stored)


def race(name: str, minutes: float) -> dict[str, float]:
    design, count = DESIGNS[name], round(PAIRS_A_MINUTE * minutes)
    mix = "".join(f"-{corpus}-{weight}" for corpus, weight in design.corpus_weights.items())
    sample = remembered(
        FOLDER / f"sample-{count}{mix}.json", lambda: list(design.text().sample(count))
    )
    pairs, counter = kerasmt.ParallelCorpus(sample), TokenCount()
    model = design.build(pairs, stored_tokenizers())
    model.fit(
        pairs, minutes=minutes, batch_tokens=design.batch_tokens, callbacks=[counter], verbose=0
    )
    sizes = {
        "Millions of weights": model.backbone.count_params() / 1e6,
        "Millions of tokens": counter.tokens / 1e6,
    }
    return sizes | validation_scores(model)


def _in_a_new_process(name: str, minutes: float) -> dict[str, float]:
    """So that no design inherits compiled code from the one before."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(race, name, minutes).result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("designs", nargs="*", metavar="DESIGN", help=", ".join(DESIGNS))
    parser.add_argument("--minutes", type=float, default=5.0)
    options = parser.parse_args()
    folder = Path(FOLDER, "races", re.sub(r"\W+", "-", processor()), f"{options.minutes:g}")
    for name in options.designs or ON_A_CPU:
        remembered(
            folder / f"{name}.json", functools.partial(_in_a_new_process, name, options.minutes)
        )
    paths = {name: folder / f"{name}.json" for name in DESIGNS}
    rows = {name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()}
    print(f"{processor()}, {options.minutes:g} minutes", markdown("Design", rows), sep="\n\n")


if __name__ == "__main__":
    main()
