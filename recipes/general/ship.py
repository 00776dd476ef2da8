"""Put a run's best model in the zoo with its card. Its languages give its name.

python -m recipes.general.ship FOLDER
"""

import argparse
import json
import textwrap
from pathlib import Path
from typing import Any

from sacrebleu import corpus_bleu, corpus_chrf

import kerasmt
from benchmarks.runs import markdown
from kerasmt.evaluation.references import ReferenceSet
from kerasmt.saving.zoo import SCORES_FILE, ZOO
from recipes.general import text
from recipes.general.graphs import add_graphs
from recipes.general.record import RECIPE_FILE, read_recipe, training_time
from recipes.tatoeba.cards import EXAMPLES, LANGUAGES, stored_scores

SETS = {"news": "newstest2012", "tatoeba": "Tatoeba test", "messages": "Messages"}
CREDIT = (
    "Distilled from Google's {teacher} (Apache 2.0) on English news, Wikipedia and "
    "everyday text, and trained on Europarl, Tatoeba, Wiktionary and people's translations of "
    "software, manuals, books and laws. kerasmt's recipes/general/DATA.md gives makers and terms."
)
LICENCE = "CC BY-SA 4.0"
HARD_EXAMPLES = {
    "en": [
        "The nurse told the engineer that she was late.",
        "It is raining cats and dogs.",
        "The goalkeeper saved a penalty in the second half.",
        "Right-click the folder and empty the cache.",
        "The shop closes at 7 p.m.",
    ],
    "fr": ["Il pleut des cordes.", "Le gardien a arrêté un penalty en seconde période."],
}
CARD = Path(__file__).with_name("card.md").read_text(encoding="utf-8")


def long_sentence_share(translations: list[str], news: ReferenceSet) -> float:
    """BLEU on sources of over 40 words, as a share of that on those of 10 to 20."""
    _, usual, _, long = kerasmt.bleu_by_length(translations, news, bounds=(9, 20, 40))
    return long.bleu / usual.bleu


def _row(translations: dict[str, list[str]], sets: dict[str, ReferenceSet]) -> dict[str, float]:
    row = {}
    for key, found in translations.items():
        row[f"{SETS[key]}, BLEU"] = corpus_bleu(found, sets[key].streams()).score
        row[f"{SETS[key]}, chrF"] = corpus_chrf(found, sets[key].streams()).score
    return row | {
        "Long sentences, %": 100 * long_sentence_share(translations["news"], sets["news"])
    }


def test_sets(source: str, target: str) -> dict[str, ReferenceSet]:
    messages = text.messages("test")
    return {
        "news": ReferenceSet.of(text.news(2012, source, target)),
        "tatoeba": ReferenceSet.of(kerasmt.datasets.tatoeba(source, target).test.references()),
        "messages": ReferenceSet.of(messages if source == "en" else messages.reversed()),
    }


def teachers(runs: list[dict[str, Any]]) -> str:
    commands = (command for run in runs for command in run["commands"])
    names = {"t5-base" if "t5-base" in command else "t5-small" for command in commands}
    return " and ".join(sorted(names))


def card(
    name: str,
    model: Any,
    sets: dict[str, ReferenceSet],
    found: dict[str, Any],
    runs: list[dict[str, Any]],
) -> str:
    source, target = model.languages
    inputs = EXAMPLES[source] + HARD_EXAMPLES[source]
    rows = {"This preset": _row({key: one.translations for key, one in found.items()}, sets)}
    method = (
        "Cased sacreBLEU at beam 5, on whole test sets. Each Tatoeba source counts once, with all "
        "its translations. The messages are those of VLC, Audacity and FileZilla that are not in "
        "the training text. The column of long sentences is the BLEU on news sources of over 40 "
        f"words, as a share of that on those of 10 to 20. News has `{found['news'].signature}`."
    )
    recipe = (
        f"It trained for {sum(run['steps'] for run in runs):,} steps, which "
        f"took {training_time(runs)} and covered "
        f"{sum(run['Millions of tokens'] for run in runs):,.0f} million target tokens. "
        "`recipe.json` has the curve of BLEU by tokens, and `docs/general.md` has the method. "
        "These commands train a model like it."
    )
    return CARD.format(
        name=name,
        source=LANGUAGES[source],
        target=LANGUAGES[target],
        backbone=type(model.backbone).__name__,
        weights=model.backbone.count_params(),
        scores=markdown("Model", rows),
        method=textwrap.fill(method, 100),
        examples="\n".join(map("{}\n    {}".format, inputs, model.translate(inputs))),
        teacher=teachers(runs),
        words=runs[-1]["Words distilled"] / 1e6,
        recipe=textwrap.fill(recipe, 100),
        command="\n    python -m ".join(runs[-1]["commands"]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, metavar="FOLDER")
    run = parser.parse_args().run
    exact, runs = kerasmt.Translator.from_preset(run), read_recipe(run)
    assert exact.languages
    if isinstance(exact.backbone, kerasmt.models.ChoEncoderDecoder):
        parser.error("Cho's model is too weak to replace a general preset.")
    name = "_".join(["general", *exact.languages])
    exact.provenance = {"credit": CREDIT.format(teacher=teachers(runs)), "licence": LICENCE}
    exact.prose = True
    exact.save_to_preset(ZOO / name, weights_dtype="int8")
    add_graphs(ZOO / name)

    model, sets = kerasmt.Translator.from_preset(name), test_sets(*exact.languages)
    found = {key: kerasmt.evaluate(model, test) for key, test in sets.items()}
    scores = {key: stored_scores(one) for key, one in found.items()}
    for file, content in {SCORES_FILE: scores, RECIPE_FILE: {"runs": runs}}.items():
        (ZOO / name / file).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    (ZOO / name / "README.md").write_text(card(name, model, sets, found, runs), encoding="utf-8")
    print(json.dumps(scores, indent=2))


if __name__ == "__main__":
    main()
