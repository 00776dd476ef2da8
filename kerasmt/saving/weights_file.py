"""A preset's weights: Keras's HDF5 file, perhaps in a narrower type.

In int8, a large matrix `name` is stored as `int8/name` times `scales/name`, with a scale for each
slice along its longest axis. The other weights are float16.
"""

import hashlib
import io
import tempfile
from pathlib import Path
from typing import Any

import h5py
import keras
import numpy as np

from kerasmt._support.internals import write_weights
from kerasmt.saving import vocabularies
from kerasmt.saving.quantizing import in_int8, is_worth_quantizing

DTYPES = ("float32", "float16", "int8")


def _arrays(file: h5py.File) -> dict[str, np.ndarray | None]:
    """Each array by its name, and None for each group. Keras expects the empty ones too."""
    found: dict[str, np.ndarray | None] = {}
    file.visititems(
        lambda name, item: found.update(
            {name: item[()] if isinstance(item, h5py.Dataset) else None}
        )
    )
    return found


def _digest(arrays: dict[str, np.ndarray | None]) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(name.encode() + (b"" if array is None else array.tobytes()))
    return digest.hexdigest()


def _quantized(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What `quantize` has rounded is not rounded again."""
    steps, scales = in_int8(matrix, binary=True)
    return (steps, scales) if np.array_equal(steps * scales, matrix) else in_int8(matrix)


def compressed(weights: bytes) -> bytes:
    """The same HDF5 file, with its matrices compressed in a way that any reader undoes."""
    smaller = io.BytesIO()
    with h5py.File(io.BytesIO(weights)) as old, h5py.File(smaller, "w") as new:
        for name, array in _arrays(old).items():
            if array is None:
                new.require_group(name)
            elif is_worth_quantizing(array):
                new.create_dataset(
                    name, data=array, chunks=array.shape, shuffle=True, compression=9
                )
            else:
                new[name] = array
    return smaller.getvalue()


def weights_as_bytes(model: keras.Model, dtype: str, **attributes: Any) -> bytes:
    """Made in memory, since HDF5 does not survive a full disk."""
    wide, narrow = io.BytesIO(), io.BytesIO()
    write_weights(model, wide)
    with h5py.File(wide) as old, h5py.File(narrow, "w") as new:
        for name, array in _arrays(old).items():
            if array is None:
                new.require_group(name)
            elif array.dtype.kind != "f" or dtype == "float32":
                new[name] = array
            elif dtype == "int8" and is_worth_quantizing(array):
                steps, new[f"scales/{name}"] = _quantized(array)
                new.create_dataset(f"int8/{name}", data=steps, compression="gzip")
            else:
                new[name] = array.astype("float16")
        new.attrs.update(attributes, sha256=_digest(_arrays(new)))
        new.attrs[vocabularies.ATTRIBUTE] = model.vocabularies
    return narrow.getvalue()


def load_weights(model: keras.Model, path: Path) -> None:
    with h5py.File(path) as file:
        arrays, written = _arrays(file), file.attrs.get("sha256")
    if written and written != _digest(arrays):
        raise ValueError("its numbers are not those that were saved")
    if "int8" not in arrays:
        model.load_weights(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        with h5py.File(Path(folder, path.name), "w") as wide:
            for name, array in arrays.items():
                kind, _, rest = name.partition("/")
                if array is None:
                    wide.require_group(name)
                elif kind == "int8":
                    wide[rest] = array * arrays[f"scales/{rest}"]
                elif kind != "scales":
                    wide[name] = array
        model.load_weights(Path(folder, path.name))
