"""A preset's folder: three JSON files and the weights. No file names another, or any code."""

import json
import os
from pathlib import Path
from typing import Any

import h5py
import keras
import numpy as np

import kerasmt
from kerasmt import atomic
from kerasmt.options import check_choice
from kerasmt.saving.zoo import FORMAT_VERSION, METADATA_FILE, read_json, read_metadata
from kerasmt.trust import check_stored_classes

BACKBONE_FILE = "config.json"
PREPROCESSOR_FILE = "preprocessor.json"
WEIGHTS_FILE = "model.weights.h5"


def _copy_as(dtype: str, original: Path, copy: Path) -> None:
    with h5py.File(original) as old, h5py.File(copy, "w") as new:

        def copy_item(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset):
                new[name] = item[()].astype(dtype)
            else:
                new.require_group(name)

        old.visititems(copy_item)


def write_preset(
    task: Any,
    folder: str | os.PathLike[str],
    weights_dtype: str = "float32",
    score: tuple[float, ...] = (),
) -> None:
    """`score` goes inside the weights' file, so that no crash can part the two."""
    check_choice("weights_dtype", weights_dtype, ("float32", "float16"))
    clashes = [name for name in (BACKBONE_FILE, METADATA_FILE) if Path(folder, name).exists()]
    if clashes and not Path(folder, PREPROCESSOR_FILE).exists() and not score:
        raise FileExistsError(f"{folder} is not a preset, and its {clashes[0]} would be lost.")
    documents = {
        BACKBONE_FILE: keras.saving.serialize_keras_object(task.backbone),
        PREPROCESSOR_FILE: keras.saving.serialize_keras_object(task.preprocessor),
        METADATA_FILE: {
            "format_version": FORMAT_VERSION,
            "kerasmt_version": kerasmt.__version__,
            "task": task.kind,
            "task_options": task.stored_options(),
            "parameter_count": task.backbone.count_params(),
        },
    }
    with atomic.replacing_files(folder) as staging:
        for name, document in documents.items():
            (staging / name).write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
        weights = staging / WEIGHTS_FILE
        task.backbone.save_weights(weights)
        if weights_dtype != "float32":
            _copy_as(weights_dtype, weights.rename(staging / "wide"), weights)
            (staging / "wide").unlink()
        with h5py.File(weights, "a") as file:
            file.attrs["score"] = np.array(score, float)


def stored_score(folder: Path) -> tuple[float, ...]:
    if not all((folder / name).is_file() for name in (WEIGHTS_FILE, PREPROCESSOR_FILE)):
        return ()
    with h5py.File(folder / WEIGHTS_FILE) as file:
        return tuple(file.attrs.get("score", ()))


def _read_layer(path: Path) -> Any:
    config = read_json(path)
    check_stored_classes(config, str(path))
    try:
        layer = keras.saving.deserialize_keras_object(config, safe_mode=True)
    except (TypeError, KeyError, ValueError, RuntimeError) as error:
        raise ValueError(f"{path} is damaged: {str(error).splitlines()[-1]}") from error
    if not isinstance(layer, keras.Layer):
        raise ValueError(f"{path} is damaged: it describes no model.")
    return layer


def read_preset(folder: Path, load_weights: bool = True) -> dict[str, Any]:
    """The arguments of a task's constructor."""
    options = read_metadata(folder).get("task_options", {})
    backbone = _read_layer(folder / BACKBONE_FILE)
    weights = folder / WEIGHTS_FILE
    if load_weights and not weights.is_file():
        raise FileNotFoundError(f"{weights} is missing. Copy the whole preset again.")
    if load_weights:
        try:
            backbone.load_weights(weights)
        except (OSError, ValueError, KeyError) as error:
            reason = str(error).strip().splitlines()[0]
            raise ValueError(f"{weights} is damaged, or is another model's: {reason}") from error
    return options | {"backbone": backbone, "preprocessor": _read_layer(folder / PREPROCESSOR_FILE)}
