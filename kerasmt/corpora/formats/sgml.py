"""WMT's test sets. They are not XML: a bare `&` or `<` is text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.lines import check_length, document_lines
from kerasmt.corpora.storage import Pair

_TAG = re.compile(r"<(doc|seg|/seg)(\s[^<>]*)?>", re.IGNORECASE)
_ID = re.compile(r"""\s(?:doc)?id\s*=\s*("[^"]*"|'[^']*'|\S+)""", re.IGNORECASE)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


class Segment(NamedTuple):
    key: tuple[str, str]  # the document's id and its own
    line: int
    text: str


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


def read_sgml(source: Document, target: Document, encoding: str) -> Iterator[Pair]:
    """Join by ids: references may list the documents in another order, or more than once."""
    sources, targets = list(read_segments(source, encoding)), list(read_segments(target, encoding))
    if [one.key for one in sources] == [one.key for one in targets]:
        yield from ((one.text, other.text) for one, other in zip(sources, targets, strict=True))
        return
    _check_covered(sources, source, targets, target)
    _check_covered(targets, target, sources, source)
    translations: dict[tuple[str, str], list[str]] = {}
    for segment in targets:
        translations.setdefault(segment.key, []).append(segment.text)
    for segment in sources:
        if segment.key not in translations:
            raise CorpusError(
                f"{source.name}, line {segment.line:,}: {_describe(segment)} comes twice. "
                "Give each source segment an id of its own."
            )
        yield from ((segment.text, text) for text in translations.pop(segment.key))


def _check_covered(
    segments: list[Segment], document: Document, others: list[Segment], other: Document
) -> None:
    keys = {segment.key for segment in others}
    if alone := next((segment for segment in segments if segment.key not in keys), None):
        raise CorpusError(
            f"{document.name}, line {alone.line:,}: {_describe(alone)} is not in {other.name}. "
            f"They have {len(segments):,} and {len(others):,} segments. Give two files of one set."
        )


def _describe(segment: Segment) -> str:
    return f"segment {segment.key[1]!r} of document {segment.key[0]!r}"


def _id(tag: str) -> str:
    return found[1].strip("\"'") if (found := _ID.search(tag)) else ""


def _unescaped(text: str) -> str:
    for entity, character in _ENTITIES.items():
        text = text.replace(entity, character)
    return text


def _unpaired(document: Document, line: int) -> CorpusError:
    return CorpusError(f"{document.name}, line {line:,}: <seg> and </seg> do not pair up. Add one.")
