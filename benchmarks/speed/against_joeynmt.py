"""Time to JoeyNMT's quality, and sentences a second beside it, on Multi30k."""

import functools
import json
import subprocess
import time
from pathlib import Path
from typing import Any

from sacrebleu import corpus_bleu

import kerasmt
from benchmarks.peers.environment import command, serving
from benchmarks.runs import remembered, trained
from benchmarks.speed.rounds import Figures, alternate, spread, timed

SHARES_OF_ITS_TIME = (1 / 40, 1 / 20, 1 / 10, 1 / 6, 1 / 3, 1)
LIKE_SIZE: dict[str, Any] = {"vocabulary_size": 6000, "hidden_dim": 512, "tie_embeddings": False}


def _train_joeynmt(data: Any, folder: Path) -> list[dict[str, float]]:
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for name, part in {"train": data.train, "val": data.validation}.items():
        for language, lines in {"en": part.sources, "fr": part.targets}.items():
            (folder / "data" / f"{name}.{language}").write_text("\n".join(lines) + "\n", "utf-8")
    return json.loads(subprocess.check_output(command("joeynmt_training.py", folder)))


def _race(data: Any, minutes: float, bleu: float) -> dict[str, float]:
    """Our rate decays over the budget, so each longer budget is a run of its own.

    Our time includes learning the tokenizers. Both sides' BLEU is greedy, as JoeyNMT logs it.
    """
    for share in SHARES_OF_ITS_TIME:
        start = time.perf_counter()
        model = kerasmt.Translator.from_corpus(data.train, seed=0)
        model.fit(data.train, minutes=share * minutes, verbose=0)
        spent = (time.perf_counter() - start) / 60
        translations = model.translate(data.validation.sources, beam_size=1)
        reached = corpus_bleu(translations, [data.validation.targets]).score
        if reached >= bleu:
            break
    return {"minutes": spent, "bleu": reached}


def compare(rounds: int) -> Figures:
    data, folder = kerasmt.datasets.multi30k(), Path("runs/joeynmt")
    theirs = remembered(folder / "curve.json", lambda: _train_joeynmt(data, folder))[-1]
    ours = remembered(folder / "race.json", lambda: _race(data, theirs["minutes"], theirs["bleu"]))

    build = functools.partial(kerasmt.Translator.from_corpus, data.train, seed=0, **LIKE_SIZE)
    model = trained(kerasmt.Translator, folder / "kerasmt", build, data.train, epochs=1)
    sources = data.validation.sources[:256]
    with serving("joeynmt_translating.py", folder) as ask:
        weights = {"JoeyNMT": int(ask("weights")), "kerasmt": model.backbone.count_params()}
        sides = {
            "JoeyNMT": lambda: json.loads(ask(json.dumps(sources))),
            "kerasmt": lambda: model.translate(sources),
        }
        written = {name: translate() for name, translate in sides.items()}
        seconds = alternate({name: timed(translate) for name, translate in sides.items()}, rounds)

    figures: Figures = {}
    for name, run in {"JoeyNMT": theirs, "kerasmt": ours}.items():
        figures |= {
            f"Validation BLEU: {name}": {"median": run["bleu"]},
            f"Minutes to it: {name}": {"median": run["minutes"]},
            f"Millions of weights, translating: {name}": {"median": weights[name] / 1e6},
            f"Words written: {name}": {"median": len(" ".join(written[name]).split())},
            f"Sentences a second: {name}": spread([len(sources)] * rounds, seconds[name]),
        }
    return figures | {
        "Times sooner to JoeyNMT's BLEU": {"median": theirs["minutes"] / ours["minutes"]},
        "Sentences a second, times JoeyNMT's": spread(*seconds.values()),
    }
