"""The int8 export in the light install: its size, its loss of BLEU, and its speed on one core.

    python -m benchmarks.light_runtime [PRESET] [--rounds 3] [--shortlist 4000]

Run it on Linux, with nothing else running. `KERASMT_DATA` must hold `newstest`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from sacrebleu import corpus_bleu

import kerasmt
from benchmarks.children import measure
from benchmarks.peers import environment
from benchmarks.runs import markdown
from benchmarks.speed.rounds import Figures, alternate, processor, spread, timed
from kerasmt.saving import zoo
from recipes.general import text

STRIDE, T5_STRIDE = 6, 30  # of newstest2012's lines, for speed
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


def footprint(preset: str, export: Path, scratch: Path, rounds: int) -> Figures:
    """Before TensorFlow is loaded, since a child's peak memory begins at its parent's."""
    command, news, source = light_install(scratch / "light"), text.news(2012), scratch / "news.txt"
    source.write_text("\n\n".join(news.sources), encoding="utf-8")
    whole = measure(
        [command, "translate", "--model", export, "--file", source, "--output", scratch / "out.txt"]
    )
    starts: dict[str, list[str | Path]] = {
        "import": [sys.executable, "-c", "import keras_hub"],
        "full": [*KERASMT, "translate", "--model", preset, SENTENCE],
        "light": [command, "translate", "--model", export, SENTENCE],
    }
    cold = alternate({name: timed(measure, start) for name, start in starts.items()}, rounds)
    return {
        "Export, MB": {"median": megabytes(export)},
        "Install, MB": {"median": megabytes(scratch / "light")},
        "Peak memory on all of newstest2012, MB": {"median": whole.megabytes},
        "A cold command, seconds": spread(cold["light"]),
        "The full install's, as a share of `import keras_hub`": spread(
            cold["full"], cold["import"]
        ),
    }


def quality(preset: str, export: Path, whole: Path) -> Figures:
    news = text.news(2012)
    models = {
        "Keras": kerasmt.Translator.from_preset(preset),
        "int8 with no shortlist": kerasmt.runtime.load(whole),
        "int8": kerasmt.runtime.load(export),
    }
    return {
        f"BLEU, {name}": {
            "median": corpus_bleu(model.translate(news.sources), [news.targets]).score
        }
        for name, model in models.items()
    }


def speed(preset: str, export: Path, whole: Path, scratch: Path, rounds: int) -> Figures:
    for thread in Path("/proc/self/task").iterdir():  # the peers inherit it
        os.sched_setaffinity(int(thread.name), {0})
    ours, keras = kerasmt.runtime.load(export, threads=1), kerasmt.Translator.from_preset(preset)
    unlisted = kerasmt.runtime.load(whole, threads=1)
    sources, few = (text.news(2012).sources[::stride] for stride in (STRIDE, T5_STRIDE))
    words, weights = len(" ".join(sources).split()), str(keras.backbone.count_params())
    figures: Figures = {}
    with (
        environment.serving(
            "ct2.py", "alike", scratch / "ct2", export / "source.spm", weights
        ) as alike,
        environment.serving("ct2.py", "t5", environment.FOLDER / "t5-int8") as t5,
    ):
        for beam_size in (1, 5):
            written = ours.translate(sources, beam_size, prose=False)
            lengths = (ours.target_tokenizer.encode(written).lengths + 1).tolist()
            request = {"sources": sources, "beam_size": beam_size, "lengths": lengths}
            sides = {
                "ours": timed(ours.translate, sources, beam_size, prose=False),
                "no shortlist": timed(unlisted.translate, sources, beam_size, prose=False),
                "CTranslate2": timed(alike, json.dumps(request)),
                "Keras": timed(keras.translate, sources, beam_size, prose=False),
                "ours, few": timed(ours.translate, few, beam_size, prose=False),
                "t5": timed(t5, json.dumps({"sources": few, "beam_size": beam_size})),
            }
            seconds = alternate(sides, rounds)
            ours_seconds, name = seconds["ours"], f"Beam {beam_size}"
            figures[f"{name}, words a second"] = spread([words / each for each in ours_seconds])
            for side in ("CTranslate2", "Keras", "no shortlist"):
                figures[f"{name}, times {side}"] = spread(seconds[side], ours_seconds)
            figures[f"{name}, times t5-small"] = spread(seconds["t5"], seconds["ours, few"])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", nargs="?", default=zoo.DEFAULT_PRESET)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--shortlist", default="4000")
    options = parser.parse_args()
    command = [*KERASMT, "export", "--model", options.preset]
    command += ["--format", "onnx", "--quantization", "int8"]
    with tempfile.TemporaryDirectory() as folder:
        scratch, export, whole = Path(folder), Path(folder, "export"), Path(folder, "whole")
        measure([*command, "--output", export, "--shortlist", options.shortlist])
        measure([*command, "--output", whole])
        figures = footprint(options.preset, export, scratch, options.rounds)
        figures |= quality(options.preset, export, whole)
        figures |= speed(options.preset, export, whole, scratch, options.rounds)
    print(processor(), markdown("Measure", figures, digits=2), sep="\n\n")


if __name__ == "__main__":
    main()
