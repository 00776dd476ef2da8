"""Finding the id column and the text column of a table, and the rows below their names."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from kerasmt.corpora import CorpusError
from kerasmt.corpora.formats.rows import csv_rows, tab_rows

DELIMITERS = "\t;,"
MAX_TITLE_ROWS = 10

# In order of preference, since "utterance" and "sentence" can name either column.
_ID_NAMES = (
    *("utteranceid", "uttid", "segmentid", "sentenceid", "id", "utt", "key", "segment"),
    *("filename", "file", "audio", "utterance"),
)
_TEXT_NAMES = (
    *("text", "hypothesis", "hyp", "reference", "ref", "source", "transcript", "transcription"),
    *("translation", "sentence", "utterance"),
)
_STARTS_AS_A_NUMBER = re.compile(r"[-+−(]?\s*[.,]?\d")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Header(NamedTuple):
    delimiter: str
    row: Row
    id_column: int
    text_column: int


def plain_name(name: str) -> str:
    """`Utterance ID` and `utterance_id` are one name."""
    return re.sub(r"[\W_]", "", name.casefold())


def starts_as_a_number(cell: str) -> bool:
    return bool(_STARTS_AS_A_NUMBER.match(cell))


def rows_of(path: str | os.PathLike[str], lines: list[str], delimiter: str) -> Iterator[Row]:
    """The rows that are not empty, with their cells trimmed."""
    rows = (
        tab_rows(lines) if delimiter == "\t" else csv_rows(lines, delimiter, str(path), padded=True)
    )
    for line, cells in rows:
        if any(cells := [cell.strip() for cell in cells]):
            yield Row(line, cells)


def first_rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    """As far as they parse with this delimiter."""
    with suppress(CorpusError):
        yield from islice(rows_of("", lines, delimiter), MAX_TITLE_ROWS + 1)


def find_header(lines: list[str]) -> Header | None:
    """The first row that names an id column and a text column. Rows above it are a title."""
    for delimiter in DELIMITERS:
        for row in first_rows(lines, delimiter):
            names = [plain_name(cell) for cell in row.cells]
            ids = [names.index(name) for name in _ID_NAMES if name in names]
            texts = [names.index(name) for name in _TEXT_NAMES if name in names]
            texts = [column for column in texts if column not in ids[:1]]
            if ids and texts:
                return Header(delimiter, row, ids[0], texts[0])
    return None


def rows_below(path: str | os.PathLike[str], lines: list[str], header: Header) -> list[Row]:
    """The data, as wide as the header. A header repeated by joining two files is passed over."""
    width = len(header.row.cells)
    rows = []
    for line, cells in rows_of(path, lines, header.delimiter):
        if line > header.row.line and cells != header.row.cells:
            rows.append(fit_row(path, Row(line, cells), width))
    return rows


def fit_row(path: str | os.PathLike[str], row: Row, width: int) -> Row:
    """Spreadsheets add and drop empty cells at the end of a row."""
    if any(row.cells[width:]):
        raise CorpusError(
            f"{path}, line {row.line}: this row has {len(row.cells)} cells, and the first has "
            f"{width}. Quote a text that holds the separator."
        )
    return Row(row.line, row.cells[:width] + [""] * (width - len(row.cells)))
