"""A pair on each line, parted by a tab or by `|||`. A quotation mark is part of the sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.headers import HEAD_ROWS
from kerasmt.corpora.formats.table import Layout, table_pairs
from kerasmt.corpora.lines import document_lines
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_TABS = Layout("TSV", "tab", "Remove any tab from inside the sentences.")
_BARS = Layout("source ||| target", "|||", "Remove any ||| from inside the sentences.")

_WRAPPED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
# Spreadsheets and pandas wrap a cell that holds quotation marks, and double those. Prose does not.
_WRAPPED_FOR_QUOTES = re.compile(r'"(?=.*\w)[^"]*+(?:""[^"]*+)++"')
_FEWEST_WRAPPED = 3


def read_tsv(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    lines = document_lines(document, encoding)
    head = list(islice(lines, HEAD_ROWS))
    wrapped = _WRAPPED if _wraps_by_rule(head) else _WRAPPED_FOR_QUOTES
    rows = (_cells(line, wrapped) for line in chain(head, lines))
    return table_pairs(enumerate(rows, 1), document.name, _TABS, columns, report)


def read_bars(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    lines = document_lines(document, encoding)
    rows = ([cell.strip(" \t") for cell in line.split("|||")] for line in lines)
    return table_pairs(enumerate(rows, 1), document.name, _BARS, columns, report)


def _wraps_by_rule(head: Sequence[str]) -> bool:
    """Whether quotes stand around all text, as from R, or just where commas are, as from Excel."""
    cells = [cell for line in head for cell in line.split("\t") if any(map(str.isalpha, cell))]
    wrapped = [bool(_WRAPPED.fullmatch(cell)) for cell in cells]
    needed = ["," in cell or '"' in cell[1:-1] for cell in cells]
    return sum(wrapped) >= _FEWEST_WRAPPED and (all(wrapped) or wrapped == needed)


def _cells(line: str, wrapped: re.Pattern[str]) -> list[str]:
    cells = line.split("\t")
    if '"' not in line:
        return cells
    return [cell[1:-1].replace('""', '"') if wrapped.fullmatch(cell) else cell for cell in cells]
