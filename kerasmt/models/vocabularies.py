"""Weights fit any model of their shapes, and write nonsense under another vocabulary."""

import os
import zipfile
from pathlib import Path
from typing import Any

import h5py

from kerasmt._support import atomic

ATTRIBUTE = "vocabularies"


class KnowsItsVocabularies:
    """For a Keras model. Its files of weights say which tokenizers they were trained with."""

    vocabularies = ""  # a digest, once a task has given it tokenizers

    def save_weights(self: Any, filepath: Any, overwrite: bool = True, **options: Any) -> None:
        if not overwrite and os.path.lexists(filepath):
            raise FileExistsError(f"{filepath} exists, and overwrite is false.")
        if options.get("max_shard_size"):
            raise ValueError("These models are small, and their weights are not saved in shards.")
        with atomic.replacing_file(filepath) as path:
            super().save_weights(path, **options)  # type: ignore[misc]
            with h5py.File(path, "a") as file:
                file.attrs[ATTRIBUTE] = self.vocabularies

    def load_weights(self: Any, filepath: Any, skip_mismatch: bool = False, **options: Any) -> None:
        """With `skip_mismatch`, the weights may be another vocabulary's."""
        stored = ""
        if Path(filepath).is_file() and h5py.is_hdf5(filepath):
            with h5py.File(filepath) as file:
                stored = file.attrs.get(ATTRIBUTE, "")
        elif zipfile.is_zipfile(filepath):
            with zipfile.ZipFile(filepath) as archive:
                stored = archive.comment.decode(errors="replace")
        if stored and self.vocabularies and stored != self.vocabularies and not skip_mismatch:
            raise ValueError(
                f"{filepath} was trained with another vocabulary. Open its own model, "
                "or build this one with from_corpus(preprocessor=that_model.preprocessor)."
            )
        super().load_weights(filepath, skip_mismatch, **options)  # type: ignore[misc]
