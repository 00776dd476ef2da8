"""Lines into rows of cells, for every table that we read: corpora, n-best lists and references."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.lines import MAX_LINE_BYTES

Row = tuple[int, list[str]]  # a line number, and the cells

HEAD_ROWS = 50

_WRAPPED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
# Spreadsheets and pandas wrap a cell that holds quotation marks, and double those. Prose does not.
_WRAPPED_FOR_QUOTES = re.compile(r'"[^"]*+(?:""[^"]*+)++"')
_FEWEST_WRAPPED = 3
_WRAPPED_ID = re.compile(r'"(?:[\w.:/-]*\d[\w.:/-]*|id|)"\t', re.IGNORECASE)
# The csv module ends a row at a carriage return. Strictly decoded text has no surrogate to clash.
_HIDDEN_RETURN = "\udc0d"


def tab_rows(lines: Iterable[str]) -> Iterator[Row]:
    """A quotation mark is part of the text, unless a spreadsheet or a script must have added it."""
    lines = iter(lines)
    head = list(islice(lines, HEAD_ROWS))
    by_rule = _wraps_by_rule(head)
    for number, line in enumerate(chain(head, lines), 1):
        yield (
            number,
            _cells(line, _WRAPPED if by_rule or _WRAPPED_ID.match(line) else _WRAPPED_FOR_QUOTES),
        )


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


def csv_rows(
    lines: Iterable[str], separator: str, name: str, padded: bool = False
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    reader = csv.reader(
        (line.rstrip("\r").replace("\r", _HIDDEN_RETURN) + "\n" for line in lines),
        delimiter=separator,
        skipinitialspace=padded,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, [cell.replace(_HIDDEN_RETURN, "\r") for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        fault = "runs past the limit of 1 MB" if "limit" in str(error) else "is not closed properly"
        raise CorpusError(
            f"{name}, line {line:,}: a cell that opens with a double quote {fault}. Put double "
            'quotes around the whole cell, and write each one inside it twice ("").'
        ) from None


def until_fault(rows: Iterable[Row]) -> Iterator[Row]:
    """For trying a separator. The first lines of a file may also end inside a quoted cell."""
    with suppress(CorpusError):
        yield from rows


def opening_rows(head: Sequence[str], separator: str) -> list[Row]:
    rows = until_fault(csv_rows(head, separator, ""))
    return [row for row in rows if any(map(str.strip, row[1]))]
