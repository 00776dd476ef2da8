"""CSV and TSV. Every cell that is not translated stays as it was typed, quotes and all."""

import csv
import functools
import io
from collections.abc import Iterator

from kerasmt.corpora.columns import Columns, folded
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.formats.comma_separated import dialect_of, opening_rows
from kerasmt.corpora.formats.rows import HEAD_ROWS
from kerasmt.documents import sheets
from kerasmt.documents.codes import Later
from kerasmt.documents.job import File, Job, Writer
from kerasmt.documents.passages import Passage

Place = tuple[int, int]


def _quoted(cell: str) -> str:
    return '"{}"'.format(cell.replace('"', '""'))


def _rows(text: str, **dialect: object) -> Iterator[tuple[int, list[str], list[Place]]]:
    """Each row's line, its cells, and their places in the text."""
    lines, line, start = io.StringIO(text, newline=""), 1, 0
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(iter(lines.readline, ""), strict=True, **dialect)  # type: ignore[arg-type]
    try:
        for cells in reader:
            places = []
            for cell in cells:
                while reader.dialect.skipinitialspace and text.startswith(" ", start):
                    start += 1
                is_quoted = text.startswith('"', start) and reader.dialect.quoting != csv.QUOTE_NONE
                places.append((start, start := start + len(_quoted(cell) if is_quoted else cell)))
                start += 1
            yield line, cells, places
            line, start = reader.line_num + 1, lines.tell()
    except csv.Error:
        raise CorpusError(
            f"line {line:,}: a cell that opens with a double quote is not closed properly."
        ) from None


def _cell(passage: Passage, source: str, separator: str, has_quoting: bool) -> str:
    if not passage.is_changed:
        return source
    text = passage.spelt()
    text = f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text  # or it is a formula
    needs_quotes = {separator, "\r", "\n"}.intersection(text) or source.startswith('"')
    has_quotes = text.startswith('"') if separator == "\t" else '"' in text
    return _quoted(text) if has_quoting and (needs_quotes or has_quotes) else text


def _separator(head: list[str], columns: Columns | None) -> tuple[str, bool]:
    """And whether a space follows it. A sheet of one column has one that parts nothing."""
    found, is_padded = dialect_of(head, columns)
    names = {folded(one) for one in columns or () if isinstance(one, str)}
    widths = {len(row) for _, row in opening_rows(head, found) if names & set(map(folded, row))}
    if widths != {1} and any(found in line for line in head):
        return found, is_padded
    unused = (one for one in ",;\t" if all(len(row) < 2 for _, row in opening_rows(head, one)))
    return next(unused, found), False


def open_csv(file: File, job: Job) -> Writer:
    text, has_quoting = file.text(), True
    is_tsv, head = file.document.suffix == ".tsv", text[:1_000_000].splitlines()[:HEAD_ROWS]
    separator, is_padded = ("\t", False) if is_tsv else _separator(head, file.columns)
    try:
        rows = list(_rows(text, delimiter=separator, skipinitialspace=is_padded))
    except CorpusError as error:
        if not is_tsv:
            raise CorpusError(f"{file.name}, {error}") from None
        # In most TSV files, a quotation mark is part of the text.
        rows, has_quoting = list(_rows(text, delimiter="\t", quoting=csv.QUOTE_NONE)), False
    cells = [row[1] for row in rows]
    parts: list[Later] = []
    done = 0
    for _, row, column in sheets.chosen_cells([cells], file.columns, file.name):
        line, (start, end) = rows[row][0], rows[row][2][column]
        if not cells[row][column].startswith("="):
            passage = job.add(f"line {line:,}, cell {column + 1}", cells[row][column])
            cell = functools.partial(_cell, passage, text[start:end], separator, has_quoting)
            parts += [text[done:start], cell]
            done = end
    return file.writer([*parts, text[done:]])
