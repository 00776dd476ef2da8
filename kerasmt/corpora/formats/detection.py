"""Which format a file is in: by its name where that is sure, else by its first lines."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import ZIPPED_DOCUMENTS, Document
from kerasmt.corpora.formats.comma_separated import has_csv_header, read_csv
from kerasmt.corpora.formats.json_lines import read_json_lines
from kerasmt.corpora.formats.rows import HEAD_ROWS
from kerasmt.corpora.formats.tmx import read_tmx
from kerasmt.corpora.formats.tsv import read_bars, read_tsv
from kerasmt.corpora.formats.workbook import read_workbook
from kerasmt.corpora.lines import document_lines
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

Reader = Callable[[Document, Columns | None, str, ReadReport], Iterator[Pair]]

_READERS: dict[str, Reader] = {
    ".csv": read_csv,
    ".json": read_json_lines,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".tmx": read_tmx,
    ".xlsx": read_workbook,
}
_UNSUPPORTED = (*ZIPPED_DOCUMENTS, ".xls", ".parquet", ".arrow", ".pdf", ".xlf", ".xliff")
_SGML = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(srcset|refset|tstset)\b", re.IGNORECASE)
_JSON = re.compile(r'\s*(\{\s*".*\}|\[\s*".*"\s*\])\s*')


def holds_pairs(document: Document) -> bool:
    """Whether the name alone says that this is a table or a memory, not plain sentences."""
    return document.suffix in (*_READERS, ".tsv")


def is_sgml(document: Document, encoding: str) -> bool:
    return document.suffix in (".sgm", ".sgml") or bool(
        _SGML.match("".join(_first_lines(document, encoding, 2)))
    )


def reader_for(document: Document, columns: Columns | None, encoding: str) -> Reader:
    if document.suffix in _READERS:
        return _READERS[document.suffix]
    if document.suffix in _UNSUPPORTED:
        raise CorpusError(
            f"{document.name}: {document.suffix} files are not read. Save it as .xlsx, CSV or TMX."
        )
    if document.suffix == ".xml" and b"tmx" in next(document.blocks(), b"").replace(b"\0", b""):
        return read_tmx
    if is_sgml(document, encoding):
        raise CorpusError(f"{document.name} is SGML, with one language. Give the other file too.")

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
        return read_tsv
    raise CorpusError(
        f"{document.name}, line 1: no tab or ||| between a source and a target. If it holds one "
        "language, give the other file too; if it is CSV or TMX, end its name in .csv or .tmx."
    )


def _first_lines(document: Document, encoding: str, count: int) -> list[str]:
    return list(islice(filter(str.strip, document_lines(document, encoding)), count))
