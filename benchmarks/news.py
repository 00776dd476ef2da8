"""The RCTM paper's tables, Cho's figure of BLEU by length, and the presets beside t5-small.

    python -m benchmarks.news tables
    python -m benchmarks.news lengths
    python -m benchmarks.news presets

The paper's News Commentary is replaced by as many pairs of Europarl. The first two commands share
their networks, and each resumes. `KERASMT_DATA` must hold `general`, `newstest` and `tatoeba`, or
for the last command `newstest` and `multi30k`.
"""

import argparse
import functools
import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
from sacrebleu import corpus_bleu, corpus_chrf

import kerasmt
from benchmarks.peers import environment
from benchmarks.runs import markdown, remembered
from benchmarks.tables import NETWORKS, Experiment, with_unknown_marks
from recipes.general import text
from recipes.general.folders import FOLDER

BOUNDS = (10, 20, 30, 40, 50)


def experiment(folder: Path, pairs: int, epochs: int, stride: int) -> Experiment:
    """The output is factored into classes, as in the paper."""
    train = kerasmt.ParallelCorpus(list(text.prepared("europarl").sample(pairs)))
    validation, *tests = (text.news(year)[::stride] for year in text.NEWS_YEARS)
    named = dict(zip(map(str, text.NEWS_YEARS[1:]), tests, strict=True))
    return Experiment(folder, train, validation, named, epochs, output="class_factored")


def lengths(run: Experiment) -> str:
    """One vector against attention, on all four test sets together."""
    run.claim()
    test, results = kerasmt.ParallelCorpus(pair for one in run.tests.values() for pair in one), {}
    for name in ("cho", "attention"):
        translate = functools.partial(run.network(name).translate, test.sources)
        found = remembered(run.folder / f"{name}-translations.json", translate)
        marked = list(map(with_unknown_marks, found))
        results[NETWORKS[name]] = kerasmt.bleu_by_length(marked, test, BOUNDS, lowercase=True)
    kerasmt.plots.bleu_by_length(results)
    plt.savefig(run.folder / "lengths.png")
    rows = {
        name: {f"{each.shortest} to {each.longest} words": each.bleu for each in buckets}
        for name, buckets in results.items()
    }
    return markdown("Lowercased BLEU", rows)


def t5_translations(name: str, sources: list[str]) -> list[str]:
    def translate() -> list[str]:
        with environment.serving("ct2.py", "t5", environment.FOLDER / "t5-int8") as ask:
            return json.loads(ask(json.dumps({"sources": sources, "beam_size": 5})))

    return remembered(FOLDER / "t5-small" / f"{name}.json", translate)


def with_plain_quotes(lines: list[str]) -> list[str]:
    """T5 often writes guillemets and curly apostrophes, which BLEU would count as wrong words."""
    return [re.sub(r"«\s*|\s*»|[“”]", '"', line).replace("’", "'") for line in lines]


def scores(found: list[str], references: list[str]) -> dict[str, float]:
    return {
        "BLEU": corpus_bleu(found, [references]).score,
        "BLEU, plain quotes": corpus_bleu(
            with_plain_quotes(found), [with_plain_quotes(references)]
        ).score,
        "chrF": corpus_chrf(found, [references]).score,
    }


def presets() -> str:
    """In int8 at beam 5, on test sets that are in no system's training pairs."""
    rows = {}
    for name, test in {
        "news": text.news(2012),
        "captions": kerasmt.datasets.multi30k().test,
    }.items():
        for preset, pairs in {"general_en_fr": test, "general_fr_en": test.reversed()}.items():
            found = kerasmt.runtime.load(preset).translate(pairs.sources, details=True)
            rows[f"{preset}, {name}"] = scores([one.text for one in found], pairs.targets)
        rows[f"t5-small, {name}"] = scores(t5_translations(name, test.sources), test.targets)
    return markdown("Model and test set", rows)


def main() -> None:
    commands = {"tables": Experiment.write, "lengths": lengths}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=[*commands, "presets"])
    parser.add_argument("--output", type=Path, default=Path("runs/news"))
    parser.add_argument("--pairs", type=int, default=145_000)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument(
        "--stride", type=int, default=1, help="For a trial: every Nth line of news."
    )
    options = parser.parse_args()
    if options.command in commands:
        run = experiment(options.output, options.pairs, options.epochs, options.stride)
        print(commands[options.command](run))
    elif options == parser.parse_args(["presets"]):
        print(presets())
    else:
        parser.error("presets takes no options.")


if __name__ == "__main__":
    main()
