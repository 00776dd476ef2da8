"""A backbone, a preprocessor or a tokenizer as a preset of its own, or out of a task's."""

import os
from pathlib import Path
from typing import Any

import keras

from kerasmt._support.options import check_choice
from kerasmt.models.backbone import Backbone
from kerasmt.saving import card, preset, weights_file, zoo
from kerasmt.text.preprocessor import Preprocessor
from kerasmt.text.tokenizer import Tokenizer


def read_part(
    kind: Any, name: str | os.PathLike[str], load_weights: bool, options: dict[str, Any]
) -> Any:
    folder = zoo.locate(name)
    metadata = zoo.read_metadata(folder)
    if issubclass(kind, Tokenizer) and not (folder / kind.preset_file).exists():
        check_choice("side", side := options.pop("side", "source"), ("source", "target"))
        tokenizers = preset.read_layer(folder / preset.PREPROCESSOR_FILE, Preprocessor).tokenizers()
        part = tokenizers.get(f"{side}_ids", tokenizers["target_ids"])
    else:
        part = preset.read_layer(folder / kind.preset_file, keras.Layer)
    if not isinstance(part, kind):
        raise ValueError(f"{name} holds a {type(part).__name__}, not a {kind.__name__}.")
    if options:
        part = type(part).from_config(part.get_config() | options)
    if load_weights and isinstance(part, Backbone):
        preset.load_weights(part, folder)
        part.provenance = card.inherited(metadata, name)
    return part


def write_part(part: Any, folder: str | os.PathLike[str]) -> None:
    folder = Path(folder)
    preset.check_writable(folder, part.preset_file)
    metadata = zoo.read_metadata(folder) if (folder / zoo.METADATA_FILE).exists() else {}
    if "task" in metadata:
        raise FileExistsError(
            f"{folder} holds a whole model, which a new part would spoil. Choose another folder."
        )
    documents = {
        part.preset_file: preset.described(part),
        zoo.METADATA_FILE: metadata | preset.versions() | getattr(part, "provenance", {}),
    }
    files = {}
    if isinstance(part, Backbone):
        files[preset.WEIGHTS_FILE] = weights_file.weights_as_bytes(part, "float32")
    preset.write_files(folder, documents, files)
