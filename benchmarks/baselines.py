"""The count-based baselines and rescoring on real data, printed as Markdown tables.

    python -m benchmarks.baselines [--only models|rescoring]

The corpora come from `kerasmt.datasets`. Each model is trained in a process of its own, so that its
memory includes Python and the text. `benchmarks.features` has the times.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.children import measure
from benchmarks.features import installing
from benchmarks.features.table import MissingPeerError
from kerasmt import datasets
from kerasmt.baselines import IBMModel1, IBMModel2, KneserNey
from kerasmt.corpora import read_text

KNESER_NEY = "Kneser-Ney 5-gram, Penn Treebank"
JOBS = {
    "kneser-ney": f"{KNESER_NEY}: build and score",
    "kneser-ney-arpa": f"{KNESER_NEY}: build, write ARPA and score",
    "ibm1": "IBM 1, Multi30k English-French: train and score",
    "ibm2": "IBM 2, Multi30k English-French: train and score",
}
LMPLZ = "KenLM `lmplz -o 5 -S 200M`, Penn Treebank: build and write ARPA"
SEEDS = 5


def run_job(job: str) -> float:
    """Train one model, and return its perplexity on the test set."""
    if job.startswith("ibm"):
        captions = datasets.multi30k()
        kind = IBMModel1 if job == "ibm1" else IBMModel2
        return kind.from_corpus(as_words(captions.train)).perplexity(as_words(captions.test))
    treebank = datasets.penn_treebank()
    model = KneserNey.from_corpus(treebank.train, order=5)
    if job == "kneser-ney-arpa":
        with tempfile.TemporaryDirectory() as folder:
            model.to_arpa(Path(folder, "model.arpa"))
    return model.perplexity(treebank.test)


def as_words(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Lowercased, with punctuation split off."""

    def spaced(text: str) -> str:
        return re.sub(r"[^\w\s]", r" \g<0> ", text.lower())

    return [(spaced(source), spaced(target)) for source, target in pairs]


def write_for_kenlm(path: Path, text: Iterable[str]) -> None:
    """The treebank's `<unk>` is an ordinary word, but KenLM keeps that spelling for itself."""
    path.write_text("\n".join(text).replace("<unk>", "<rare>") + "\n", encoding="utf-8")


def perplexity_by_kenlm(query: Path, arpa: Path, text: Path) -> float:
    command: list[str | Path] = [query, "-v", "summary", arpa]
    run = subprocess.run(command, input=text.read_bytes(), capture_output=True, check=True)
    return float(run.stdout.split(b"including OOVs:")[1].split()[0])


def print_models(folder: Path) -> None:
    print("| Task | Test perplexity | Peak memory, MB |")
    print("|---|---:|---:|")
    for job, name in JOBS.items():
        cost = measure([sys.executable, "-m", "benchmarks.baselines", "--job", job])
        print(f"| {name} | {float(cost.output.split()[-1]):.2f} | {cost.megabytes:.0f} |")
    try:
        kenlm = installing.kenlm()
    except MissingPeerError:
        print(f"| {LMPLZ} | missing | missing |")
        return
    train, test, arpa = (folder / name for name in ("train.txt", "test.txt", "lmplz.arpa"))
    treebank = datasets.penn_treebank()
    write_for_kenlm(train, treebank.train)
    write_for_kenlm(test, treebank.test)
    options = ["-o", "5", "-S", "200M", "-T", str(folder)]
    cost = measure([kenlm / "lmplz", *options, "--text", train, "--arpa", arpa])
    perplexity = perplexity_by_kenlm(kenlm / "query", arpa, test)
    print(f"| {LMPLZ} | {perplexity:.2f} | {cost.megabytes:.0f} |")


def print_rescoring(folder: Path) -> None:
    """Tune on the even sentences and rerank the odd ones, then the other way round."""
    from sacrebleu import corpus_bleu

    from kerasmt.rescoring.nbest import read_nbest
    from kerasmt.rescoring.rescorer import Rescorer

    lists = read_nbest(folder / "nbest/moses-dev100.nbest.gz")
    references = [line.lower() for line in read_text(folder / "nbest/moses-dev100.en.gz")]
    news = [
        line.lower() for path in sorted(folder.glob("newstest/*.en.gz")) for line in read_text(path)
    ]
    model = KneserNey.from_corpus(re.sub(r"[^\w\s'-]|'s\b", r" \g<0> ", line) for line in news)
    systems: dict[str, tuple[dict[str, KneserNey], list[str] | None]] = {
        "Moses's features, tuned again": ({}, None),
        "Moses's features and the 5-gram": ({"lm": model}, None),
        "Moses's total, tuned with the word penalty": ({}, ["total"]),
        "Moses's total and the 5-gram": ({"lm": model}, ["total"]),
    }
    bounds = Rescorer({}).evaluate(lists, references)
    print(f"| Choice | BLEU, tuning sentences | BLEU, held out (range of {SEEDS} seeds) |")
    print("|---|---|---|")
    print(f"| First-best | | {bounds.first_best:.2f} |")
    for name, (models, features) in systems.items():
        tuned, held_out = [], []
        for seed in range(SEEDS):
            seen, unseen = [""] * len(lists), [""] * len(lists)
            for half in (0, 1):
                tuning, other = slice(half, None, 2), slice(1 - half, None, 2)
                rescorer = Rescorer(models, features=features)
                rescorer.fit(lists[tuning], references[tuning], seed=seed)
                seen[tuning], unseen[other] = map(rescorer.rerank, (lists[tuning], lists[other]))
            tuned.append(corpus_bleu(seen, [references], force=True).score)
            held_out.append(corpus_bleu(unseen, [references], force=True).score)
        spread = f"{min(held_out):.2f} to {max(held_out):.2f}"
        means = f"{statistics.mean(tuned):.2f} | {statistics.mean(held_out):.2f}"
        print(f"| {name} | {means} ({spread}) |")
    print(f"| Oracle | | {bounds.oracle:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the baselines and rescoring.")
    parser.add_argument("--only", choices=["models", "rescoring"], help="print one table")
    parser.add_argument("--job", choices=JOBS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        print(run_job(options.job))
        return
    if options.only != "rescoring":
        with tempfile.TemporaryDirectory() as folder:
            print_models(Path(folder))
        print()
    if options.only != "models":
        data = Path(os.environ.get("KERASMT_DATA", "."))
        if (data / "nbest").is_dir() and (data / "newstest").is_dir():
            print_rescoring(data)
        else:
            print("Rescoring needs nbest/ and newstest/ in KERASMT_DATA.", file=sys.stderr)


if __name__ == "__main__":
    main()
