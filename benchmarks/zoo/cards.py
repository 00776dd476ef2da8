"""Retrain a preset of the zoo from its recipe, or measure it again and rewrite its card.

    python -m benchmarks.zoo train attention_tatoeba_en_fr
    python -m benchmarks.zoo card attention_tatoeba_en_fr

Training goes on after a stop. The news figures need WMT's `newstest2012.{en,fr}.gz` in `--news`.
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import kerasmt
from benchmarks.runs import claim, markdown, trained
from kerasmt.analysis.evaluation import word_perplexity
from kerasmt.tasks.zoo import SCORES_FILE, ZOO, read_json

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
CARD = """# {name}

{purpose} `{backbone}`, with {weights:,} weights stored in float16.

```python
model = kerasmt.{task}.from_preset("{name}")
```

## Limits

This is a model of short everyday sentences. It is far worse on other text, as its score on news
shows. Give it one sentence at a time. It can garble names and numbers, drop words without any sign,
and repeat the biases of its data, such as a gender for a profession.

## Scores

{scores}
{method}

## Examples

```text
{examples}
```

## Data and licence

Trained on {examples_seen:,} pairs of Tatoeba (edition of 2019-04-07), written by the contributors
to tatoeba.org and selected by manythings.org/anki, under CC BY 2.0 FR. The weights are under the
same licence: keep this credit with them. `kerasmt.datasets.tatoeba` makes the split.

## Recipe

`recipe.json` holds the settings. In a checkout:

    python -m benchmarks.zoo train {name}
    python -m benchmarks.zoo card {name}
"""


def languages(recipe: dict[str, Any]) -> tuple[str, str]:
    """A language model takes the sources' side, whose test part shares nothing with training."""
    source, *target = recipe["languages"]
    return source, (target or [other for other in LANGUAGES if other != source])[0]


def train(name: str, recipe: dict[str, Any]) -> None:
    data, translates = kerasmt.datasets.tatoeba(*languages(recipe)), len(recipe["languages"]) == 2
    task: Any = kerasmt.Translator if translates else kerasmt.LanguageModel
    text, validation = (p if translates else p.sources for p in (data.train, data.validation))

    def build() -> Any:
        model = task.from_corpus(text, **recipe["from_corpus"])
        model.compile(**recipe["compile"])
        return model

    folder = Path("runs/zoo", name)
    claim(folder, recipe)
    model = trained(task, folder, build, text, validation_data=validation, **recipe["fit"])
    model.save_to_preset(ZOO / name, weights_dtype="float16")


def measure(model: Any, test: Any) -> dict[str, Any]:
    if hasattr(model, "translate"):
        found = vars(kerasmt.evaluate(model, test))
        return {key: found[key] for key in ("bleu", "chrf", "word_perplexity", "signature")}
    text = list(dict(test))
    return {"word_perplexity": word_perplexity(model.perplexity(text), model.tokenizer, text)}


def card(name: str, recipe: dict[str, Any], news: Path) -> None:
    source, target = languages(recipe)
    data, translates = kerasmt.datasets.tatoeba(source, target), len(recipe["languages"]) == 2
    model: Any = (kerasmt.Translator if translates else kerasmt.LanguageModel).from_preset(name)
    articles = kerasmt.read_parallel(*(news / f"newstest2012.{x}.gz" for x in (source, target)))
    scores = {"tatoeba": measure(model, data.test.references()), "news": measure(model, articles)}

    titles = {"bleu": "BLEU", "chrf": "chrF", "word_perplexity": "Word perplexity"}
    sets = {"tatoeba": "Tatoeba test", "news": "WMT newstest2012"}
    rows = {
        sets[key]: {title: figures[figure] for figure, title in titles.items() if figure in figures}
        for key, figures in scores.items()
    }
    method = "Word perplexity counts words split at white space, plus one a sentence."
    if translates:
        purpose = f"Translates {LANGUAGES[source]} to {LANGUAGES[target]}."
        method += " Beam 5. Each Tatoeba source counts once, with all its translations.\n"
        method += "".join(f"\n- {sets[key]}: `{scores[key]['signature']}`" for key in scores)
        inputs, outputs = EXAMPLES[source], model.translate(EXAMPLES[source])
    else:
        purpose = f"A language model of {LANGUAGES[source]}."
        inputs = [text.split()[0] for text in EXAMPLES[source]]
        outputs = model.generate(inputs, seed=0)
    text = CARD.format(
        name=name,
        purpose=purpose,
        backbone=type(model.backbone).__name__,
        weights=model.backbone.count_params(),
        task=model.kind,
        scores=markdown("Test set", rows),
        method=method,
        examples="\n".join(f"{a}\n    {b}" for a, b in zip(inputs, outputs, strict=True)),
        examples_seen=len(data.train),
    )
    (ZOO / name / SCORES_FILE).write_text(json.dumps(scores, indent=2) + "\n", encoding="utf-8")
    (ZOO / name / "README.md").write_text(text, encoding="utf-8")
    print(markdown(name, rows))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["train", "card"])
    parser.add_argument("name", choices=[path.parent.name for path in ZOO.glob("*/recipe.json")])
    default = Path(os.environ.get("KERASMT_DATA", "."), "newstest")
    parser.add_argument("--news", type=Path, default=default, metavar="FOLDER")
    options = parser.parse_args()
    recipe = read_json(ZOO / options.name / "recipe.json")
    if options.action == "train":
        train(options.name, recipe)
    else:
        card(options.name, recipe, options.news)


if __name__ == "__main__":
    main()
