"""Reads the manual's examples, and compares what they print with what a page shows."""

import doctest
import re
from typing import NamedTuple

from tests import small

FILES = [small.ROOT / "README.md", *sorted(small.ROOT.glob("docs/*.md"))]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in FILES}

_EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\s*```text\n(.*?)^```)?", re.S | re.M)
_DECIMAL = re.compile(r"(?<![\w.])-?\d+\.(\d+)(?!\.?\w)")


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


def agrees(shown, printed):
    """`...` is any text, spacing is free, and another processor may change a last decimal."""

    def as_shown(number):
        unit = 10 ** -len(number[1])
        alike = (one[0] for one in _DECIMAL.finditer(shown) if len(one[1]) == len(number[1]))
        near = [one for one in alike if abs(float(one) - float(number[0])) < 1.5 * unit]
        return min(near, key=lambda one: abs(float(one) - float(number[0])), default=number[0])

    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, _DECIMAL.sub(as_shown, printed), flags)
