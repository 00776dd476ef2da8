"""Which kind of export a call asks for."""

import os
from pathlib import Path

from kerasmt._support.options import check_choice

SAVED_MODEL, ONNX = "tf_saved_model", "onnx"
SAVED_MODEL_FILE = "saved_model.pb"

_OTHER_SUFFIXES = (".onnx", ".ort", ".tflite", ".xml", ".pt2", ".pb", ".keras", ".h5")


def chosen_format(
    path: str | os.PathLike[str],
    format: str | None,
    quantization: str | None,
    shortlist: int | None = None,
) -> str:
    if format is None and Path(path).suffix.lower() in _OTHER_SUFFIXES:
        raise ValueError(
            f'{path} is named as a file, but an export is a folder. Pass format="onnx" or '
            'format="tf_saved_model" (--format), or use save for a .keras file.'
        )
    format = SAVED_MODEL if format is None else format
    check_choice("format", format, (SAVED_MODEL, ONNX))
    if quantization is not None:
        check_choice("quantization", quantization, ("int8", "float32"))
    for option, value in {"quantization": quantization, "shortlist": shortlist}.items():
        if value is not None and format != ONNX:
            raise ValueError(f'{option} needs format="onnx" (--format onnx).')
    return format
