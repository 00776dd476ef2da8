"""WMT's older test sets. They are not XML: a bare `&` or `<` is text."""

import re
from collections.abc import Iterator

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.segments import Segment
from kerasmt.corpora.lines import check_length, document_lines

_TAG = re.compile(r"<(doc|seg|/seg)(\s[^<>]*)?>", re.IGNORECASE)
_ID = re.compile(r"""\s(?:doc)?id\s*=\s*("[^"]*"|'[^']*'|\S+)""", re.IGNORECASE)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


def read_segments(document: Document, encoding: str) -> Iterator[Segment]:
    document_id, segment_id, opened_at, text = "", "", 0, ""
    for number, line in enumerate(document_lines(document, encoding), 1):
        position = 0
        for tag in _TAG.finditer(line):
            kind = tag[1].lower()
            if (kind == "/seg") != bool(opened_at):
                raise _unpaired(document, opened_at or number)
            if kind == "doc":
                document_id = _id(tag[0])
            elif kind == "seg":
                segment_id, opened_at, text = _id(tag[0]), number, ""
            else:
                text = (text + line[position : tag.start()].lstrip(" \t")).strip(" \t")
                yield Segment((document_id, segment_id), opened_at, _unescaped(text))
                opened_at = 0
            position = tag.end()
        if opened_at:
            text += line[position:].strip(" \t") + " "
            check_length(text, document.name, opened_at)
    if opened_at:
        raise _unpaired(document, opened_at)


def _id(tag: str) -> str:
    return found[1].strip("\"'") if (found := _ID.search(tag)) else ""


def _unescaped(text: str) -> str:
    for entity, character in _ENTITIES.items():
        text = text.replace(entity, character)
    return text


def _unpaired(document: Document, line: int) -> CorpusError:
    return CorpusError(f"{document.name}, line {line:,}: <seg> and </seg> do not pair up. Add one.")
