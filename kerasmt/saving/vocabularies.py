"""`save_weights` and `load_weights`, for a model with a digest of its `vocabularies`.

Weights fit any model of their shapes, and write nonsense under another vocabulary.
"""

import os
import zipfile
from pathlib import Path
from typing import Any

import h5py
import keras

from kerasmt._support import atomic

ATTRIBUTE = "vocabularies"


def save_weights(self: Any, filepath: Any, overwrite: bool = True, **options: Any) -> None:
    if not overwrite and os.path.lexists(filepath):
        raise FileExistsError(f"{filepath} exists, and overwrite is false.")
    if options.get("max_shard_size"):
        raise ValueError("These models are small, and their weights are not saved in shards.")
    with atomic.replacing_file(filepath) as path:
        keras.Model.save_weights(self, path, **options)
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
    keras.Model.load_weights(self, filepath, skip_mismatch, **options)
