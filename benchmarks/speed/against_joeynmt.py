"""Time to JoeyNMT's quality, and sentences a second beside it, on Multi30k."""

import json
import re
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

from sacrebleu import corpus_bleu

import kerasmt
from benchmarks.peers.environment import command, serving
from benchmarks.runs import remembered
from benchmarks.speed.rounds import Figures, alternate, processor, spread, timed

SHARES_OF_ITS_TIME = (1 / 40, 1 / 20, 1 / 10, 1 / 6, 1 / 3, 1)
LIKE_JOEYNMT: dict[str, Any] = {
    "vocabulary_size": 6000,
    "hidden_dim": 512,
    "tie_embeddings": False,
    "score": "additive",
    "dtype": "float32",
}


class Result(NamedTuple):
    weights: int
    minutes: float
    bleu: float


def _train_joeynmt(data: Any, folder: Path) -> list[dict[str, float]]:
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for name, part in {"train": data.train, "val": data.validation}.items():
        for language, lines in {"en": part.sources, "fr": part.targets}.items():
            (folder / "data" / f"{name}.{language}").write_text("\n".join(lines) + "\n", "utf-8")
    return json.loads(subprocess.check_output(command("joeynmt_training.py", folder)))


def _race(data: Any, minutes: float, bleu: float, **options: Any) -> tuple[Any, Result]:
    """Our rate decays over the budget, so each longer budget is a run of its own.

    Our time includes learning the tokenizers. Both sides' BLEU is greedy, as JoeyNMT logs it.
    """
    for share in SHARES_OF_ITS_TIME:
        start = time.perf_counter()
        model = kerasmt.Translator.from_corpus(data.train, seed=0, **options)
        model.fit(data.train, minutes=share * minutes, verbose=0)
        spent = (time.perf_counter() - start) / 60
        translations = model.translate(data.validation.sources, beam_size=1)
        reached = corpus_bleu(translations, [data.validation.targets]).score
        if reached >= bleu:
            break
    return model, Result(model.backbone.count_params(), spent, reached)


def training_figures(theirs: Result, ours: dict[str, Result]) -> Figures:
    """A run that missed JoeyNMT's BLEU gets no ratio."""
    figures: Figures = {}
    for name, run in ({"JoeyNMT": theirs} | ours).items():
        figures[f"Millions of weights: {name}"] = {"median": run.weights / 1e6}
        figures[f"Validation BLEU: {name}"] = {"median": run.bleu}
        figures[f"Minutes of training: {name}"] = {"median": run.minutes}
        if name in ours and run.bleu >= theirs.bleu:
            ratio = theirs.minutes / run.minutes
            figures[f"Times sooner to JoeyNMT's BLEU: {name}"] = {"median": ratio}
    return figures


def compare(rounds: int) -> Figures:
    data = kerasmt.datasets.multi30k()
    folder = Path("runs/joeynmt", re.sub(r"\W+", "-", processor()))
    last = remembered(folder / "curve.json", lambda: _train_joeynmt(data, folder))[-1]
    _, default = _race(data, last["minutes"], last["bleu"])
    model, alike = _race(data, last["minutes"], last["bleu"], **LIKE_JOEYNMT)

    sources = data.validation.sources[:256]
    with serving("joeynmt_translating.py", folder) as ask:
        theirs = Result(int(ask("weights")), last["minutes"], last["bleu"])
        sides = {
            "JoeyNMT": lambda: json.loads(ask(json.dumps(sources))),
            "kerasmt, alike": lambda: model.translate(sources),
        }
        written = {name: translate() for name, translate in sides.items()}
        seconds = alternate({name: timed(translate) for name, translate in sides.items()}, rounds)

    figures = training_figures(theirs, {"kerasmt, alike": alike, "kerasmt, defaults": default})
    for name in sides:
        figures[f"Words written: {name}"] = {"median": len(" ".join(written[name]).split())}
        figures[f"Sentences a second: {name}"] = spread([len(sources)] * rounds, seconds[name])
    return figures | {"Sentences a second, times JoeyNMT's": spread(*seconds.values())}
