"""How well `clean` finds spoilt pairs, what that does for a model, and how it scales.

python -m benchmarks.cleaning [planted] [few] [multi30k] [scale]
"""

import argparse
import functools
import json
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import mean

import kerasmt
from benchmarks.children import measure
from benchmarks.runs import markdown
from kerasmt.corpora.storage import Pair
from recipes.general import text

GOOD = "good"
FAULTS = ("a third language", "the source's language", "swapped", "copied", "misaligned")
STEPS = 600


def spoilt(
    pairs: Sequence[Pair],
    foreign: Sequence[str],
    share: float,
    faults: Sequence[str] = FAULTS,
    seed: int = 0,
) -> tuple[list[Pair], list[str]]:
    """The pairs with that share spoilt in each way in turn, and what was done to each."""
    draw, changed, labels = random.Random(seed), list(pairs), [GOOD] * len(pairs)
    by_length = sorted(range(len(pairs)), key=lambda at: (len(pairs[at][1]), draw.random()))
    alike = dict(zip(by_length, [*by_length[1:], by_length[-2]], strict=True))
    for turn, at in enumerate(draw.sample(range(len(pairs)), round(share * len(pairs)))):
        (source, target), other = pairs[at], pairs[alike[at]]
        stranger = min(draw.sample(foreign, 10), key=lambda one: abs(len(one) - len(target)))
        ways = [
            (source, stranger),
            (source, other[0]),
            (target, source),
            (source, source),
            (source, other[1]),
        ]
        labels[at] = faults[turn % len(faults)]
        changed[at] = ways[FAULTS.index(labels[at])]
    return changed, labels


def removed_shares(pairs: list[Pair], labels: list[str]) -> dict[str, float]:
    kept = set(kerasmt.ParallelCorpus(pairs).clean())
    gone = Counter(label for pair, label in zip(pairs, labels, strict=True) if pair not in kept)
    return {label: 100 * gone[label] / labels.count(label) for label in sorted(set(labels))}


@functools.cache
def german() -> list[str]:
    return kerasmt.datasets.multi30k("en", "de").train.targets


def planted() -> dict[str, dict[str, float]]:
    """The thresholds were chosen on 2008 and 2011."""
    news = list(dict.fromkeys([*text.news(2009), *text.news(2010)]))[:4000]
    shares = removed_shares(*spoilt(news, german(), 0.1))
    return {label: {"Per cent removed": share} for label, share in shares.items()}


def few() -> dict[str, dict[str, float]]:
    """Small corpora with one pair in forty misaligned, five times over. None chose a threshold."""
    folder = text.data_folder()
    corpora = {
        "News and Wikipedia (PUD)": kerasmt.read_parallel(
            folder / "general/pud.en.bz2", folder / "general/pud.fr.bz2"
        ),
        "newstest2012": text.news(2012)[:500],
        "English-Hausa news (MAFAND's test set)": kerasmt.read_parallel(
            folder / "mafand/en-hau.test.jsonl.gz"
        ),
        "English-German captions (Multi30k)": kerasmt.datasets.multi30k("en", "de").train[:2000],
    }
    rows = {}
    for name, corpus in corpora.items():
        pairs = list(corpus)
        runs = [removed_shares(*spoilt(pairs, german(), 0.025, FAULTS[-1:], n)) for n in range(5)]
        shares = {f"% of {label}": mean(run[label] for run in runs) for label in runs[0]}
        rows[name] = {"Pairs": len(pairs), **shares}
    return rows


def multi30k() -> dict[str, dict[str, float]]:
    data = kerasmt.datasets.multi30k()
    pairs, labels = spoilt(list(data.train), german(), 1 / 3)
    corpora = {
        "A third spoilt": kerasmt.ParallelCorpus(pairs),
        "Then cleaned": kerasmt.ParallelCorpus(pairs).clean(),
        "The unspoilt two thirds": kerasmt.ParallelCorpus(
            pair for pair, label in zip(pairs, labels, strict=True) if label == GOOD
        ),
    }
    rows = {}
    for name, corpus in corpora.items():
        model = kerasmt.Translator.from_corpus(corpus, seed=0)
        model.fit(corpus, epochs=1, steps_per_epoch=STEPS, batch_tokens=2048, verbose=0)
        rows[name] = {"Pairs": len(corpus), "Test BLEU": kerasmt.evaluate(model, data.test).bleu}
    return rows


def scale() -> dict[str, dict[str, float]]:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            path = Path(folder, f"{count}.jsonl")
            with path.open("w") as file:
                file.writelines(
                    f"{json.dumps(pair)}\n" for pair in islice(text.prepared("europarl"), count)
                )
            cost = measure(
                [
                    sys.executable,
                    "-m",
                    "kerasmt",
                    "corpus",
                    path,
                    "--clean",
                    "--output",
                    Path(folder, "kept.jsonl"),
                ]
            )
            rows[f"{count:,} pairs"] = {"CPU seconds": cost.cpu_seconds, "Peak MB": cost.megabytes}
    return rows


def main() -> None:
    measures = {each.__name__: each for each in (planted, few, multi30k, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=", ".join(measures))
    for name in parser.parse_args().measures or measures:
        print(markdown(name, measures[name]()), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
