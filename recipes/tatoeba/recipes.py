"""A preset's `recipe.json`, and the text that it trains and is tested on."""

from pathlib import Path
from typing import Any

import kerasmt
from benchmarks.runs import claim, trained
from kerasmt.saving.zoo import ZOO, read_json

NEWS_STRIDE = 10  # long sentences are slow for RCTM II and t5-small, and all models get the same
PROVENANCE = {
    "credit": "Trained on Tatoeba, written by the contributors to tatoeba.org and selected by "
    "manythings.org/anki.",
    "licence": "CC BY 2.0 FR",
}


class Recipe:
    def __init__(self, name: str) -> None:
        self.name, self.settings = name, read_json(ZOO / name / "recipe.json")
        languages: list[str] = self.settings["languages"]
        self.source, self.translates = languages[0], len(languages) == 2
        # A language model takes the sources' side, whose test part shares nothing with training.
        self.target = languages[1] if self.translates else {"en": "fr", "fr": "en"}[self.source]
        self.task: Any = kerasmt.Translator if self.translates else kerasmt.LanguageModel
        self.data = kerasmt.datasets.tatoeba(self.source, self.target)

    def train(self) -> None:
        parts = self.data.train, self.data.validation
        text, validation = (part if self.translates else part.sources for part in parts)

        def build() -> Any:
            model = self.task.from_corpus(text, **self.settings["from_corpus"])
            model.compile(**self.settings["compile"])
            return model

        folder, fit = Path("runs/zoo", self.name), self.settings["fit"]
        claim(folder, self.settings)
        model = trained(self.task, folder, build, text, validation_data=validation, **fit)
        model.provenance = PROVENANCE
        if self.translates:
            model.prose, model.languages = True, (self.source, self.target)
        model.save_to_preset(ZOO / self.name, weights_dtype="float16")

    def test_sets(self, news: Path) -> dict[str, dict[str, list[str]]]:
        """For each set, every distinct source with all its translations."""
        files = (news / f"newstest2012.{language}.gz" for language in (self.source, self.target))
        articles = kerasmt.read_parallel(*files)[::NEWS_STRIDE]
        return {"tatoeba": self.data.test.references(), "news": articles.references()}
