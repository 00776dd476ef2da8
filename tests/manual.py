"""Reads the manual's examples, and compares what they print with what a page shows."""

import re
from typing import NamedTuple

from tests import small

FILES = [small.ROOT / "README.md", *sorted(small.ROOT.glob("docs/*.md"))]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in FILES}

_EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\s*```text\n(.*?)^```)?", re.S | re.M)
_DECIMAL = re.compile(r"(?<![\w.])-?\d+\.\d+(?!\.?\w)")


class Example(NamedTuple):
    line: int
    language: str
    code: str
    shown: str | None


def examples(page):
    return [
        Example(page.count("\n", 0, found.start()) + 1, *found.groups())
        for found in _EXAMPLE.finditer(page)
    ]


def _pattern(piece):
    if piece == "...":
        return ".*"
    if not _DECIMAL.fullmatch(piece):
        return re.escape("".join(piece.split()))
    digits = len(piece.partition(".")[2])
    near = (f"{float(piece) + step * 10**-digits:.{digits}f}" for step in (-1, 0, 1))
    return "|".join(
        re.escape(one) if float(one) else f"-?{abs(float(one)):.{digits}f}" for one in near
    )


def agrees(shown, printed):
    """`...` is any text, spacing is free, and another processor may change a last decimal."""
    pieces = re.split(rf"(\.\.\.|{_DECIMAL.pattern})", shown)
    pattern = "".join(f"(?:{_pattern(piece)})" for piece in pieces)
    return bool(re.fullmatch(pattern, "".join(printed.split())))
