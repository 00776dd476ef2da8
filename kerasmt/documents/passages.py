"""What every format makes of a file: texts to translate, and a way to write their translations."""

import codecs
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from kerasmt.corpora.files import Document
from kerasmt.corpora.lines import decode
from kerasmt.prose.layout import rewrapped


class Passage(NamedTuple):
    place: str  # such as "line 12"
    text: str


class Opened(NamedTuple):
    passages: list[Passage]
    write: Callable[[list[str]], bytes]
    protect: tuple[Any, ...] = ()
    languages: frozenset[tuple[str, str]] = frozenset()  # as the file states them, or ""


def whole_text(document: Document, encoding: str) -> str:
    return "".join(decode(document.blocks(), document.name, encoding))


def as_bytes(text: str, like: Document) -> bytes:
    """In UTF-8, which can spell any language, with a byte-order mark if the source has one."""
    marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return text.encode("utf-8-sig" if next(like.blocks(), b"").startswith(marks) else "utf-8")


class Run(NamedTuple):
    """Running text in a file: its first line's number, and the start and end of each line."""

    line: int
    places: list[tuple[int, int]]


def in_place(
    document: Document, text: str, runs: list[Run], protect: tuple[Any, ...] = ()
) -> Opened:
    """For a format in which everything but the `runs` stays, character for character."""
    lines = [[text[start:end] for start, end in run.places] for run in runs]

    def write(translations: list[str]) -> bytes:
        pieces, position = [], 0
        for (_, places), own, translation in zip(runs, lines, translations, strict=True):
            breaks = [text[a[1] : b[0]] for a, b in itertools.pairwise(places)]
            if translation != " ".join(own):
                pieces += [text[position : places[0][0]], rewrapped(translation, own, breaks)]
                position = places[-1][1]
        return as_bytes("".join(pieces) + text[position:], document)

    pairs = zip(runs, lines, strict=True)
    return Opened(
        [Passage(f"line {run.line:,}", " ".join(own)) for run, own in pairs], write, protect
    )
