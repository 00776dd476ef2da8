"""Measuring a preset, and writing its `scores.json` and its card."""

import json
import textwrap
from pathlib import Path
from typing import Any

import kerasmt
from benchmarks.runs import markdown
from kerasmt.evaluation.scores import word_perplexity
from kerasmt.saving.zoo import SCORES_FILE, ZOO
from recipes.tatoeba.recipes import Recipe

SETS = {"tatoeba": "Tatoeba test", "news": "WMT newstest2012, every tenth line"}
TITLES = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "word_perplexity": "Word perplexity",
    "kneser_ney": "Kneser-Ney's",
}
LANGUAGES = {"en": "English", "fr": "French"}
EXAMPLES = {
    "en": [
        "The patient is sick.",
        "Could you lend me your bicycle tomorrow?",
        "My sister didn't want to open the window because it was raining.",
        "The central bank raised interest rates to curb inflation.",
    ],
    "fr": [
        "Le patient est malade.",
        "Pourrais-tu me prêter ton vélo demain ?",
        "La banque centrale a relevé ses taux pour freiner l'inflation.",
    ],
}
LIMITS = {
    "cho": "The whole source must fit in one vector, so quality falls as sentences grow.",
    "rctm1": "It is here for study: its output is often fluent, but not what the source says.",
    "rctm2": "It is here for study and for rescoring. It must choose a length before any word.",
}
CARD = """# {name}

{purpose} `{backbone}`, with {weights:,} weights stored in float16.

```python
model = kerasmt.{task}.from_preset("{name}")
```

## Limits

This is a model of short everyday sentences. It is far worse on other text, as its score on news
shows. It repeats the biases of its data, such as a gender for a profession.

{limits}

## Scores

{scores}
{method}

## Examples

```text
{examples}
```

## Data and licence

Trained on {examples_seen} of Tatoeba (edition of 2019-04-07), written by the contributors
to tatoeba.org and selected by manythings.org/anki, under CC BY 2.0 FR. The weights are under the
same licence: keep this credit with them. `kerasmt.datasets.tatoeba` makes the split.

## Recipe

`recipe.json` holds the settings. In a checkout:

    python -m recipes.tatoeba train {name}
    python -m recipes.tatoeba card {name}
"""


def stored_scores(found: Any) -> dict[str, Any]:
    return {key: getattr(found, key) for key in ("bleu", "chrf", "word_perplexity", "signature")}


def language_model_scores(model: Any, five_gram: Any, text: list[str]) -> dict[str, Any]:
    return {
        key: word_perplexity(system.perplexity(text), model.tokenizer, text)
        for key, system in {"word_perplexity": model, "kneser_ney": five_gram}.items()
    }


def rewrite(recipe: Recipe, news: Path) -> str:
    """Return the table of scores."""
    model, sets = recipe.task.from_preset(recipe.name), recipe.test_sets(news)
    inputs, language = EXAMPLES[recipe.source], LANGUAGES[recipe.source]
    method = "Word perplexity counts words split at white space, plus one a sentence."
    if recipe.translates:
        model.prose = False
        scores = {key: stored_scores(kerasmt.evaluate(model, test)) for key, test in sets.items()}
        purpose, unit = f"Translates {language} to {LANGUAGES[recipe.target]}.", "pairs"
        limits = (
            "It can garble names, and drop words without any sign. "
            f"{LIMITS.get(recipe.settings['from_corpus']['model'], '')}"
        )
        method += (
            " Beam 5, `prose=False`. Each Tatoeba source counts once, with all its translations."
        )
        signatures = "".join(f"\n- {SETS[key]}: `{scores[key]['signature']}`" for key in scores)
        outputs = model.translate(inputs)
    else:
        five_gram = kerasmt.baselines.KneserNey.from_corpus(
            recipe.data.train.sources, tokenizer=model.tokenizer
        )
        scores = {key: language_model_scores(model, five_gram, list(sets[key])) for key in sets}
        purpose, unit = f"A language model of {language}.", "sentences"
        limits, signatures = (
            "It reads each sentence alone, and what it writes need not be true.",
            "",
        )
        method += " Kneser-Ney is a 5-gram of the same training text, in the same subwords."
        inputs = [text.split()[0] for text in inputs]
        outputs = model.generate(inputs, seed=0)

    rows = {
        SETS[key]: {title: figures[name] for name, title in TITLES.items() if name in figures}
        for key, figures in scores.items()
    }
    text = CARD.format(
        name=recipe.name,
        purpose=purpose,
        backbone=type(model.backbone).__name__,
        weights=model.backbone.count_params(),
        task=model.kind,
        limits=textwrap.fill(limits, 100),
        scores=markdown("Test set", rows),
        method=f"{textwrap.fill(method, 100)}\n{signatures}".strip(),
        examples="\n".join(f"{a}\n    {b}" for a, b in zip(inputs, outputs, strict=True)),
        examples_seen=f"{len(recipe.data.train):,} {unit}",
    )
    folder = ZOO / recipe.name
    (folder / SCORES_FILE).write_text(json.dumps(scores, indent=2) + "\n", encoding="utf-8")
    (folder / "README.md").write_text(text, encoding="utf-8")
    return markdown(recipe.name, rows)
