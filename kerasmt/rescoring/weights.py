"""A rescorer's JSON file."""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from kerasmt._support.atomic import write_text
from kerasmt._support.trust import check_format, naming_damage

FORMAT_VERSION = 1


class SavedWeights(NamedTuple):
    metric: str
    models: list[str]
    weights: dict[str, float]


def write_weights(path: str | os.PathLike[str], saved: SavedWeights) -> None:
    content = {"format_version": FORMAT_VERSION, **saved._asdict()}
    write_text(path, json.dumps(content, indent=2) + "\n")


def read_weights(path: str | os.PathLike[str]) -> SavedWeights:
    with naming_damage(path, "is not a JSON file of weights"):
        content = json.loads(Path(path).read_bytes())
    if isinstance(content, dict):
        check_format(content.get("format_version"), FORMAT_VERSION, str(path))
    match content:
        case {"metric": str(metric), "models": list(models), "weights": dict(weights)}:
            for name, weight in weights.items():
                if type(weight) not in (int, float) or not abs(weight) <= sys.float_info.max:
                    raise ValueError(f"{path}: the weight of {name!r} is not a number.")
            return SavedWeights(metric, [str(name) for name in models], weights)
    raise ValueError(
        f"{path} is not a rescorer's file, which has format_version, metric, models and weights. "
        "Write one with Rescorer.save or --tune."
    )
