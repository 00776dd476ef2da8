"""Rows of cells into pairs: finding the header, the two columns, and rows that have slipped."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from kerasmt.corpora.account import Account
from kerasmt.corpora.columns import Columns, choose_columns, positions
from kerasmt.corpora.errors import COLUMNS_OPTION, CorpusError, excerpt, listing
from kerasmt.corpora.headings import is_header, is_label
from kerasmt.corpora.storage import Pair

Row = tuple[int, list[str]]  # a line number, and the cells

HEAD_ROWS = 50
_TITLE_ROWS_WITH_CELLS = 2
_NUMBER = re.compile(r"\s*[-+#]?\d[\d.,]*\s*")


@dataclass(frozen=True)
class Layout:
    """How a kind of table is written."""

    name: str
    separator: str | None  # None where cells cannot run into each other
    remedy: str = ""
    usually_headed: bool = False


def filled(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def find_header(head: Sequence[Row], columns: Columns | None) -> int | None:
    """Which of the first rows has the names that `columns` asks for, or well-known names."""
    names = [column for column in columns or () if isinstance(column, str)]
    full_rows = 0
    for index, (_, cells) in enumerate(head):
        found = {at for name in names for at in positions(cells, name)[:1]}
        if len(found) == 2 or (full_rows <= _TITLE_ROWS_WITH_CELLS and is_header(cells)):
            return index
        full_rows += len(filled(cells)) >= 2
    return None


def table_pairs(
    rows: Iterable[Row], name: str, layout: Layout, columns: Columns | None, account: Account
) -> Iterator[Pair]:
    account.format = layout.name
    rows = _without_empty(rows, account)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        return
    header_index = find_header(head, columns)
    if header_index is None:
        header_index = _unfamiliar_header(head, name, layout, columns)

    if header_index is None:
        header, body = None, head
        width = _usual_width(head)
        source, target = _columns_without_header(head, width, name, columns)
        account.columns = source, target
    else:
        header, body = head[header_index][1], head[header_index + 1 :]
        width = len(header)
        source, target = choose_columns(header, columns, name, _candidates(header, body))
        account.columns = header[source], header[target]
        account.skipped.update({"title row": header_index, "header row": 1})

    # Tab-separated files often carry an optional last column; `columns` says that this is one.
    open_ended = header is None and columns is not None and not layout.usually_headed
    needed = max(source, target) + 1
    for line, cells in chain(body, rows):
        if len(cells) != width:
            if layout.separator is None:
                cells = cells + [""] * needed
            elif len(cells) < needed or (filled(cells[width:]) and not open_ended):
                raise _slipped(name, line, cells, width, layout)
        if cells == header:
            account.skipped["header row"] += 1
        else:
            yield cells[source], cells[target]


def _without_empty(rows: Iterable[Row], account: Account) -> Iterator[Row]:
    for row in rows:
        if any(map(str.strip, row[1])):
            yield row
        else:
            account.skipped["empty row"] += 1


def _usual_width(head: Sequence[Row]) -> int:
    widths = Counter(max(2, len(cells)) for _, cells in head)
    return max(widths, key=lambda width: (widths[width], width))


def _column(rows: Sequence[Row], at: int) -> list[str]:
    return [cells[at] for _, cells in rows if at < len(cells) and cells[at].strip()]


def _is_numeric(cells: Sequence[str]) -> bool:
    return bool(cells) and all(_NUMBER.fullmatch(cell) for cell in cells)


def _candidates(header: Sequence[str], body: Sequence[Row]) -> list[int]:
    """The named columns, and those with no name that hold text, unlike a pandas index."""
    return [
        at
        for at, name in enumerate(header)
        if name.strip() or ((cells := _column(body, at)) and not _is_numeric(cells))
    ]


def _unfamiliar_header(
    head: Sequence[Row], name: str, layout: Layout, columns: Columns | None
) -> int | None:
    """Which row is a header by its looks alone. Where looks are not enough, the user must say."""
    index = next((at for at, (_, cells) in enumerate(head) if len(filled(cells)) >= 2), 0)
    (line, cells), body = head[index], head[index + 1 :]
    if any(isinstance(column, str) for column in columns or ()):
        return index
    used = filled(cells)
    if len(used) < 2 or not all(is_label(cells[at]) for at in used):
        return None
    below = [_column(body, at) for at in used]
    if len(used) > 2 and any(map(_is_numeric, below)):
        return index
    labels = [is_label(cell) for column in below for cell in column]
    if not layout.usually_headed or not labels or all(any(map(is_label, one)) for one in below):
        return None
    if len(used) > 2:
        return index
    if columns is None:
        raise CorpusError(
            f"{name}, line {line:,}: {listing(cells[at] for at in used)} may be a header or a "
            f"pair. With {COLUMNS_OPTION}, give those names if it is a header, "
            f"or the numbers {used[0]} and {used[1]} if it is a pair."
        )
    return None


def _columns_without_header(
    head: Sequence[Row], width: int, name: str, columns: Columns | None
) -> tuple[int, int]:
    if columns is not None:
        return choose_columns(range(max(len(cells) for _, cells in head)), columns, name)
    used = [at for at in range(width) if _column(head, at)]
    if len(used) < 2:
        return 0, 1
    numbered = any(_is_numeric(_column(head, at)) for at in used[:2])
    if len(used) > 3 or (len(used) == 3 and numbered):
        raise CorpusError(
            f"{name} has {len(used)} columns, which begin {listing(head[0][1])}. "
            f"Choose two with {COLUMNS_OPTION}, by number from 0, or by name if that is a header."
        )
    return used[0], used[1]


def _slipped(name: str, line: int, cells: list[str], width: int, layout: Layout) -> CorpusError:
    if len(cells) == 1:
        return CorpusError(
            f"{name}, line {line:,}: no {layout.separator} between a source and a target in "
            f"{excerpt(cells[0])}. Complete the line or remove it."
        )
    return CorpusError(
        f"{name}, line {line:,}: {len(cells)} cells where the table has {width}. "
        + (layout.remedy if len(cells) > width else "Complete the line or remove it.")
    )
