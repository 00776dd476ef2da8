"""Rows of cells into pairs: finding the two columns, and rows that have slipped."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from kerasmt.corpora.column_names import is_sentence
from kerasmt.corpora.columns import Columns, choose_columns
from kerasmt.corpora.errors import COLUMNS_OPTION, CorpusError, excerpt, listing
from kerasmt.corpora.formats.headers import (
    column,
    filled,
    find_header,
    guess_header,
    is_numeric,
)
from kerasmt.corpora.formats.rows import HEAD_ROWS, Row
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_MOST_TITLE_ROWS = 3
_IDENTIFIER = re.compile(r"\s*(?=[!-~]*\d)[!-~]+\s*")


@dataclass(frozen=True)
class Layout:
    """How a kind of table is written."""

    name: str
    separator: str | None  # None where cells cannot run into each other
    remedy: str = ""
    usually_headed: bool = False


def table_pairs(
    rows: Iterable[Row], name: str, layout: Layout, columns: Columns | None, report: ReadReport
) -> Iterator[Pair]:
    report.format = layout.name
    rows = _without_empty(rows, report)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        return
    header_index = find_header(head, columns)
    if header_index is None:
        header_index = guess_header(head, name, layout.usually_headed, columns)

    if header_index is None:
        titles = _title_rows(head)
        header, body = None, head[titles:]
        report.skipped["title row"] += titles
        width = _usual_width(body)
        source, target = _columns_without_header(body, width, name, columns)
        report.columns = source, target
    else:
        header, body = head[header_index][1], head[header_index + 1 :]
        width = len(header)
        source, target = choose_columns(header, columns, name, _candidates(header, body))
        report.columns = header[source], header[target]
        for _, cells in head[:header_index]:  # one with two cells may have been meant as a pair
            report.skipped["title row" if len(filled(cells)) < 2 else "row above the header"] += 1
        report.skipped["header row"] += 1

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
            report.skipped["header row"] += 1
        else:
            yield cells[source], cells[target]


def _without_empty(rows: Iterable[Row], report: ReadReport) -> Iterator[Row]:
    for row in rows:
        if any(map(str.strip, row[1])):
            yield row
        else:
            report.skipped["empty row"] += 1


def _title_rows(head: Sequence[Row]) -> int:
    """The rows above the first pair that fill only their first cell, and not with a sentence."""
    for count, (_, cells) in enumerate(head):
        if filled(cells) != [0] or is_sentence(cells[0]):
            return count if len(filled(cells)) >= 2 and count <= _MOST_TITLE_ROWS else 0
    return 0


def _usual_width(head: Sequence[Row]) -> int:
    widths = Counter(max(2, len(cells)) for _, cells in head)
    return max(widths, key=lambda width: (widths[width], width))


def _candidates(header: Sequence[str], body: Sequence[Row]) -> list[int]:
    """The named columns, and those with no name that hold text, unlike a pandas index."""
    return [
        at
        for at, name in enumerate(header)
        if name.strip() or ((cells := column(body, at)) and not is_numeric(cells))
    ]


def _columns_without_header(
    head: Sequence[Row], width: int, name: str, columns: Columns | None
) -> tuple[int, int]:
    if columns is not None:
        return choose_columns(range(max(len(cells) for _, cells in head)), columns, name)
    used = [at for at in range(width) if column(head, at)]
    if len(used) < 2:
        return 0, 1
    tagged = any(_holds_tags(column(head, at)) for at in used[:2])
    if len(used) > 3 or (len(used) == 3 and tagged):
        raise CorpusError(
            f"{name} has {len(used)} columns, which begin {listing(head[0][1])}. "
            f"Choose two with {COLUMNS_OPTION}, by number from 0, or by name if that is a header."
        )
    return used[0], used[1]


def _holds_tags(cells: Sequence[str]) -> bool:
    """Whether a column holds numbers, ids such as `doc1_7`, or one value in every row."""
    return all(map(_IDENTIFIER.fullmatch, cells)) or (len(cells) > 5 and len(set(cells)) == 1)


def _slipped(name: str, line: int, cells: list[str], width: int, layout: Layout) -> CorpusError:
    fault = f"{len(cells)} cells where the table has {width}"
    if len(cells) == 1:
        fault = f"no {layout.separator} between a source and a target in {excerpt(cells[0])}"
    remedy = layout.remedy if len(cells) > width else "Complete the line or remove it."
    return CorpusError(f"{name}, line {line:,}: {fault}. {remedy}")
