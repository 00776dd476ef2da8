"""Which cells of a sheet to translate. Which columns hold text is never guessed."""

from collections.abc import Iterator, Sequence

from kerasmt.corpora.columns import Columns, folded
from kerasmt.corpora.errors import CorpusError, listing
from kerasmt.corpora.formats.rows import HEAD_ROWS

Rows = Sequence[Sequence[str]]


def _header(rows: Rows, names: set[str]) -> tuple[int, list[str]]:
    """The first row that has most of the names, if any has one. A title may stand above it."""
    head = [list(map(folded, row)) for row in rows[:HEAD_ROWS]]
    found = max(head, key=lambda row: len(names.intersection(row)), default=[])
    return (head.index(found), found) if names.intersection(found) else (-1, [])


def _check(sheets: Sequence[Rows], columns: Columns, headers: list[list[str]], name: str) -> None:
    if not (width := max((len(row) for rows in sheets for row in rows), default=0)):
        raise CorpusError(f"{name} holds no text.")
    known = {*range(width), *(cell for header in headers for cell in header)}
    wanted = {one: folded(one) if isinstance(one, str) else one for one in columns}
    if twice := [one for one in wanted if any(row.count(wanted[one]) > 1 for row in headers)]:  # type: ignore[arg-type]
        raise CorpusError(f"{name} has two columns {listing(twice)}. Choose by number from 0.")
    if (missing := [one for one in wanted if wanted[one] not in known]) or not columns:
        heads = (row for rows in sheets for row in rows[:5])
        likeliest = max(heads, key=lambda row: sum(map(bool, row)), default=())
        fault = (
            f"has no column of text {listing(missing)}" if missing else "needs its columns chosen"
        )
        raise CorpusError(
            f"{name} {fault}. Choose from {listing(filter(None, likeliest))} with columns= or "
            "--columns, by name or by number from 0."
        )


def chosen_cells(
    sheets: Sequence[Rows], columns: Columns | None, name: str
) -> Iterator[tuple[int, int, int]]:
    """The sheet, the row and the column of each. A sheet with none of the names stays."""
    names = {folded(one) for one in columns or () if isinstance(one, str)}
    numbers = {one for one in columns or () if not isinstance(one, str)}
    headers = [_header(rows, names) for rows in sheets]
    _check(sheets, columns or (), [header for _, header in headers], name)
    for sheet, (rows, (top, header)) in enumerate(zip(sheets, headers, strict=True)):
        if names and not header:
            continue
        chosen = sorted(numbers | {at for at, cell in enumerate(header) if cell in names})
        for at, row in enumerate(rows[top + 1 :], top + 1):
            if not (header and row == rows[top]):
                yield from ((sheet, at, one) for one in chosen if one < len(row) and row[one])
