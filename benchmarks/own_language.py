"""What `start_from` and monolingual text gain on a few thousand pairs.

    python -m benchmarks.own_language [--minutes 12] [--part test] [--only "en-ha transfer" ...]

Twelve minutes on two Zen 5 cores do about what 30 do on two Zen 3 cores. `KERASMT_DATA` must hold
`mafand` and `multi30k`. Run it again to resume. Choose settings with `--part validation`.
"""

import argparse
import functools
from pathlib import Path
from typing import Any

from sacrebleu import corpus_bleu, corpus_chrf

import kerasmt
from benchmarks.runs import markdown, remembered
from kerasmt.evaluation.references import ReferenceSet
from recipes.general.text import data_folder

FROM_NOTHING = {"shared_vocabulary": True, "prose": True}
TRANSFER = {"start_from": "general_en_fr"}
# The languages, the options of `from_corpus`, the time in budgets, and whether there is more text.
WAYS: dict[str, tuple[str, dict[str, Any], int, bool]] = {
    "en-ha from nothing": ("en ha", FROM_NOTHING, 1, False),
    "en-ha transfer": ("en ha", TRANSFER, 1, False),
    "en-ha transfer, twice the time": ("en ha", TRANSFER, 2, False),
    "en-ha transfer and monolingual, twice the time": ("en ha", TRANSFER, 2, True),
    "ha-en from nothing": ("ha en", FROM_NOTHING, 1, False),
    "ha-en transfer": ("ha en", TRANSFER, 1, False),
    "en-de from nothing": ("en de", FROM_NOTHING, 1, False),
    "en-de transfer": ("en de", TRANSFER, 1, False),
}


def parts(source: str, target: str) -> dict[str, kerasmt.ParallelCorpus]:
    if target == "de":
        data = kerasmt.datasets.multi30k(source, target)
        return {"train": data.train.sample(3000), "validation": data.validation, "test": data.test}
    files = {"train": "train", "validation": "dev", "test": "test"}
    paths = {part: data_folder() / f"mafand/en-hau.{name}.jsonl.gz" for part, name in files.items()}
    found = {part: kerasmt.read_parallel(path) for part, path in paths.items()}
    return {part: pairs.reversed() if source == "ha" else pairs for part, pairs in found.items()}


def trained(way: str, minutes: float, folder: Path) -> kerasmt.Translator:
    languages, options, budgets, has_text = WAYS[way]
    source, target = languages.split()
    data = parts(source, target)
    train, validation = data["train"], data["validation"].sample(300)
    model = kerasmt.Translator.from_corpus(train, languages=(source, target), seed=0, **options)
    model.fit(
        train,
        validation_data=validation,
        minutes=budgets * minutes,
        monolingual=kerasmt.read_text(data_folder() / "mafand/news.hau.gz") if has_text else None,
        callbacks=[kerasmt.callbacks.Resume(folder)],
        verbose=2,
    )
    return model


def measure(way: str, minutes: float, folder: Path, part: str) -> dict[str, float]:
    model, test = trained(way, minutes, folder), parts(*WAYS[way][0].split())[part]
    found = ReferenceSet.of(test).translations(model)
    bleu, chrf = corpus_bleu(found, [test.targets]), corpus_chrf(found, [test.targets])
    return {"BLEU": bleu.score, "chrF": chrf.score, "Length": bleu.sys_len / bleu.ref_len}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=12)
    parser.add_argument("--part", choices=("validation", "test"), default="test")
    parser.add_argument("--only", nargs="+", choices=WAYS, default=WAYS)
    options = parser.parse_args()
    rows = {}
    for way in options.only:
        folder = Path("runs/own_language") / f"{way}, {options.minutes:g} minutes"
        run = functools.partial(measure, way, options.minutes, folder, options.part)
        rows[way] = remembered(folder / f"{options.part}.json", run)
    print(markdown("Way", rows, 2))


if __name__ == "__main__":
    main()
