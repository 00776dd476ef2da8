"""A pair on each line, parted by a tab or by `|||`. A quotation mark is part of the sentence."""

import re
from collections.abc import Iterator

from kerasmt.corpora.account import Account
from kerasmt.corpora.columns import Columns
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.table import Layout, table_pairs
from kerasmt.corpora.lines import document_lines
from kerasmt.corpora.storage import Pair

_TABS = Layout("TSV", "tab", "Remove any tab from inside the sentences.")
_BARS = Layout("source ||| target", "|||", "Remove any ||| from inside the sentences.")

# Spreadsheets and pandas wrap a cell that holds quotation marks, and double those. Prose does not.
_WRAPPED = re.compile(r'"(?=.*\w)[^"]*+(?:""[^"]*+)++"')


def read_tsv(
    document: Document, columns: Columns | None, encoding: str, account: Account
) -> Iterator[Pair]:
    rows = map(_cells, document_lines(document, encoding))
    return table_pairs(enumerate(rows, 1), document.name, _TABS, columns, account)


def read_bars(
    document: Document, columns: Columns | None, encoding: str, account: Account
) -> Iterator[Pair]:
    lines = document_lines(document, encoding)
    rows = ([cell.strip(" \t") for cell in line.split("|||")] for line in lines)
    return table_pairs(enumerate(rows, 1), document.name, _BARS, columns, account)


def _cells(line: str) -> list[str]:
    cells = line.split("\t")
    if '""' not in line:
        return cells
    return [cell[1:-1].replace('""', '"') if _WRAPPED.fullmatch(cell) else cell for cell in cells]
