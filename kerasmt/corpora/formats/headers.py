"""Telling a table's header, and any title above it, from its first pair."""

import re
from collections.abc import Sequence

from kerasmt.corpora.column_names import (
    are_language_codes,
    has_familiar_name,
    is_header,
    is_label,
    is_sentence,
    meaning,
)
from kerasmt.corpora.columns import Columns, positions
from kerasmt.corpora.errors import COLUMNS_OPTION, CorpusError, listing
from kerasmt.corpora.formats.rows import Row

_TITLE_ROWS_WITH_CELLS = 2
_NUMBER = re.compile(r"\s*[-+#]?\d[\d.,]*\s*")


def filled(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def column(rows: Sequence[Row], at: int) -> list[str]:
    return [cells[at] for _, cells in rows if at < len(cells) and cells[at].strip()]


def is_numeric(cells: Sequence[str]) -> bool:
    return bool(cells) and all(_NUMBER.fullmatch(cell) for cell in cells)


def find_header(head: Sequence[Row], columns: Columns | None) -> int | None:
    """Which of the first rows has the names that `columns` asks for, or well-known names."""
    names = [one for one in columns or () if isinstance(one, str)]
    known = None
    full_rows = 0
    for index, (line, cells) in enumerate(head):
        if len({at for name in names for at in positions(cells, name)[:1]}) == 2:
            return index
        if sum(map(is_sentence, cells)) >= 2:  # the pairs have begun
            break
        after_a_gap = index > 0 and line > head[index - 1][0] + 1
        may_be_first = known is None and (full_rows <= _TITLE_ROWS_WITH_CELLS or after_a_gap)
        is_entry = known is None and not after_a_gap and _is_glossary_entry(head, index)
        if (may_be_first or known == index - 1) and _names_columns(head, index) and not is_entry:
            known = index
        full_rows += len(filled(cells)) >= 2
    return known


def _is_glossary_entry(head: Sequence[Row], index: int) -> bool:
    """A row such as `reference, source` is a pair of words, if it stands among pairs of words."""
    roles = {meaning(cell) for cell in head[index][1]} <= {"source", "target", None}
    around = [cells for _, cells in head[max(index - 1, 0) : index + 2]]
    return bool(index and roles) and all(
        len(filled(cells)) == 2
        and all(is_label(cell) and not re.search(r"[\d:]", cell) for cell in cells)
        for cells in around
    )


def _names_columns(head: Sequence[Row], index: int) -> bool:
    """Some tables give the two languages in every row, and those rows are not headers."""
    cells = head[index][1]
    return is_header(cells) and not any(
        other != cells
        and is_header([one for one, two in zip(cells, other, strict=False) if one == two])
        for _, other in head[max(0, index - 1) : index + 2]
    )


def guess_header(
    head: Sequence[Row], name: str, usually_headed: bool, columns: Columns | None
) -> int | None:
    """Which row is a header by its looks alone. Where looks are not enough, the user must say."""
    index = next((at for at, (_, cells) in enumerate(head) if len(filled(cells)) >= 2), 0)
    (line, cells), body = head[index], head[index + 1 :]
    if any(isinstance(one, str) for one in columns or ()):
        return index
    used = filled(cells)
    if len(used) < 2 or not all(is_label(cells[at]) for at in used):
        return None
    below = [column(body, at) for at in used]
    if any(cells[at] in texts for at, texts in zip(used, below, strict=True)):
        return None
    if len(used) > 2 and any(map(is_numeric, below)):
        return index
    if all(3 * sum(map(is_label, texts)) >= len(texts) for texts in below):  # a glossary
        return None
    if (
        has_familiar_name(cells)
        or are_language_codes([cells[at] for at in used])
        or (usually_headed and len(used) > 2)
    ):
        return index
    if usually_headed and columns is None:
        raise CorpusError(
            f"{name}, line {line:,}: {listing(cells[at] for at in used)} may be a header or a "
            f"pair. With {COLUMNS_OPTION}, give those names if it is a header, "
            f"or the numbers {used[0]} and {used[1]} if it is a pair."
        )
    return None
