"""The scores that designs and stages are chosen by. None of them is of a test set."""

import json
from pathlib import Path
from typing import Any

import keras

import kerasmt
from kerasmt._support import atomic
from recipes.general import text

STRIDE = 3


def validation_scores(model: Any, source: str, target: str) -> dict[str, float]:
    news = kerasmt.evaluate(model, text.news(2011, source, target)[::STRIDE])
    everyday = kerasmt.datasets.tatoeba(source, target).validation.references()
    messages = text.messages("validation")
    return {
        "News BLEU": news.bleu,
        "News word perplexity": news.word_perplexity,
        "Tatoeba BLEU": kerasmt.evaluate(model, everyday).bleu,
        "Messages BLEU": kerasmt.evaluate(
            model, messages if source == "en" else messages.reversed()
        ).bleu,
    }


class Curve(keras.callbacks.Callback):
    """Scores each stage, and logs the mean of its BLEUs for `BestPreset` to choose by."""

    def __init__(self, path: Path, languages: tuple[str, str]) -> None:
        super().__init__()
        self._path, self._languages = path, languages

    def rows(self) -> dict[str, dict[str, float]]:
        return json.loads(self._path.read_text()) if self._path.exists() else {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        run, rows = self.model.trainer.run, dict(list(self.rows().items())[:epoch])
        before = list(rows.values())[-1]["Millions of tokens"] if rows else 0.0
        scores = validation_scores(self.model, *self._languages)
        bleus = [score for name, score in scores.items() if name.endswith("BLEU")]
        logs["val_bleu"] = sum(bleus) / len(bleus)
        spent = {"Millions of tokens": before + run.sums[2] / 1e6, "Hours": run.seconds / 3600}
        with atomic.replacing_file(self._path) as staged:
            staged.write_text(json.dumps(rows | {f"{run.step:,}": spent | scores}, indent=2))
