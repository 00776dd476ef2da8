"""Telling a table's header, and any title above it, from its first pair."""

import re
from collections.abc import Sequence

from kerasmt.corpora.column_names import (
    identity,
    is_known_code,
    is_label,
    is_sentence,
    language_code,
    meaning,
)
from kerasmt.corpora.columns import Columns, positions
from kerasmt.corpora.errors import COLUMNS_OPTION, CorpusError, listing
from kerasmt.corpora.formats.rows import Row

_TITLE_ROWS_WITH_CELLS = 2
_SURE_CODES = {"en", "fr", "eng", "fra"}  # far more often a header than a word
_SHORT_NAMES = ("Ewe", "Fon", "Lao", "Luo", "Twi")  # as short as codes, but with a capital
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
        if (may_be_first or known == index - 1) and _names_columns(head, index):
            is_among_pairs = known is None and full_rows > 0
            if not (is_among_pairs and _is_glossary_entry(head, index, after_a_gap)):
                known = index
        full_rows += len(filled(cells)) >= 2
    return known


def _has_two_names(cells: Sequence[str]) -> bool:
    """They must differ: "English, French" is a header, and "English, anglais" a pair."""
    return len(set(map(identity, cells)) - {None}) >= 2


def _names_columns(head: Sequence[Row], index: int) -> bool:
    """Some tables give the two languages in every row, and those rows are not headers."""
    cells = head[index][1]
    return _has_two_names(cells) and not any(
        other != cells
        and _has_two_names([one for one, two in zip(cells, other, strict=False) if one == two])
        for _, other in head[max(0, index - 1) : index + 2]
    )


def _is_glossary_entry(head: Sequence[Row], index: int, after_a_gap: bool) -> bool:
    """Among pairs of words, `reference, source` or `no, it` is one more."""
    cells, others = head[index][1], [*head[:index], *head[index + 1 :]]
    is_plain = after_a_gap or sum(map(_is_plain_name, cells)) >= 2
    is_doubtful = not is_plain or "reference" in map(str.lower, cells)
    return is_doubtful and len(filled(cells)) == 2 and _is_glossary(others, filled(cells))


def _is_plain_name(cell: str) -> bool:
    """Whether it spells out a language or a role. Codes such as `no` and `it` are words too."""
    return bool(meaning(cell)) and (len(cell.strip()) > 3 or cell.strip().lower() in _SURE_CODES)


def _is_glossary(rows: Sequence[Row], columns: Sequence[int]) -> bool:
    texts = [column(rows, at) for at in columns]
    return all(3 * sum(map(is_label, cells)) >= len(cells) for cells in texts)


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
    labels = [cells[at].strip() for at in used]
    if {label.lower() for label in labels} & _SURE_CODES and all(map(is_known_code, labels)):
        return index
    if _is_glossary(body, used):
        return None
    if _look_like_names(labels) or (usually_headed and len(used) > 2):
        return index
    if usually_headed and columns is None:
        raise CorpusError(
            f"{name}, line {line:,}: {listing(labels)} may be a header or a pair. "
            f"With {COLUMNS_OPTION}, give those names if it is a header, "
            f"or the numbers {used[0]} and {used[1]} if it is a pair."
        )
    return None


def _look_like_names(labels: Sequence[str]) -> bool:
    """Above sentences, one plain name is enough. So are codes, unless written as words are."""
    if len({meaning(label) or label.lower() for label in labels}) == 1:  # "French, français"
        return False
    return any(map(_is_plain_name, labels)) or all(
        label in _SHORT_NAMES or (language_code(label) and not label.istitle()) for label in labels
    )
