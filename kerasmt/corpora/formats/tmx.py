"""Translation memories. The parser expands no entity and opens no address."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple, NoReturn
from xml.parsers import expat

from kerasmt.corpora.columns import Columns, choose_columns, folded, positions
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.lines import MAX_LINE_BYTES, check_length, decode
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_HEAD_UNITS = 1000
_MAX_UNIT_BYTES = 10 * MAX_LINE_BYTES
# These hold the formatting codes of the original document, not its words.
_CODES = {"bpt", "ept", "it", "ph", "ut"}


class _Unit(NamedTuple):
    line: int
    segments: dict[str, str]  # by language


def read_tmx(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    report.format = "TMX"
    parser = _Parser(document.name)
    blocks = document.blocks()
    # XML declares its own encoding. The option is for a file that declares none, or a wrong one.
    overridden = encoding.lower().replace("_", "-") not in ("utf-8", "utf8")
    units = parser.units(decode(blocks, document.name, encoding) if overridden else blocks)
    head = list(islice(units, _HEAD_UNITS))
    if not head:
        return
    if columns is None or not all(isinstance(column, str) for column in columns):
        languages = _languages(head, parser.source_language)
        columns = [languages[at] for at in choose_columns(languages, columns, document.name)]
    report.columns = columns

    found_any = False
    for line, segments in chain(head, units):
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
        choose_columns(_languages(head, parser.source_language), columns, document.name)


@lru_cache(maxsize=16)
def _tags(tags: tuple[str, ...], columns: tuple[str, ...]) -> list[str]:
    """How one unit spells the two languages, if it has both."""
    if not all(positions(tags, column) for column in columns):
        return []
    return [tags[at] for at in choose_columns(tags, columns, "the unit")]


def _languages(units: Iterable[_Unit], source_language: str) -> list[str]:
    """The source first. Regions count only in a memory such as en-US to en-GB."""
    tags = list(dict.fromkeys(tag for unit in units for tag in unit.segments))
    languages = list(dict.fromkeys(tag.partition("-")[0] for tag in tags))
    names = languages if len(languages) > 1 else tags
    first = [names[at] for at in positions(names, source_language)]
    return sorted(names, key=lambda name: name not in first)


class _Parser:
    def __init__(self, name: str) -> None:
        self.source_language = ""
        self._name = name
        self._finished: list[_Unit] = []
        self._unit = _Unit(1, {})
        self._language = ""
        self._pieces: list[str] | None = None  # None outside a segment
        self._open_codes = 0
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._characters
        self._expat.EntityDeclHandler = self._expat.SkippedEntityHandler = self._refuse_entity

    def units(self, blocks: Iterable[bytes | str]) -> Iterator[_Unit]:
        unit_bytes = 0
        for block in blocks:
            self._parse(block, final=False)
            unit_bytes = 0 if self._finished else unit_bytes + len(block)
            if unit_bytes > _MAX_UNIT_BYTES:
                self._fail("a unit runs past the limit of 1 MB for a sentence. Split it.")
            yield from self._finished
            self._finished.clear()
        self._parse(b"", final=True)
        yield from self._finished

    def _parse(self, block: bytes | str, final: bool) -> None:
        try:
            self._expat.Parse(block, final)
        except CorpusError:
            raise
        except (expat.ExpatError, LookupError, ValueError) as error:
            self._fail(
                f"not well-formed XML ({str(error).partition(': line')[0]}). Export it again, "
                "or if it is not in the encoding that it declares, pass encoding= or --encoding."
            )

    def _fail(self, message: str) -> NoReturn:
        raise CorpusError(f"{self._name}, line {self._expat.CurrentLineNumber:,}: {message}")

    def _refuse_entity(self, name: str, *_: Any) -> None:
        self._fail(f"the entity {name!r} is not expanded, for safety. Write its text in its place.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = _local(tag)
        if self._pieces is not None:
            self._open_codes += tag in _CODES
        elif tag == "header":
            self.source_language = attributes.get("srclang", "")
        elif tag == "tu":
            self._unit = _Unit(self._expat.CurrentLineNumber, {})
        elif tag == "tuv":
            self._language = folded(attributes.get("xml:lang") or attributes.get("lang", ""))
        elif tag == "seg":
            self._pieces = []

    def _characters(self, text: str) -> None:
        if self._pieces is not None and not self._open_codes:
            self._pieces.append(text)

    def _end(self, tag: str) -> None:
        tag = _local(tag)
        if self._pieces is None:
            if tag == "tu":
                self._finished.append(self._unit)
        elif tag == "seg":
            text, self._pieces = "".join(self._pieces), None
            check_length(text, self._name, self._unit.line)
            self._unit.segments.setdefault(self._language, text)
        else:
            self._open_codes -= tag in _CODES


def _local(tag: str) -> str:
    return tag.rpartition(":")[2].lower()
