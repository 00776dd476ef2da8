"""A preset's folder: three JSON files and the weights. No file names another, or any code."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import keras
import keras_hub

from kerasmt._support import atomic
from kerasmt._support.options import check_choice
from kerasmt._support.trust import naming_damage
from kerasmt._support.version import __version__
from kerasmt.runtime.folder import PRESET_WEIGHTS_FILE as WEIGHTS_FILE
from kerasmt.saving import card, weights_file
from kerasmt.saving.stored_classes import check_stored_classes
from kerasmt.saving.zoo import FORMAT_VERSION, METADATA_FILE, locate, read_json, read_metadata

BACKBONE_FILE = "config.json"
PREPROCESSOR_FILE = "preprocessor.json"

_FREE_TO_EDIT = {
    "name",
    "dtype",
    "trainable",
    "dropout",
    "max_length",
    "length_ratio",
    "familiar_words",
}


def _fingerprint(documents: dict[str, Any]) -> str:
    """Of what gives the weights their meaning: the model's options and the vocabularies."""

    def essence(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: essence(value) for key, value in part.items() if key not in _FREE_TO_EDIT}
        return list(map(essence, part)) if isinstance(part, list | tuple) else part

    parts = [essence(documents[name]) for name in (BACKBONE_FILE, PREPROCESSOR_FILE)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def check_writable(folder: Path, *others: str) -> None:
    """Refuse a folder in which a preset's files would replace another program's."""
    names = (WEIGHTS_FILE, BACKBONE_FILE, PREPROCESSOR_FILE, METADATA_FILE, *others)
    atomic.recover(folder)
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file, and a preset is a folder. Choose another name.")
    if clashes := [name for name in names if (folder / name).exists()]:
        with suppress(OSError, ValueError):
            if "kerasmt_version" in read_json(folder / METADATA_FILE):
                return
        raise FileExistsError(
            f"{folder} is not a preset, and its {clashes[0]} would be lost. Choose another folder."
        )


def write_preset(
    task: Any,
    folder: str | os.PathLike[str],
    weights_dtype: str = "float32",
    figures: dict[str, Any] | None = None,
    **attributes: Any,
) -> None:
    """`attributes` go inside the weights' file, so that no crash can part the two."""
    check_choice("weights_dtype", weights_dtype, weights_file.DTYPES)
    check_writable(Path(folder))
    if task.has_task_weights():
        raise ValueError(
            "A preset holds only the backbone's weights, and this task has more. Use save."
        )
    documents: dict[str, Any] = {
        BACKBONE_FILE: described(task.backbone),
        PREPROCESSOR_FILE: described(task.preprocessor),
        METADATA_FILE: versions()
        | task.provenance
        | {
            "task": task.kind,
            "task_options": task.stored_options(),
            "parameter_count": task.backbone.count_params(),
        },
    }
    # It stays the same through a run, so a crash between two files' renames does no harm.
    model_id = documents[METADATA_FILE]["model_id"] = f"{_fingerprint(documents)}-{task.seed}"
    weights = weights_file.weights_as_bytes(
        task.backbone, weights_dtype, model_id=model_id, **attributes
    )
    files = {WEIGHTS_FILE: weights}
    if card.may_write(Path(folder)):
        files[card.FILE] = card.of_task(task, weights_dtype, figures or {}).encode()
    write_files(Path(folder), documents, files)


def write_task_options(task: Any, folder: Path) -> None:
    """Bring a preset of this task up to date, apart from its weights."""
    metadata = read_metadata(folder) | {"task_options": task.stored_options()}
    atomic.write_text(folder / METADATA_FILE, json.dumps(metadata, indent=2) + "\n")


def described(layer: keras.Layer) -> dict[str, Any]:
    config = keras.saving.serialize_keras_object(layer)
    return {key: value for key, value in config.items() if key != "compile_config"}


def versions() -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, "kerasmt_version": __version__}


def write_files(folder: Path, documents: dict[str, Any], files: dict[str, bytes]) -> None:
    with atomic.replacing_files(folder, first=METADATA_FILE) as staging:
        for name, document in documents.items():
            (staging / name).write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
        for name, content in files.items():
            (staging / name).write_bytes(content)


def _attributes(weights: Path) -> dict[str, Any]:
    with naming_damage(weights), h5py.File(weights) as file:
        return dict(file.attrs)


def stored_attributes(folder: Path) -> dict[str, Any]:
    """Empty just if the folder holds no model."""
    if not all((folder / name).is_file() for name in (WEIGHTS_FILE, PREPROCESSOR_FILE)):
        return {}
    return {"score": ()} | _attributes(folder / WEIGHTS_FILE)


def read_layer(path: Path, kind: type) -> Any:
    config = read_json(path)
    check_stored_classes(config, str(path))
    with naming_damage(path):
        layer = keras.saving.deserialize_keras_object(config, safe_mode=True)
    if not isinstance(layer, kind):
        raise ValueError(f"{path} is damaged: it describes no {kind.__name__.lower()}.")
    return layer


def read_preprocessor(folder: Path) -> Any:
    return read_layer(folder / PREPROCESSOR_FILE, keras_hub.models.Preprocessor)


def load_into(backbone: keras.Model, folder: Path, name: str | os.PathLike[str]) -> None:
    """Weights fit any model of their shapes, and would write nonsense with it. So check the id."""
    weights, metadata = folder / WEIGHTS_FILE, read_metadata(folder)
    model_id = metadata.get("model_id")
    if not weights.is_file():
        raise FileNotFoundError(f"{weights} is missing. Copy the whole preset again.")
    if _attributes(weights).get("model_id") != model_id:
        raise ValueError(f"{weights} is another model's. Copy the whole preset again.")
    names = (BACKBONE_FILE, PREPROCESSOR_FILE)
    if model_id and not model_id.startswith(
        _fingerprint({file: read_json(folder / file) for file in names})
    ):
        raise ValueError(
            f"{folder / BACKBONE_FILE} or {PREPROCESSOR_FILE} is not what the weights were saved "
            "with. Copy the whole preset again."
        )
    with naming_damage(weights, "is damaged, or is another model's"):
        weights_file.load_weights(backbone, weights)
    backbone.provenance = card.inherited(metadata, name)


def read_preset(preset: str | os.PathLike[str], kind: str, with_weights: bool) -> dict[str, Any]:
    """The arguments of the constructor of a task of this kind."""
    folder = locate(preset)
    metadata = read_metadata(folder)
    if (held := metadata.get("task", kind)) != kind:
        raise ValueError(f"{preset} holds a {held}. Open it with {held}.from_preset.")
    backbone = read_layer(folder / BACKBONE_FILE, keras_hub.models.Backbone)
    parts = {"backbone": backbone, "preprocessor": read_preprocessor(folder)}
    if with_weights:
        load_into(backbone, folder, preset)
    return metadata.get("task_options", {}) | parts
