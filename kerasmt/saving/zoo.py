"""Finding presets, without importing TensorFlow."""

import difflib
import json
import os
from pathlib import Path
from typing import Any

from kerasmt._support import atomic
from kerasmt._support.trust import check_format
from kerasmt.runtime.folder import ZOO, is_export
from kerasmt.saving import hub
from kerasmt.saving.formats import SAVED_MODEL_FILE

FORMAT_VERSION = 1
METADATA_FILE = "metadata.json"
SCORES_FILE = "scores.json"
DEFAULT_PRESET = "general_en_fr"


def presets() -> list[str]:
    """The names of the zoo's pretrained models."""
    return sorted(path.parent.name for path in ZOO.glob(f"*/{METADATA_FILE}"))


def locate(preset: str | os.PathLike[str]) -> Path:
    """The folder of a preset, given as a path, as a name in the zoo, or as `hf://user/name`."""
    if str(preset).startswith(hub.PREFIX):
        return hub.download(str(preset))
    path, names = Path(preset), presets()
    atomic.recover(path)
    if (path / METADATA_FILE).is_file():
        return path
    if str(preset) in names:
        return ZOO / preset
    if is_export(path):
        raise FileNotFoundError(
            f"{path} is an ONNX export, which only translates. Open it with kerasmt.runtime.load, "
            "or use the preset that it was made from."
        )
    if (path / SAVED_MODEL_FILE).is_file():
        raise FileNotFoundError(
            f"{path} is a SavedModel, which only TensorFlow opens. Use the preset that it was made "
            "from, or export that with --format onnx."
        )
    if path.is_dir():
        raise FileNotFoundError(f"{path} is not a preset: it has no {METADATA_FILE}.")
    beside = [str(found.parent) for found in path.parent.glob(f"*/{METADATA_FILE}")]
    nearest = difflib.get_close_matches(str(preset), names + beside)
    hint = f"Did you mean {' or '.join(nearest)}?" if nearest else "`kerasmt list` shows the zoo."
    raise ValueError(f"There is no preset or folder called {str(preset)!r}. {hint}")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def read_metadata(folder: Path) -> dict[str, Any]:
    metadata = read_json(folder / METADATA_FILE)
    check_format(metadata.get("format_version"), FORMAT_VERSION, str(folder / METADATA_FILE))
    return metadata
