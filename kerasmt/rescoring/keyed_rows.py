"""The rows of a table with an id column and a text column, as scripts and spreadsheets save it."""

import csv
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kerasmt.corpora import CorpusError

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
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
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
    rows = _tab_rows(lines) if delimiter == "\t" else _csv_rows(path, lines, delimiter)
    for line, cells in rows:
        if any(cells := [cell.strip() for cell in cells]):
            yield Row(line, cells)


def _tab_rows(lines: list[str]) -> Iterator[Row]:
    """Scripts leave quotes alone, so they come off only where a CSV writer must have added them."""
    for number, line in enumerate(lines, 1):
        cells = line.split("\t")
        quotes_everything = cells[0].startswith('"')
        for index, cell in enumerate(cells):
            quoted = _QUOTED.fullmatch(cell)
            if quoted and (quotes_everything or '"' in quoted[1]):
                cells[index] = quoted[1].replace('""', '"')
        yield Row(number, cells)


def _csv_rows(path: str | os.PathLike[str], lines: list[str], delimiter: str) -> Iterator[Row]:
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise CorpusError(
            f"{path}, line {line}: {error}. Mend the quotes, or separate the columns with tabs."
        ) from None


def opening_rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    """The first rows, as far as they parse with this delimiter."""
    try:
        yield from islice(rows_of("", lines, delimiter), MAX_TITLE_ROWS + 1)
    except CorpusError:
        return


def find_header(lines: list[str]) -> Header | None:
    """The first row that names an id column and a text column. Rows above it are a title."""
    for delimiter in DELIMITERS:
        for row in opening_rows(lines, delimiter):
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
