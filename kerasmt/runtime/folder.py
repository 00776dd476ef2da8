"""The files of an export, and the check that they are whole and belong together."""

import hashlib
import json
from pathlib import Path
from typing import Any

from kerasmt._support.trust import check_format, naming_damage

FORMAT_VERSION = 1
SETTINGS_FILE = "translator.json"
WEIGHTS_FILE = "weights.bin"
ENCODE_FILE, STEP_FILE = "encode.onnx", "step.onnx"
SHORT_STEP_FILE, SHORTLIST_FILE = "short_step.onnx", "shortlist.onnx"
PRESET_WEIGHTS_FILE = "model.weights.h5"
GRAPHS_FOLDER = "onnx"  # in a preset of the zoo: an export that lacks only the weights

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the zoo as `kerasmt/zoo`; in a checkout it is `models`, beside the package.
ZOO = _PACKAGE / "zoo" if (_PACKAGE / "zoo").is_dir() else _PACKAGE.parent / "models"


def is_export(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (SETTINGS_FILE, STEP_FILE))


def light_presets() -> list[str]:
    """The presets that run without TensorFlow."""
    return sorted(path.parent.name for path in ZOO.glob(f"*/{GRAPHS_FOLDER}"))


def is_light_preset(name: str) -> bool:
    """A user's own model of the same name comes first."""
    is_own = is_export(Path(name)) or Path(name, PRESET_WEIGHTS_FILE).exists()
    return name in light_presets() and not is_own


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def damaged(path: Path, fault: str = "is damaged") -> ValueError:
    return ValueError(f"{path} {fault}. Copy the whole folder again, or export it again.")


def read_settings(folder: Path) -> dict[str, Any]:
    if not is_export(folder):
        raise FileNotFoundError(
            f"{folder} is not an ONNX export: it has no {SETTINGS_FILE}. "
            f"Make one with `kerasmt export --format onnx`, or use {' or '.join(light_presets())}."
        )
    path = folder / SETTINGS_FILE
    try:
        settings = dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError, RecursionError):
        raise damaged(path, "is missing or damaged") from None
    check_format(settings.get("format_version"), FORMAT_VERSION, str(path))
    return settings


def read_file(folder: Path, name: str, settings: dict[str, Any]) -> bytes:
    if Path(name).name != name or not (folder / name).is_file():
        raise damaged(folder / name, "is missing")
    content = (folder / name).read_bytes()
    if checksum(content) != settings["sha256"][name]:
        raise damaged(folder / name, "is damaged, or is another export's")
    return content


def read_weights(folder: Path, settings: dict[str, Any]) -> bytes:
    if "preset_weights" not in settings:
        return read_file(folder, WEIGHTS_FILE, settings)
    from kerasmt.runtime import weights  # NumPy would slow every command's start

    path = folder.parent / PRESET_WEIGHTS_FILE
    with naming_damage(path):
        content = weights.from_preset(path, settings["preset_weights"])
    if checksum(content) != settings["sha256"][WEIGHTS_FILE]:
        raise damaged(path, "is damaged, or is not what the graphs were made for")
    return content
