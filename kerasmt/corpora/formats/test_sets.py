"""Test sets in XML: WMT's `<dataset>`, and the `<mteval>` of NIST and IWSLT."""

from collections.abc import Iterator
from typing import NamedTuple

from kerasmt.corpora.columns import Columns, choose_columns, is_reversed
from kerasmt.corpora.errors import CorpusError, listing
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.markup import elements, name_of, segment_text
from kerasmt.corpora.formats.segments import Segment
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

SOURCE, REFERENCE, HYPOTHESIS = "source", "reference", "hypothesis"

# The role of the segments in each element, and the attribute that has their language.
_SIDES = {
    "src": (SOURCE, "lang"),
    "ref": (REFERENCE, "lang"),
    "hyp": (HYPOTHESIS, "lang"),
    "srcset": (SOURCE, "srclang"),
    "refset": (REFERENCE, "trglang"),
    "tstset": (HYPOTHESIS, "trglang"),
}


class _Side(NamedTuple):
    role: str
    language: str


def _sides(document: Document, encoding: str) -> dict[_Side, list[Segment]]:
    sides: dict[_Side, list[Segment]] = {}
    for segment in elements(document, encoding, "seg"):
        above = {name_of(element): element for element in segment.iterancestors()}
        if "doc" in above and (name := next((name for name in _SIDES if name in above), None)):
            role, attribute = _SIDES[name]
            names = (
                above[one].get("docid") or above[one].get("id", "")
                for one in ("collection", "doc")
                if one in above
            )
            key = "/".join(names), segment.get("id", "")
            text = " ".join(
                line.strip(" \t") for line in segment_text(segment, document).split("\n")
            )
            side = sides.setdefault(_Side(role, above[name].get(attribute, "")), [])
            side.append(Segment(key, segment.sourceline, text.strip(" ")))
    return sides


def read_segments(document: Document, encoding: str, role: str | None) -> Iterator[Segment]:
    """The file's one side or, if it has several, the one in that role."""
    sides = _sides(document, encoding)
    chosen = [side for side in sides if len(sides) == 1 or side.role == role]
    if len(chosen) != 1 and sides:
        found = listing(" ".join(side) for side in sides)
        raise CorpusError(f"{document.name} holds several sides: {found}. Read it alone as pairs.")
    return (segment for side in chosen for segment in sides[side])


def _pairs(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    sides = _sides(document, encoding)
    sources, references = ([s for s in sides if s.role == role] for role in (SOURCE, REFERENCE))
    if not (sources and references):
        raise CorpusError(f"{document.name} has one language. Give the other file too.")
    if len(both := sources + references) > 2:
        names = list(dict.fromkeys(side.language for side in both))
        report.columns = [names[at] for at in choose_columns(names, columns, document.name)]
        source, target = (
            [segment for side in both if side.language == name for segment in sides[side]]
            for name in report.columns
        )
    else:
        turned = is_reversed([side.language for side in both], columns, document.name)
        report.columns = [side.language or side.role for side in (both[turned], both[not turned])]
        source, target = sides[both[turned]], sides[both[not turned]]
    translations: dict[tuple[str, str], list[str]] = {}
    for segment in target:
        translations.setdefault(segment.key, []).append(segment.text)
    for segment in source:  # WMT's test suites come with no references
        report.skipped["segment that lacks a side"] += segment.key not in translations
        yield from ((segment.text, text) for text in translations.get(segment.key, ()))


def read_wmt_dataset(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    report.format = "WMT XML"
    return _pairs(document, columns, encoding, report)


def read_mteval(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    report.format = "mteval XML"
    return _pairs(document, columns, encoding, report)
