"""Writing a `.keras` file, and opening one under the same checks as a preset."""

import json
import zipfile
from pathlib import Path
from typing import Any

import keras
import keras_hub

from kerasmt._support import atomic
from kerasmt._support.trust import naming_damage
from kerasmt.saving.stored_classes import check_stored_classes
from kerasmt.saving.weights_file import compressed


def read_keras_file(path: Path, compile: bool = True) -> Any:
    with (
        naming_damage(path, "is damaged, or is not a .keras file"),
        zipfile.ZipFile(path) as archive,
    ):
        config = dict(json.loads(archive.read("config.json")))
    if not compile:
        config.pop("compile_config", None)
    check_stored_classes(config, str(path))
    with naming_damage(path, "cannot be opened"):
        model = keras.saving.load_model(path, compile=compile)
    if not isinstance(model, keras_hub.models.Task):
        raise ValueError(f"{path} holds a bare {type(model).__name__}, with no tokenizers.")
    return model


def write_keras_file(task: Any, filepath: Any, **options: Any) -> None:
    with atomic.replacing_file(filepath) as path:
        keras.Model.save(task, path, **options)
        if task.backbone.is_quantized:
            _compress(path)
        if path.is_file():
            with zipfile.ZipFile(path, "a") as archive:
                archive.comment = task.vocabularies.encode()  # for `load_weights`


def _compress(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            is_weights = name.endswith(".h5")
            # HDF5 seeks within its file, which a compressed member would make slow.
            method = zipfile.ZIP_STORED if is_weights else zipfile.ZIP_DEFLATED
            archive.writestr(name, compressed(content) if is_weights else content, method)
