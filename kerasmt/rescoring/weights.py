"""A rescorer's JSON file."""

import json
import math
import os
from pathlib import Path
from typing import NamedTuple

from kerasmt._support.atomic import replacing_file

FORMAT_VERSION = 1


class SavedWeights(NamedTuple):
    metric: str
    models: list[str]
    weights: dict[str, float]


def write_weights(path: str | os.PathLike[str], saved: SavedWeights) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **saved._asdict()}, indent=2)
    with replacing_file(path) as staged:
        staged.write_text(text + "\n", encoding="utf-8")


def read_weights(path: str | os.PathLike[str]) -> SavedWeights:
    try:
        content = json.loads(Path(path).read_bytes(), parse_int=float)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a JSON file of weights: {error}.") from None
    match content:
        case {"format_version": float(version)} if version > FORMAT_VERSION:
            raise ValueError(
                f"{path} has format version {version:g}, and this kerasmt reads up to "
                f"{FORMAT_VERSION}. Upgrade kerasmt."
            )
        case {
            "format_version": float(),
            "metric": str(metric),
            "models": list(models),
            "weights": dict(weights),
        }:
            for name, weight in weights.items():
                if not isinstance(weight, float) or not math.isfinite(weight):
                    raise ValueError(f"{path}: the weight of {name!r} is not a number.")
            return SavedWeights(metric, [str(name) for name in models], weights)
    raise ValueError(
        f"{path} is not a rescorer's file, which has format_version, metric, models and weights. "
        "Write one with Rescorer.save or --tune."
    )
