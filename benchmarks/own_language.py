"""What `start_from` and monolingual text gain on a few thousand pairs.

    python -m benchmarks.own_language [--part test] [--only "en-ha transfer" ...]

The budgets are in steps, so any processor or GPU will do. `KERASMT_DATA` must hold `mafand` and
`multi30k`. Run it again to resume. Choose settings with `--part validation`.
"""

import argparse
import functools
from pathlib import Path
from typing import Any, NamedTuple

from sacrebleu import corpus_bleu, corpus_chrf

import kerasmt
from benchmarks.runs import markdown, remembered
from kerasmt.evaluation.references import ReferenceSet
from recipes.general.text import data_folder

FROM_NOTHING = {"shared_vocabulary": True, "prose": True}
TRANSFER = {"start_from": "general_en_fr"}
STEPS_IN_AN_EPOCH = 200


class Way(NamedTuple):
    options: dict[str, Any]
    steps: int
    monolingual: bool = False


# Each has the steps that half an hour holds on two Zen 3 cores. German's batches are half as large.
WAYS = {
    "en-ha from nothing": Way(FROM_NOTHING, 9000),
    "en-ha transfer": Way(TRANSFER, 1800),
    "en-ha transfer, twice the time": Way(TRANSFER, 3600),
    "en-ha transfer and monolingual, twice the time": Way(TRANSFER, 2200, monolingual=True),
    "ha-en from nothing": Way(FROM_NOTHING, 9000),
    "ha-en transfer": Way(TRANSFER, 1800),
    "en-de from nothing": Way(FROM_NOTHING, 6000),  # 40 passes over its pairs
    "en-de transfer": Way(TRANSFER, 3200),
}


def parts(source: str, target: str) -> dict[str, kerasmt.ParallelCorpus]:
    if target == "de":
        data = kerasmt.datasets.multi30k(source, target)
        return {"train": data.train.sample(3000), "validation": data.validation, "test": data.test}
    files = {"train": "train", "validation": "dev", "test": "test"}
    paths = {part: data_folder() / f"mafand/en-hau.{name}.jsonl.gz" for part, name in files.items()}
    found = {part: kerasmt.read_parallel(path) for part, path in paths.items()}
    return {part: pairs.reversed() if source == "ha" else pairs for part, pairs in found.items()}


def measure(name: str, folder: Path, part: str) -> dict[str, float]:
    way, (source, target) = WAYS[name], name.split()[0].split("-")
    data = parts(source, target)
    train, test = data["train"], data[part]
    text = kerasmt.read_text(data_folder() / "mafand/news.hau.gz") if way.monolingual else None
    model = kerasmt.Translator.from_corpus(train, languages=(source, target), seed=0, **way.options)
    model.fit(
        train,
        validation_data=data["validation"].sample(300),
        epochs=way.steps // STEPS_IN_AN_EPOCH,
        steps_per_epoch=STEPS_IN_AN_EPOCH,
        validation_freq=way.steps // STEPS_IN_AN_EPOCH,
        monolingual=text,
        callbacks=[kerasmt.callbacks.Resume(folder)],
        verbose=2,
    )
    found = ReferenceSet.of(test).translations(model)
    bleu, chrf = corpus_bleu(found, [test.targets]), corpus_chrf(found, [test.targets])
    return {"BLEU": bleu.score, "chrF": chrf.score, "Length": bleu.sys_len / bleu.ref_len}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--part", choices=("validation", "test"), default="test")
    parser.add_argument("--only", nargs="+", choices=WAYS, default=WAYS)
    options = parser.parse_args()
    rows = {}
    for name in options.only:
        folder = Path("runs/own_language", name)
        run = functools.partial(measure, name, folder, options.part)
        rows[name] = remembered(folder / f"{options.part}.json", run)
    print(markdown("Way", rows, 2))


if __name__ == "__main__":
    main()
