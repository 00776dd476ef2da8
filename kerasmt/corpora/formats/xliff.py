"""XLIFF 1.2 and 2."""

from collections.abc import Iterator
from typing import NamedTuple

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.directions import Directions
from kerasmt.corpora.formats.markup import (
    Element,
    children,
    elements,
    first_child,
    name_of,
    segment_text,
)
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_UNTRANSLATED = ("new", "needs-translation", "initial")
FOR_REVIEW = "kerasmt:needs-review"


def marked_sentences(element: Element | None) -> dict[str, Element]:
    """The sentences that XLIFF 1.2 marks in a `<seg-source>` or a `<target>`, by their ids."""
    marks = () if element is None else element.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", str(at)): mark for at, mark in enumerate(marks)}


class XliffSegment(NamedTuple):
    """A `<trans-unit>` of XLIFF 1.2 or one sentence of it, or a `<segment>` of XLIFF 2."""

    element: Element
    source: Element
    target: Element | None
    mark_id: str | None = None  # of a marked sentence

    def inherited(self, *attributes: str) -> str:
        above = (self.element, *self.element.iterancestors())
        return next(filter(None, (one.get(name) for one in above for name in attributes)), "")

    @property
    def codes(self) -> dict[str, str]:
        """XLIFF 2 keeps the text of a unit's placeholders apart."""
        found = self.element.iterfind("../{*}originalData/{*}data")
        is_segment = name_of(self.element) == "segment"
        return {code.get("id"): code.text or "" for code in found} if is_segment else {}

    @property
    def is_translatable(self) -> bool:
        return self.inherited("translate") != "no"

    @property
    def is_translated(self) -> bool:
        """Tools fill a new unit's target with a copy of its source."""
        if self.target is None:
            return False
        text = "".join(self.target.itertext())
        is_copy = self.state in _UNTRANSLATED and text == "".join(self.source.itertext())
        return bool(text.strip() or len(self.target)) and not is_copy

    @property
    def state(self) -> str:
        target = first_child(self.element, "target")
        own = None if target is None else target.get("state")
        return own or self.element.get("subState") or self.element.get("state", "")

    def sentences(self) -> list["XliffSegment"]:
        """A unit stays whole unless its sentences are marked, in its translation too if any."""
        sources = marked_sentences(first_child(self.element, "seg-source"))
        targets = marked_sentences(self.target)
        if not sources or (self.is_translated and not targets):
            return [self]
        return [
            XliffSegment(self.element, source, targets.get(mark_id), mark_id)
            for mark_id, source in sources.items()
        ]


def read_segments(document: Document, encoding: str, keep: bool = False) -> Iterator[XliffSegment]:
    for unit in elements(document, encoding, "trans-unit", "unit", keep=keep):
        for element in children(unit, "segment") if name_of(unit) == "unit" else [unit]:
            for source in children(element, "source"):
                yield from XliffSegment(element, source, first_child(element, "target")).sentences()


def _reason_to_skip(segment: XliffSegment) -> str | None:
    if not segment.is_translatable:
        return "unit that is not to be translated"
    if not segment.is_translated:
        return "untranslated unit"
    if segment.state.startswith(("needs-", FOR_REVIEW, *_UNTRANSLATED)):
        return "unit that awaits review"
    return None


def read_xliff(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    report.format = "XLIFF"
    directions = Directions(columns, report)
    for segment in read_segments(document, encoding):
        if reason := _reason_to_skip(segment):
            report.skipped[reason] += 1
            continue
        source = segment.inherited("source-language", "srcLang")
        target = segment.inherited("target-language", "trgLang")
        sides = (segment.source, segment.target)
        texts = (segment_text(side, document, segment.codes) for side in sides)
        yield from directions.pairs((source, target), [(next(texts), next(texts))], document.name)
    directions.check_found()
