"""Which cells of a sheet to translate."""

from collections.abc import Sequence

from kerasmt.corpora.columns import Columns, folded
from kerasmt.corpora.errors import CorpusError, listing
from kerasmt.corpora.formats.rows import HEAD_ROWS

Rows = Sequence[Sequence[str]]


def checked(columns: Columns | None, sheets: list[Rows], name: str) -> Columns:
    """Each must be in some sheet. Which columns hold text is never guessed."""
    heads = [row for rows in sheets for row in rows[:HEAD_ROWS]]
    names = {folded(cell) for row in heads for cell in row}
    width = max(map(len, heads), default=0)
    missing = [
        one
        for one in columns or ()
        if (folded(one) not in names if isinstance(one, str) else not 0 <= one < width)
    ]
    if columns and not missing:
        return columns
    header = max(heads[:5], key=lambda row: sum(map(bool, row)), default=())
    fault = f"has no column {listing(missing)}" if missing else "needs its columns chosen"
    raise CorpusError(
        f"{name} {fault}. Choose from {listing(filter(None, header))} with columns= or --columns, "
        "by name or by number from 0."
    )


def chosen_cells(rows: Rows, columns: Columns, name: str) -> list[tuple[int, int]]:
    """The row and the column of each, below the first row that has most of the names."""
    names = {folded(one) for one in columns if isinstance(one, str)}
    chosen, first, header = {one for one in columns if not isinstance(one, str)}, 0, None
    if names and rows:
        head = [list(map(folded, row)) for row in rows[:HEAD_ROWS]]
        found = max(head, key=lambda row: len(names.intersection(row)))
        if not names.intersection(found):
            return []
        if twice := [one for one in names if found.count(one) > 1]:
            raise CorpusError(f"{name} has two columns {listing(twice)}. Choose by number from 0.")
        chosen |= {at for at, cell in enumerate(found) if cell in names}
        header = rows[first := head.index(found)]
    return [
        (at, column)
        for at, row in enumerate(rows[first:], first)
        for column in sorted(chosen)
        if column < len(row) and row[column] and row != header
    ]
