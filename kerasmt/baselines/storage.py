"""A saved baseline: a NumPy `.npz` archive of plain arrays, one of which is a JSON header."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kerasmt._support.atomic import replacing_file
from kerasmt._support.trust import check_format, naming_damage
from kerasmt.baselines.word_list import Tokenizer, WordList
from kerasmt.tokens.kinds import tokenizer_from_json

FORMAT_VERSION = 1
HEADER = "kerasmt_baseline"


class Stored(NamedTuple):
    model: str
    settings: dict[str, Any]
    tokenizers: list[Tokenizer]
    arrays: dict[str, np.ndarray]


def write_stored(path: str | os.PathLike[str], stored: Stored) -> None:
    header = {
        "format_version": FORMAT_VERSION,
        "model": stored.model,
        "settings": stored.settings,
        "tokenizers": [
            {"kind": "words" if isinstance(each, WordList) else "neural", "json": each.to_json()}
            for each in stored.tokenizers
        ],
    }
    members: dict[str, Any] = {HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8)}
    members |= stored.arrays
    with replacing_file(path) as staged, staged.open("wb") as file:
        np.savez(file, **members)


def has_stored_header(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{HEADER}.npy" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return False


def read_stored(path: Path) -> Stored:
    with naming_damage(path), np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
        header = dict(json.loads(arrays.pop(HEADER).tobytes()))
    check_format(header.get("format_version"), FORMAT_VERSION, str(path))
    with naming_damage(path):
        tokenizers = [_tokenizer(each["kind"], each["json"]) for each in header["tokenizers"]]
        return Stored(header["model"], header["settings"], tokenizers, arrays)


def _tokenizer(kind: str, text: str) -> Tokenizer:
    if kind == "words":
        return WordList(json.loads(text))
    return tokenizer_from_json(text)
