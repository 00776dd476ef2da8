"""The record of the runs that made a general preset."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from kerasmt._support import atomic

RECIPE_FILE = "recipe.json"


def read_recipe(folder: Path) -> list[dict[str, Any]]:
    return json.loads((folder / RECIPE_FILE).read_text(encoding="utf-8"))["runs"]


def training_time(runs: list[dict[str, Any]]) -> str:
    """In words, with one sum for each kind of machine."""
    hours: dict[str, float] = defaultdict(float)
    for run in runs:
        hours[run["machine"]] += run["Hours"]
    return " and ".join(f"{total:.2f} hours on {machine}" for machine, total in hours.items())


def write_recipe(
    folder: Path,
    earlier: list[dict[str, Any]],
    commands: list[str],
    machine: str,
    curve: dict[str, dict[str, float]],
    words: int,
) -> None:
    """`commands` follow `python -m`, and `curve` has a row for each stage."""
    steps, spent = list(curve.items())[-1]
    run = {"commands": commands, "machine": machine, "steps": int(steps.replace(",", ""))}
    run |= {"Words distilled": words}
    run |= {key: spent[key] for key in ("Hours", "Millions of tokens")} | {"curve": curve}
    with atomic.replacing_file(folder / RECIPE_FILE) as staged:
        staged.write_text(json.dumps({"runs": [*earlier, run]}, indent=2) + "\n", encoding="utf-8")
