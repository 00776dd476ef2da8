"""CSV as spreadsheets write it, with whichever separator their country uses."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.headers import find_header
from kerasmt.corpora.formats.rows import HEAD_ROWS, Row, csv_rows, opening_rows
from kerasmt.corpora.formats.table import Layout, table_pairs
from kerasmt.corpora.lines import document_lines
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

# The rarer a mark is in prose, the surer it is to be the separator when it fits as well as another.
_SEPARATORS = {"\t": "tab", "|": "bar", ";": "semicolon", ",": "comma"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.IGNORECASE)


def read_csv(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    lines = document_lines(document, encoding)
    head = list(islice(lines, HEAD_ROWS))
    separator, padded = dialect_of(head, columns)
    head[:1] = ["" if _EXCEL_HINT.fullmatch(line) else line for line in head[:1]]

    word = _SEPARATORS[separator]
    remedy = f"Put double quotes around each sentence that holds a {word}."
    layout = Layout(f"CSV with {word}s", word, remedy, usually_headed=True)
    rows = csv_rows(chain(head, lines), separator, document.name, padded)
    return table_pairs(rows, document.name, layout, columns, report)


def dialect_of(head: Sequence[str], columns: Columns | None) -> tuple[str, bool]:
    """The separator, and whether a space follows it."""
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])) and hint[1] in _SEPARATORS:
        separator, head = hint[1], head[1:]
    else:
        separator = max(_SEPARATORS, key=lambda one: _fit(opening_rows(head, one), columns))
    return separator, _is_padded(opening_rows(head, separator), separator)


def has_csv_header(head: Sequence[str], columns: Columns | None) -> bool:
    """Whether these lines are surely CSV, whatever their file is called."""
    return any(find_header(opening_rows(head, one), columns) is not None for one in _SEPARATORS)


def _is_padded(rows: Sequence[Row], separator: str) -> bool:
    """Whether a space follows each separator. A cell that needed quotes may have none."""
    later = [cell for _, cells in rows for cell in cells[1:] if cell]
    return any(cell.startswith(" ") for cell in later) and all(
        cell.startswith(" ") or {separator, '"', "\n"}.intersection(cell) for cell in later
    )


def _fit(rows: Sequence[Row], columns: Columns | None) -> tuple[bool, int, bool]:
    """A header counts most, then rows of one width, then no space after it as there is in prose."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    unspaced = any(not cell.startswith(" ") for _, cells in rows for cell in cells[1:])
    return find_header(rows, columns) is not None, max(widths.values(), default=0), unspaced
