"""The long run of a general preset, counted in steps. The same command resumes it.

    python -m benchmarks.general.train DESIGN --steps 100000 [--reverse] [--from-zoo]

More steps extend a finished run. `--reverse` trains French to English, from the weights of the
English to French run. `--from-zoo` trains the zoo's preset further, and needs no earlier run.
The run's folder gets the best model so far, and a curve of BLEU by tokens.
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import keras

import kerasmt
from benchmarks.general.designs import DESIGNS
from benchmarks.general.folders import languages_of, run_folder
from benchmarks.general.races import stored_tokenizers, validation_scores
from benchmarks.general.recipes import read_recipe, write_recipe
from benchmarks.runs import markdown, remembered
from kerasmt import atomic
from kerasmt.saving import zoo
from kerasmt.training.optimizer import innermost

STEPS_IN_A_STAGE = 2000
WARMUP_STEPS = 300


def starting_preset(folder: Path, languages: tuple[str, str], from_zoo: bool) -> Path | None:
    if from_zoo:
        own = zoo.ZOO / "_".join(["general", *languages])
        return own if own.exists() else zoo.ZOO / "general_en_fr"
    return folder.with_name("en_fr") if languages[0] == "fr" else None


def earlier_runs(name: str, start: Path | None) -> list[dict[str, Any]]:
    """The commands and curves that made the zoo's preset, if this run continues it."""
    return read_recipe(start) if start == zoo.ZOO / name else []


class Curve(keras.callbacks.Callback):
    """Scores each stage, and logs the mean of the two BLEUs for `BestPreset` to choose by."""

    order = -1

    def __init__(self, path: Path, languages: tuple[str, str]) -> None:
        super().__init__()
        self._path, self._languages = path, languages

    def rows(self) -> dict[str, dict[str, float]]:
        return json.loads(self._path.read_text()) if self._path.exists() else {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        run, rows = self.model.current_run, dict(list(self.rows().items())[:epoch])
        before = list(rows.values())[-1]["Millions of tokens"] if rows else 0.0
        scores = validation_scores(self.model, *self._languages)
        logs["val_bleu"] = (scores["News BLEU"] + scores["Tatoeba BLEU"]) / 2
        spent = {"Millions of tokens": before + run.sums[2] / 1e6, "Hours": run.seconds / 3600}
        with atomic.replacing_file(self._path) as staged:
            staged.write_text(json.dumps(rows | {f"{run.step:,}": spent | scores}, indent=2))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("design", choices=DESIGNS)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--stage", type=int, default=STEPS_IN_A_STAGE, help="Steps between scores.")
    parser.add_argument("--reverse", action="store_true")
    parser.add_argument("--from-zoo", action="store_true")
    options = parser.parse_args()
    design = DESIGNS[options.design]
    if options.steps <= 0 or options.steps % options.stage:
        parser.error(f"--steps must be a multiple of {options.stage}")

    languages, folder = languages_of(options.reverse), run_folder(options.design, options.reverse)
    pairs = design.text(options.reverse)
    start = starting_preset(folder, languages, options.from_zoo)
    earlier = remembered(
        folder / "earlier.json", lambda: earlier_runs(f"general_{folder.name}", start)
    )
    parent = kerasmt.Translator.from_preset(start) if start else None
    tokenizers = parent.preprocessor if parent and options.from_zoo else stored_tokenizers()
    model = design.build(pairs, tokenizers, seed=len(earlier))  # or it would reread the same pairs
    if parent:
        model.set_weights(parent.get_weights())
    optimizer = innermost(model.optimizer)
    optimizer.warmup = min(WARMUP_STEPS / options.steps, 0.05)

    curve, state = Curve(folder / "curve.json", languages), folder / "training"
    keep = (
        kerasmt.callbacks.BestPreset(folder),
        kerasmt.callbacks.Resume(state),
        kerasmt.callbacks.RunLog(state),
    )
    stages = {"epochs": options.steps // options.stage, "steps_per_epoch": options.stage}
    model.fit(
        pairs, batch_tokens=design.batch_tokens, callbacks=[curve, *keep], verbose=2, **stages
    )
    command = f"train {options.design} --steps {options.steps} --stage {options.stage}"
    command += " --reverse" * options.reverse + " --from-zoo" * options.from_zoo
    write_recipe(folder, earlier, [command], f"{os.cpu_count()} cores", curve.rows())
    print(markdown("Steps", curve.rows()))


if __name__ == "__main__":
    main()
