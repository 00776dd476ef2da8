"""`general_en_fr` in the light install: its size, its BLEU, and its speed beside CTranslate2.

    python -m benchmarks.light_runtime [--rounds 3] [--only peers beams cores footprint]

Run it on Linux. `KERASMT_DATA` must hold `newstest`. `peers` and `beams` take the CPU time of one
thread, and the others need a machine that is doing nothing else.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import venv
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from sacrebleu import corpus_bleu

import kerasmt
from benchmarks.children import measure
from benchmarks.peers import environment
from benchmarks.runs import markdown
from benchmarks.speed.rounds import Figures, alternate, processor, spread, timed
from kerasmt.runtime import translator
from kerasmt.runtime.folder import GRAPHS_FOLDER, ZOO
from recipes.general import text

PRESET = "general_en_fr"
SENTENCE = "Where did you put my keys?"
KERASMT = [sys.executable, "-m", "kerasmt"]


def megabytes(folder: Path) -> float:
    return (
        sum(
            path.stat().st_size
            for path in folder.rglob("*")
            if path.is_file() and not path.is_symlink()
        )
        / 1e6
    )


def light_install(folder: Path) -> Path:
    """Return its `kerasmt` command."""
    venv.create(folder, symlinks=True)
    project = Path(__file__).parent.parent / "runtime"
    pip = [sys.executable, "-m", "pip", "--python", str(folder / "bin" / "python")]
    subprocess.run([*pip, "install", "--quiet", str(project)], check=True)
    return folder / "bin" / "kerasmt"


def news(count: int) -> list[str]:
    """Sources from all over newstest2012."""
    sources = text.news(2012).sources
    return list(sources[:: len(sources) // count][:count])


def on_cpu(
    call: Callable[..., Any], *arguments: Any, clock: Callable[[], float] = time.process_time
) -> Callable[[], float]:
    def seconds() -> float:
        start = clock()
        call(*arguments)
        return clock() - start

    return seconds


def in_peer(ask: Callable[[str], str], **request: Any) -> Callable[[], float]:
    def answer() -> None:
        texts = json.loads(ask(json.dumps(request)))
        assert texts == request.get("targets", texts), "The peer did other work."

    return on_cpu(answer, clock=lambda: float(ask("")))


def plain(threads: int) -> translator.ExportedTranslator:
    """Like the peers, it is given each line whole."""
    model = kerasmt.runtime.load(PRESET, threads)
    model.prose = False
    return model


def same_work(ours: Any, sources: list[str], beam_size: int) -> dict[str, Any]:
    """The tokens that we read and write, and the batches that we take them in."""
    with mock.patch.object(translator, "best_hypotheses", wraps=translator.best_hypotheses) as spy:
        targets = ours.translate(sources, beam_size)
    batches = [call.args[2].tolist() for call in spy.call_args_list]
    assert sorted(np.concatenate(batches)) == list(range(len(sources)))
    read = ours.source_tokenizer.encode(sources).lists(np.arange(len(sources)))
    folded = list(map(ours.source_tokenizer.text_of, read))
    return {"sources": folded, "targets": targets, "batches": batches, "beam_size": beam_size}


def peers(rounds: int, scratch: Path) -> Figures:
    ours, sources, few = plain(1), news(300), news(60)
    figures: Figures = {}
    shape = ZOO / PRESET / GRAPHS_FOLDER / "source.spm", ZOO / PRESET / "config.json"
    with (
        environment.serving("ct2.py", "alike", scratch / "ct2", *shape) as alike,
        environment.serving("ct2.py", "t5", environment.FOLDER / "t5-int8") as t5,
    ):
        for beam_size in (1, 5):
            work, one = (same_work(ours, each, beam_size) for each in (sources, few[:15]))
            alone = [[row] for row in range(15)]
            sides = {
                "ours": on_cpu(ours.translate, sources, beam_size),
                "our batches": in_peer(alike, **work),
                "its batches": in_peer(alike, **work | {"batches": None}),
                "ours, alone": on_cpu(
                    lambda size: [ours.translate(each, size) for each in few[:15]], beam_size
                ),
                "alone": in_peer(alike, **one | {"batches": alone}),
                "ours, few": on_cpu(ours.translate, few, beam_size),
                "t5": in_peer(t5, sources=few, beam_size=beam_size),
            }
            took, words = alternate(sides, rounds), float(len(" ".join(sources).split()))
            ratios = {
                "words a second": ([words] * rounds, took["ours"]),
                "times CTranslate2 in the same batches": (took["our batches"], took["ours"]),
                "times CTranslate2 in its best batches": (took["its batches"], took["ours"]),
                "times CTranslate2, a sentence a call": (took["alone"], took["ours, alone"]),
                "times t5-small": (took["t5"], took["ours, few"]),
            }
            figures |= {f"Beam {beam_size}, {name}": spread(*two) for name, two in ratios.items()}
    return figures


def beams(rounds: int, scratch: Path) -> Figures:
    ours, figures = plain(1), {}
    short = kerasmt.datasets.tatoeba().validation.sample(400).sources[::10]
    for name, sources in {"Tatoeba": short, "news": news(20)}.items():
        took = alternate({str(n): on_cpu(ours.translate, sources, n) for n in (50, 5)}, rounds)
        figures[f"Time for ten times the beam, {name}"] = spread(*took.values())
    return figures


def cores(rounds: int, scratch: Path) -> Figures:
    sides = {str(threads): timed(plain(threads).translate, news(600)) for threads in (1, 2)}
    return {"Two cores against one": spread(*alternate(sides, rounds).values())}


def footprint(rounds: int, scratch: Path) -> Figures:
    command, test = light_install(scratch / "light"), text.news(2012)
    source, output = scratch / "news.txt", scratch / "out.txt"
    source.write_text("\n\n".join(test.sources), encoding="utf-8")
    whole = measure([command, "translate", "--file", source, "--output", output])
    written = output.read_text(encoding="utf-8").split("\n\n")
    starts: dict[str, list[str | Path]] = {
        "import": [sys.executable, "-c", "import keras_hub"],
        "full": [*KERASMT, "translate", SENTENCE],
        "light": [command, "translate", SENTENCE],
    }
    cold = alternate({name: timed(measure, start) for name, start in starts.items()}, rounds)
    return {
        "Install, MB": {"median": megabytes(scratch / "light")},
        "Peak memory on all of newstest2012, MB": {"median": whole.megabytes},
        "BLEU on newstest2012": {"median": corpus_bleu(written, [test.targets]).score},
        "A cold command, seconds": spread(cold["light"]),
        "The full install's, as a share of `import keras_hub`": spread(
            cold["full"], cold["import"]
        ),
    }


# The footprint comes first, since a child's peak memory begins at its parent's.
MEASURES = {"footprint": footprint, "peers": peers, "beams": beams, "cores": cores}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    options = parser.parse_args()
    warnings.simplefilter("ignore", kerasmt.TranslationWarning)
    figures: Figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in (name for name in MEASURES if name in options.only):
            figures |= MEASURES[name](options.rounds, Path(folder))
    print(processor(), markdown("Measure", figures, digits=2), sep="\n\n")


if __name__ == "__main__":
    main()
