"""A backbone, a preprocessor or a tokenizer as a preset of its own, or out of a task's."""

import os
from pathlib import Path
from typing import Any, Self

import keras
import keras_hub

from kerasmt._support.inherited import refused
from kerasmt._support.options import check_choice
from kerasmt.saving import weights_file, zoo
from kerasmt.saving.preset import (
    WEIGHTS_FILE,
    check_writable,
    described,
    load_into,
    read_layer,
    read_preprocessor,
    versions,
    write_files,
)


class PartOfAPreset:
    """For a layer that opens from a task's preset or from its own."""

    preset_file: str

    @classmethod
    def from_preset(
        cls, preset: str | os.PathLike[str], load_weights: bool = True, **kwargs: Any
    ) -> Self:
        """Open this part of a preset. `kwargs` replace the stored arguments.

        A tokenizer of a translator is that of the sources, unless `side="target"`.
        """
        folder = zoo.locate(preset)
        zoo.read_metadata(folder)  # which refuses a format that is too new
        is_tokenizer = issubclass(cls, keras_hub.tokenizers.Tokenizer)
        if is_tokenizer and not (folder / cls.preset_file).exists():
            check_choice("side", side := kwargs.pop("side", "source"), ("source", "target"))
            tokenizers = read_preprocessor(folder).tokenizers()
            part: Any = tokenizers.get(f"{side}_ids", tokenizers["target_ids"])
        else:
            part = read_layer(folder / cls.preset_file, keras.Layer)
        if cls not in type(part).__mro__:
            raise ValueError(f"{preset} holds a {type(part).__name__}, not a {cls.__name__}.")
        if kwargs:
            part = type(part).from_config(part.get_config() | kwargs)
        if load_weights and isinstance(part, keras.Model):
            load_into(part, folder, preset)
        return part

    def save_to_preset(self, preset_dir: str | os.PathLike[str]) -> None:
        """Write this part alone. A backbone and a preprocessor in one folder open as a task."""
        folder = Path(preset_dir)
        check_writable(folder, self.preset_file)
        metadata = zoo.read_metadata(folder) if (folder / zoo.METADATA_FILE).exists() else {}
        if "task" in metadata:
            raise FileExistsError(
                f"{folder} holds a whole model, which a new part would spoil. "
                "Choose another folder."
            )
        documents = {
            self.preset_file: described(self),
            zoo.METADATA_FILE: metadata | versions() | getattr(self, "provenance", {}),
        }
        files = {}
        if isinstance(self, keras.Model):
            files[WEIGHTS_FILE] = weights_file.weights_as_bytes(self, "float32")
        write_files(folder, documents, files)

    export_to_transformers = refused("Transformers has no such model. Use a task's export.")
    load_preset_assets = refused("There are no assets: the configuration holds the vocabulary.")
