"""Opening a `.keras` file under the same checks as a preset."""

import json
import zipfile
from pathlib import Path
from typing import Any

import keras

from kerasmt.training.trainer import Trainer
from kerasmt.trust import check_stored_classes


def read_keras_file(path: Path, compile: bool = True) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            config = json.loads(archive.read("config.json"))
    except (zipfile.BadZipFile, KeyError, json.JSONDecodeError) as error:
        raise ValueError(f"{path} is damaged, or is not a .keras file: {error}") from error
    if not compile:
        config.pop("compile_config", None)
    check_stored_classes(config, str(path))
    model = keras.saving.load_model(path, compile=compile)
    if not isinstance(model, Trainer):
        raise ValueError(f"{path} holds a {type(model).__name__}, with no tokenizers.")
    return model
