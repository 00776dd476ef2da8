"""An export's weights, and those of a preset, from which the zoo's exports take theirs."""

from pathlib import Path
from typing import Any

import numpy as np

_LARGEST_STEP = 63  # seven bits, since the fast product of x86 without VNNI overflows on eight


def in_seven_bits(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Steps, and a scale for each row."""
    peaks = np.maximum(np.abs(array).max(axis=-1, keepdims=True), 1e-12)
    scales = peaks.astype(np.float32) / _LARGEST_STEP
    return np.round(array / scales).astype(np.int8), scales


def stored_array(file: Any, name: str) -> np.ndarray:
    """One weight of an open `model.weights.h5`, in float32."""
    if name in file:
        return file[name][()].astype(np.float32)
    return file[f"int8/{name}"][()] * file[f"scales/{name}"][()]


def exported_forms(array: np.ndarray, shape: list[int], transposed: bool) -> list[bytes]:
    """The runs of bytes that an int8 export has for one weight."""
    array = array.reshape(shape)
    forms = in_seven_bits(array.T if transposed else array) if array.ndim > 1 else (array,)
    return [form.tobytes() for form in forms]


def from_preset(path: Path, layout: list[dict[str, Any]]) -> bytes:
    """`weights.bin`, from the name of each weight in a preset's file and its places."""
    import h5py

    content = bytearray()
    with h5py.File(path) as file:
        runs = [
            run
            for weight in layout
            for run in zip(
                weight["offsets"],
                exported_forms(stored_array(file, weight["name"]), **weight["form"]),
                strict=True,
            )
        ]
    for offset, form in sorted(runs):
        content += bytes(offset - len(content)) + form
    return bytes(content)
