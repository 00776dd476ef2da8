"""Writing a text file whole or not at all, compressed as its name says."""

import bz2
import gzip
import lzma
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from kerasmt._support.atomic import replacing_file

_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def format_suffix(path: Path) -> str:
    """The suffix that is left after that of the compression: `.arpa` for `lm.ARPA.gz`."""
    plain = Path(path.stem) if path.suffix.lower() in _OPENERS else path
    return plain.suffix.lower()


def write_lines(path: str | os.PathLike[str], lines: Iterable[str]) -> None:
    opener = _OPENERS.get(Path(path).suffix.lower(), open)
    with replacing_file(path) as staged, opener(staged, "wt", encoding="utf-8", newline="") as file:
        file.writelines(f"{line}\n" for line in lines)
