"""Put a long run's best model in the zoo as `general_en_fr` or `general_fr_en`, with its card.

python -m benchmarks.general.ship DESIGN [--reverse]
"""

import argparse
import json
import textwrap
from typing import Any

from sacrebleu import corpus_bleu, corpus_chrf

import kerasmt
from benchmarks.general import text
from benchmarks.general.designs import DESIGNS
from benchmarks.general.folders import FOLDER, languages_of, run_folder
from benchmarks.general.recipes import RECIPE_FILE, read_recipe, shell_commands, training_time
from benchmarks.peers import environment
from benchmarks.runs import markdown, remembered
from benchmarks.zoo.cards import EXAMPLES, LANGUAGES, translator_scores
from kerasmt.evaluation.references import ReferenceSet
from kerasmt.saving.zoo import SCORES_FILE, ZOO

SETS = {"news": "newstest2012", "tatoeba": "Tatoeba test"}
CORPORA = {
    "Europarl": (
        "the European Parliament; Koehn 2005; Laali and Kosseim 2017",
        "No known restriction",
    ),
    "Tatoeba": ("tatoeba.org's contributors, through manythings.org/anki", "CC BY 2.0 FR"),
    "Wiktionary": ("its contributors", "CC BY-SA 3.0"),
    "DiaBLa": ("Bawden et al.", "CC BY-SA 4.0"),
    "MT-GenEval": ("Amazon", "CC BY-SA 3.0"),
    "PUD": ("Universal Dependencies and Google", "CC BY-SA 3.0"),
    "African Storybook": ("its authors and translators", "CC BY"),
}
_CREDITS = [f"{corpus} ({makers})" for corpus, (makers, _) in CORPORA.items()]
PROVENANCE = {
    "credit": f"Trained on {', '.join(_CREDITS[:-1])} and {_CREDITS[-1]}.",
    "licence": "CC BY-SA 4.0",
}
HARD_EXAMPLES = {
    "en": [
        "The nurse told the engineer that she was late.",
        "It is raining cats and dogs.",
        "The goalkeeper saved a penalty in the second half.",
        "Right-click the folder and empty the cache.",
    ],
    "fr": ["Il pleut des cordes.", "Le gardien a arrêté un penalty en seconde période."],
}
CARD = """# {name}

Translates {source} to {target}. `{backbone}`, with {weights:,} weights stored in int8.

```python
model = kerasmt.Translator.from_preset("{name}")
```

## Limits

Most of what it read is parliamentary debate and short everyday sentences. It takes the wrong sense
of a word in other fields, such as sport and computing, and often translates idioms literally. It
may drop a clause of a long sentence or misspell a rare word, and it repeats the biases of its
data, such as a gender for a profession. Have a person read anything that matters.

## Scores

{scores}
{method}

## Examples

The last ones are chosen to be hard.

```text
{examples}
```

## Data and licence

| Corpus | Made by | Terms |
|---|---|---|
{corpora}

The weights are under CC BY-SA 4.0: keep this credit with them. DiaBLa, MT-GenEval and PUD are test
sets elsewhere, so do not score this model on them.

## Recipe

It trained for {steps:,} steps, which took {time} and covered
{tokens:,.0f} million target tokens.{origin}
`recipe.json` has its curve of BLEU by tokens. In a checkout:

{commands}
"""


def t5_translations(name: str, sources: list[str]) -> list[str]:
    def translate() -> list[str]:
        with environment.serving("ct2.py", "t5", environment.FOLDER / "t5-int8") as ask:
            return json.loads(ask(json.dumps({"sources": sources, "beam_size": 5})))

    return remembered(FOLDER / "t5-small" / f"{name}.json", translate)


def long_sentence_share(translations: list[str], news: ReferenceSet) -> float:
    """BLEU on sources of over 40 words, as a share of that on those of 10 to 20."""
    _, usual, _, long = kerasmt.bleu_by_length(translations, news, bounds=(9, 20, 40))
    return long.bleu / usual.bleu


def _row(translate: Any, sets: dict[str, ReferenceSet]) -> dict[str, float]:
    row = {}
    for key, test in sets.items():
        found = translate(key, list(test.sources))
        row[f"{SETS[key]}, BLEU"] = corpus_bleu(found, test.streams()).score
        row[f"{SETS[key]}, chrF"] = corpus_chrf(found, test.streams()).score
        if key == "news":
            row["Long sentences, %"] = 100 * long_sentence_share(found, test)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design", choices=DESIGNS)
    parser.add_argument("--reverse", action="store_true")
    options = parser.parse_args()
    source, target = languages_of(options.reverse)
    run, name = run_folder(options.design, options.reverse), f"general_{source}_{target}"
    runs = read_recipe(run)
    exact = kerasmt.Translator.from_preset(run)
    exact.provenance, exact.prose = PROVENANCE, True
    exact.save_to_preset(ZOO / name, weights_dtype="int8")
    model = kerasmt.Translator.from_preset(name)

    everyday = kerasmt.datasets.tatoeba(source, target).test.references()
    sets = {
        "news": ReferenceSet.of(text.news(2012, source, target)),
        "tatoeba": ReferenceSet.of(everyday),
    }
    systems: dict[str, Any] = {"This preset": lambda _, sources: model.translate(sources)}
    inputs = EXAMPLES[source] + HARD_EXAMPLES[source]
    outputs = {"this preset": model.translate(inputs)}
    if not options.reverse:  # the only direction that t5-small knows
        systems["`t5-small`, in int8"] = t5_translations
        outputs["t5-small"] = t5_translations("examples", inputs)
    rows = {system: _row(translate, sets) for system, translate in systems.items()}

    scores = {key: translator_scores(model, test) for key, test in sets.items()}
    method = (
        "Cased sacreBLEU at beam 5, on whole test sets. Each Tatoeba source counts once, with all "
        "its translations. The column of long sentences is the BLEU on news sources of over 40 "
        f"words, as a share of that on those of 10 to 20. News has `{scores['news']['signature']}`."
    )
    if options.reverse:
        method += " `t5-small` does not translate into English, so it has no row here."
    card = CARD.format(
        name=name,
        source=LANGUAGES[source],
        target=LANGUAGES[target],
        backbone=type(model.backbone).__name__,
        weights=model.backbone.count_params(),
        scores=markdown("Model", rows),
        method=textwrap.fill(method, 100),
        examples="\n".join(
            sentence
            + "".join(f"\n    {system + ':':<13}{found[at]}" for system, found in outputs.items())
            for at, sentence in enumerate(inputs)
        ),
        corpora="\n".join(
            f"| {corpus} | {makers} | {terms} |" for corpus, (makers, terms) in CORPORA.items()
        ),
        steps=sum(each["steps"] for each in runs),
        time=training_time(runs),
        tokens=sum(each["Millions of tokens"] for each in runs),
        origin="\nIt began from the first run of `general_en_fr`, so make that run first."
        * options.reverse,
        commands=textwrap.indent("\n".join(shell_commands(runs)), "    "),
    )
    for file, content in {SCORES_FILE: scores, RECIPE_FILE: {"runs": runs}}.items():
        (ZOO / name / file).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    (ZOO / name / "README.md").write_text(card, encoding="utf-8")
    rows["Before rounding to int8"] = _row(lambda _, sources: exact.translate(sources), sets)
    print(markdown("Model", rows))


if __name__ == "__main__":
    main()
