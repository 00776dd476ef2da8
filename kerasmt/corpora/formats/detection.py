"""Which format a file is in: by its name where that is sure, else by its first lines."""

import re
import warnings
from collections.abc import Callable, Iterator
from itertools import islice

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import ZIPPED_DOCUMENTS, Document
from kerasmt.corpora.formats.comma_separated import has_csv_header, read_csv
from kerasmt.corpora.formats.json_lines import read_json_lines
from kerasmt.corpora.formats.markup import root_name
from kerasmt.corpora.formats.parquet import read_parquet
from kerasmt.corpora.formats.rows import HEAD_ROWS
from kerasmt.corpora.formats.test_sets import read_mteval, read_wmt_dataset
from kerasmt.corpora.formats.tmx import read_tmx
from kerasmt.corpora.formats.tsv import has_quoted_breaks, read_bars, read_quoted_tsv, read_tsv
from kerasmt.corpora.formats.workbook import read_workbook
from kerasmt.corpora.lines import document_lines, is_utf8
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

Reader = Callable[[Document, Columns | None, str, ReadReport], Iterator[Pair]]

LINES, SGML, MTEVAL = "aligned text", "WMT SGML", "mteval XML"
WMT_XML, SUBTITLES = "WMT XML", "subtitles"

_READERS: dict[str, Reader] = {
    ".csv": read_csv,
    ".json": read_json_lines,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".parquet": read_parquet,
    ".tmx": read_tmx,
    ".xlsx": read_workbook,
}
_UNSUPPORTED = (*ZIPPED_DOCUMENTS, ".xls", ".arrow", ".pdf")
_XML_READERS: dict[str | None, Reader] = {"dataset": read_wmt_dataset, "tmx": read_tmx}
GETTEXT_SUFFIXES, XLIFF_SUFFIXES = (".po", ".pot", ".mo"), (".xlf", ".xliff")
_MARKUP_SUFFIXES = (".xml", ".html", ".htm", ".xhtml", ".ass", ".ssa", ".ttml", ".resx")
_MARKUP = re.compile(r"\s*(<\?xml\s|<!DOCTYPE\s|<html[\s>]|<xliff\s)", re.IGNORECASE)
_SUBTITLES = re.compile(r"\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *--> *\d|WEBVTT\b")
_JSON = re.compile(r'\s*(\{\s*".*\}|\[\s*".*"\s*\])\s*')


def holds_pairs(document: Document) -> bool:
    """Whether the name alone says that this is a table or a memory, not plain sentences."""
    return document.suffix in (*_READERS, *GETTEXT_SUFFIXES, *XLIFF_SUFFIXES, ".tsv")


def side_format(document: Document, encoding: str) -> str:
    """What a file of one language holds. Markup that we do not know must never pass for lines."""
    root = root_name(document)
    if root in ("srcset", "refset", "tstset") or document.suffix in (".sgm", ".sgml"):
        return SGML
    if root in ("mteval", "dataset"):
        return MTEVAL if root == "mteval" else WMT_XML
    start = "\n".join(_first_lines(document, encoding, 2))
    if document.suffix in (".srt", ".vtt") or _SUBTITLES.match(start):
        return SUBTITLES
    if root in _XML_READERS or document.suffix in _MARKUP_SUFFIXES or _MARKUP.match(start):
        raise CorpusError(
            f"{document.name} is markup{f' (<{root}>)' if root else ''}, not sentences of one "
            "language. Give TMX or XLIFF alone. From other markup, extract the text first."
        )
    return LINES


def reader_for(document: Document, columns: Columns | None, encoding: str) -> Reader:
    if document.suffix in (".xlsx", ".parquet") and not is_utf8(encoding):
        message = f"The encoding {encoding} is not used, since {document.name} names its own."
        warnings.warn(message, stacklevel=2)
    if document.suffix in _READERS:
        return _READERS[document.suffix]
    if document.suffix in (*GETTEXT_SUFFIXES, *XLIFF_SUFFIXES):
        raise CorpusError(f"{document.name} is a catalogue. Pass kerasmt.read_parallel(path).")
    if document.suffix in _UNSUPPORTED:
        raise CorpusError(
            f"{document.name}: {document.suffix} files are not read. Save it as .xlsx, CSV or TMX."
        )
    if reader := _XML_READERS.get(root_name(document)):
        return reader
    if (found := side_format(document, encoding)) == MTEVAL:
        return read_mteval
    if found != LINES:
        raise CorpusError(
            f"{document.name} is {found}, with one language. Give the other file too."
        )

    head = _first_lines(document, encoding, HEAD_ROWS)
    if not head:
        return read_tsv
    with_tabs, with_bars = (sum(mark in line for line in head) for mark in ("\t", "|||"))
    if not with_tabs and _JSON.fullmatch(head[0]):
        return read_json_lines
    if with_bars > with_tabs or (with_bars == with_tabs > 0 and document.suffix != ".tsv"):
        return read_bars
    if 2 * with_tabs < len(head) and has_csv_header(head, columns):
        return read_csv
    if with_tabs:
        return read_quoted_tsv if has_quoted_breaks(document, encoding) else read_tsv
    raise CorpusError(
        f"{document.name}, line 1: no tab or ||| between a source and a target. If it holds one "
        "language, give the other file too; if it is CSV or TMX, end its name in .csv or .tmx."
    )


def _first_lines(document: Document, encoding: str, count: int) -> list[str]:
    return list(islice(filter(str.strip, document_lines(document, encoding)), count))
