"""Translation memories."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from kerasmt.corpora.columns import Columns, choose_columns, folded, positions
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.markup import children, elements, name_of, segment_text
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_HEAD_UNITS = 1000
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class _Unit(NamedTuple):
    line: int
    segments: dict[str, str]  # by language
    source_language: str


def read_tmx(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    report.format = "TMX"
    units = _units(document, encoding)
    head = list(islice(units, _HEAD_UNITS))
    if not head:
        return
    if columns is None or not all(isinstance(column, str) for column in columns):
        languages = _languages(head)
        columns = [languages[at] for at in choose_columns(languages, columns, document.name)]
    report.columns = columns

    found_any = False
    for line, segments, _ in chain(head, units):
        try:
            tags = _tags(tuple(segments), tuple(columns))
        except CorpusError as error:
            raise CorpusError(f"{document.name}, line {line:,}: {error}") from None
        if tags:
            found_any = True
            yield segments[tags[0]], segments[tags[1]]
        else:
            report.skipped["unit that lacks a language"] += 1
    if not found_any:
        choose_columns(_languages(head), columns, document.name)


@lru_cache(maxsize=16)
def _tags(tags: tuple[str, ...], columns: tuple[str, ...]) -> list[str]:
    """How one unit spells the two languages, if it has both."""
    if not all(positions(tags, column) for column in columns):
        return []
    return [tags[at] for at in choose_columns(tags, columns, "the unit")]


def _languages(units: list[_Unit]) -> list[str]:
    """The source first. Regions count only in a memory such as en-US to en-GB."""
    tags = list(dict.fromkeys(tag for unit in units for tag in unit.segments))
    languages = list(dict.fromkeys(tag.partition("-")[0] for tag in tags))
    names = languages if len(languages) > 1 else tags
    first = [names[at] for at in positions(names, units[0].source_language)]
    return sorted(names, key=lambda name: name not in first)


def _units(document: Document, encoding: str) -> Iterator[_Unit]:
    source_language = ""
    for element in elements(document, encoding, "header", "tu"):
        if name_of(element) == "header":
            source_language = element.get("srclang", "")
            continue
        segments: dict[str, str] = {}
        for variant in children(element, "tuv"):
            language = folded(variant.get(_XML_LANG) or variant.get("lang", ""))
            for segment in children(variant, "seg"):
                segments.setdefault(language, segment_text(segment, document))
        yield _Unit(element.sourceline, segments, element.get("srclang", source_language))
