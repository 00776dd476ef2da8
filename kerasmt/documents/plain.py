"""Plain text."""

import re
from pathlib import Path

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.documents.passages import Opened, Run, in_place, whole_text

# No sentence runs over these, so the parts can be translated and reported on apart.
_SAFE_BREAK = re.compile(r"(?<=[.!?]) *+\r?\n(?![ \t]*+[a-z])|\n\r?\n|\Z")


def open_plain(document: Document, encoding: str, destination: Path, language: str) -> Opened:
    text = whole_text(document, encoding)
    if "\0" in text:
        raise CorpusError(f"{document.name} holds NUL characters, and so is not plain text.")
    runs, start, line = [], 0, 1
    for gap in _SAFE_BREAK.finditer(text):
        runs.append(Run(line, [(start, gap.start())]))
        line += text.count("\n", start, gap.end())
        start = gap.end()
    return in_place(document, text, runs)
