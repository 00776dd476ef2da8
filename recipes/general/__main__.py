"""Distil English text, and train a general preset further on it. The same command resumes.

    python -m recipes.general --words 15_000_000 --steps 30_000 [--reverse] [--english FILE ...]

The design "further" starts from the zoo's preset, and the others from nothing. Either backend
will do. A run's folder gets the best model so far, as a preset, and a curve of BLEU by tokens. With
neither --steps nor --minutes, it only distils. To race designs, give each the same --minutes.
"""

import argparse
import os
import sys
from pathlib import Path

import kerasmt
from benchmarks.runs import markdown, remembered
from kerasmt.saving import zoo
from recipes.general.designs import DESIGNS
from recipes.general.distilling import default_english, distil
from recipes.general.folders import languages_of, run_folder
from recipes.general.mixes import mixed
from recipes.general.record import read_recipe, write_recipe
from recipes.general.validation import Curve

TOKENS_IN_A_PAIR = 25
STEPS_IN_A_MINUTE = 80
WARMUP_STEPS = 200


def train(options: argparse.Namespace) -> None:
    design, languages = DESIGNS[options.design], languages_of(options.reverse)
    name = "_".join(["general", *languages])
    folder = options.output or run_folder(f"{options.design}-{options.words}", options.reverse)
    steps = options.steps or round(STEPS_IN_A_MINUTE * options.minutes)
    # More steps extend a run, and its text must stay as it was.
    first = {
        "pairs": steps * design.batch_tokens // TOKENS_IN_A_PAIR,
        "earlier": [] if design.model else read_recipe(zoo.ZOO / name),
    }
    first = remembered(folder / "start.json", lambda: first)
    pairs = mixed(options.words, first["pairs"], options.reverse)

    model = design.build(pairs, name, seed=len(first["earlier"]))
    model.languages = languages
    model.optimizer.warmup = min(WARMUP_STEPS / steps, 0.05)

    curve, state = Curve(folder / "curve.json", languages), folder / "training"
    keep = (
        kerasmt.callbacks.BestPreset(folder),
        kerasmt.callbacks.Resume(state),
        kerasmt.callbacks.RunLog(state),
    )
    model.fit(
        pairs,
        batch_tokens=design.batch_tokens,
        epochs=options.steps and options.steps // options.stage,
        steps_per_epoch=options.stage,
        minutes=options.minutes,
        callbacks=[curve, *keep],
        verbose=2,
    )
    cores = int(os.environ.get("TF_NUM_INTRAOP_THREADS") or os.cpu_count() or 1)
    command = " ".join(["recipes.general", *sys.argv[1:]])
    machine = model.trainer.devices.gpu or f"{cores} core{'s' * (cores > 1)}"
    write_recipe(folder, first["earlier"], [command], machine, curve.rows(), options.words)
    print(markdown("Steps", curve.rows()), f"The model is in {folder}.", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--words", type=int, required=True, help="English words to distil.")
    parser.add_argument("--english", type=Path, nargs="+", help="Files of one sentence a line.")
    parser.add_argument("--teacher", choices=("t5-small", "t5-base"), default="t5-small")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--steps", type=int)
    budget.add_argument("--minutes", type=float)
    parser.add_argument("--stage", type=int, default=2000, help="Steps between scores.")
    parser.add_argument("--design", choices=DESIGNS, default=next(iter(DESIGNS)))
    parser.add_argument("--reverse", action="store_true", help="French to English.")
    parser.add_argument("--output", type=Path, help="The run's folder.")
    options = parser.parse_args()
    if options.steps is not None and (options.steps <= 0 or options.steps % options.stage):
        parser.error(f"--steps must be a multiple of {options.stage}")
    distil(options.english or default_english(), options.words, options.teacher)
    if options.steps or options.minutes:
        train(options)


if __name__ == "__main__":
    main()
