"""The files of an export, and the check that they are whole and belong together."""

import hashlib
import json
from pathlib import Path
from typing import Any

from kerasmt.trust import check_format

FORMAT_VERSION = 1
SETTINGS_FILE = "translator.json"
WEIGHTS_FILE = "weights.bin"
ENCODE_FILE, STEP_FILE = "encode.onnx", "step.onnx"
SHORT_STEP_FILE, SHORTLIST_FILE = "short_step.onnx", "shortlist.onnx"


def is_export(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (SETTINGS_FILE, STEP_FILE))


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def damaged(path: Path, fault: str = "is damaged") -> ValueError:
    return ValueError(f"{path} {fault}. Copy the whole folder again, or export it again.")


def read_settings(folder: Path) -> dict[str, Any]:
    if not is_export(folder):
        raise FileNotFoundError(
            f"{folder} is not an ONNX export: it has no {SETTINGS_FILE}. "
            "Make one with `kerasmt export --format onnx`."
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
