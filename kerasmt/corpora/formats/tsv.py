"""A pair on each line, parted by a tab or by `|||`. A quotation mark is part of the sentence."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.rows import csv_rows, tab_rows
from kerasmt.corpora.formats.table import Layout, table_pairs
from kerasmt.corpora.lines import document_lines
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_TABS = Layout("TSV", "tab", "Remove any tab from inside the sentences.")
_BARS = Layout("source ||| target", "|||", "Remove any ||| from inside the sentences.")


def read_tsv(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    rows = tab_rows(document_lines(document, encoding))
    return table_pairs(rows, document.name, _TABS, columns, report)


def read_quoted_tsv(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    rows = csv_rows(document_lines(document, encoding), "\t", document.name)
    return table_pairs(rows, document.name, _TABS, columns, report)


def has_quoted_breaks(document: Document, encoding: str) -> bool:
    """Whether its rows are even only if quoted cells hold tabs or line breaks, as pandas's may."""
    lines = filter(str.strip, document_lines(document, encoding))
    if len({line.count("\t") for line in lines}) < 2:
        return False
    with suppress(CorpusError):
        rows = csv_rows(document_lines(document, encoding), "\t", document.name)
        widths = (len(cells) for _, cells in rows if any(map(str.strip, cells)))
        return len(set(dropwhile(lambda width: width == 1, widths))) == 1  # below any title
    return False


def read_bars(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    lines = document_lines(document, encoding)
    rows = ([cell.strip(" \t") for cell in line.split("|||")] for line in lines)
    return table_pairs(enumerate(rows, 1), document.name, _BARS, columns, report)
