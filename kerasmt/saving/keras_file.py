"""Opening a `.keras` file under the same checks as a preset, and making one smaller."""

import json
import zipfile
from pathlib import Path
from typing import Any

import keras

from kerasmt._support.trust import check_stored_classes, naming_damage
from kerasmt.saving.weights_file import compressed
from kerasmt.training.trainer import Trainer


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
    if not isinstance(model, Trainer):
        raise ValueError(f"{path} holds a bare {type(model).__name__}, with no tokenizers.")
    return model


def compress_keras_file(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            is_weights = name.endswith(".h5")
            # HDF5 seeks within its file, which a compressed member would make slow.
            method = zipfile.ZIP_STORED if is_weights else zipfile.ZIP_DEFLATED
            archive.writestr(name, compressed(content) if is_weights else content, method)
