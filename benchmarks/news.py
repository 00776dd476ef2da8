"""The RCTM paper's tables on its own test sets, and Cho's figure of BLEU by length.

    python -m benchmarks.news tables
    python -m benchmarks.news lengths

The paper's News Commentary is replaced by as many pairs of Europarl. The two commands share their
networks, and each resumes. `KERASMT_DATA` must hold `general`, `newstest` and `tatoeba`.
"""

import argparse
import functools
from pathlib import Path

import matplotlib.pyplot as plt

import kerasmt
from benchmarks.runs import markdown, remembered
from benchmarks.tables import NETWORKS, Experiment, with_unknown_marks
from recipes.general import text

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


def main() -> None:
    commands = {"tables": Experiment.write, "lengths": lengths}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=commands)
    parser.add_argument("--output", type=Path, default=Path("runs/news"))
    parser.add_argument("--pairs", type=int, default=145_000)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument(
        "--stride", type=int, default=1, help="For a trial: every Nth line of news."
    )
    options = parser.parse_args()
    run = experiment(options.output, options.pairs, options.epochs, options.stride)
    print(commands[options.command](run))


if __name__ == "__main__":
    main()
