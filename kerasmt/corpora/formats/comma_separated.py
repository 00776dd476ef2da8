"""CSV as spreadsheets write it, with whichever separator their country uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.headers import HEAD_ROWS, Row, filled, find_header
from kerasmt.corpora.formats.table import Layout, table_pairs
from kerasmt.corpora.lines import MAX_LINE_BYTES, document_lines
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

# The rarer a mark is in prose, the surer it is to be the separator when it fits as well as another.
_SEPARATORS = {"\t": "tab", "|": "bar", ";": "semicolon", ",": "comma"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
# The csv module ends a row at a carriage return. Strictly decoded text has no surrogate to clash.
_HIDDEN_RETURN = "\udc0d"


def read_csv(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    lines = document_lines(document, encoding)
    head = list(islice(lines, HEAD_ROWS))
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])) and hint[1] in _SEPARATORS:
        separator, head[0] = hint[1], ""
    else:
        separator = max(_SEPARATORS, key=lambda one: _fit(_trial(head, one), columns))
    padded = _is_padded(_trial(head, separator), separator)

    word = _SEPARATORS[separator]
    remedy = f"Put double quotes around each sentence that holds a {word}."
    layout = Layout(f"CSV with {word}s", word, remedy, usually_headed=True)
    rows = _rows(chain(head, lines), separator, document.name, padded)
    return table_pairs(rows, document.name, layout, columns, report)


def has_csv_header(head: Sequence[str], columns: Columns | None) -> bool:
    """Whether these lines are surely CSV, whatever their file is called."""
    return any(find_header(_trial(head, one), columns) is not None for one in _SEPARATORS)


def _is_padded(rows: Sequence[Row], separator: str) -> bool:
    """Whether a space follows each separator. A cell that needed quotes may have none."""
    later = [cell for _, cells in rows for cell in cells[1:] if cell]
    return any(cell.startswith(" ") for cell in later) and all(
        cell.startswith(" ") or {separator, '"', "\n"}.intersection(cell) for cell in later
    )


def _trial(head: Sequence[str], separator: str) -> list[Row]:
    """The rows that `separator` gives before any fault. The head may end inside a quoted cell."""
    rows = []
    with suppress(CorpusError):
        for row in _rows(head, separator, ""):
            if filled(row[1]):
                rows.append(row)
    return rows


def _fit(rows: Sequence[Row], columns: Columns | None) -> tuple[bool, int, bool]:
    """A header counts most, then rows of one width, then no space after it as there is in prose."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    unspaced = any(not cell.startswith(" ") for _, cells in rows for cell in cells[1:])
    return find_header(rows, columns) is not None, max(widths.values(), default=0), unspaced


def _rows(lines: Iterable[str], separator: str, name: str, padded: bool = False) -> Iterator[Row]:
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
