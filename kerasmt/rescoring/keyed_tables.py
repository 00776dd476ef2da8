"""A table with a column of ids and one of texts, as n-best lists and references may be."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kerasmt.corpora import CorpusError
from kerasmt.corpora.files import PathLike
from kerasmt.corpora.formats.rows import Row, csv_rows, tab_rows, until_fault

SEPARATORS = "\t;,"

_MOST_TITLE_ROWS = 10
# In order of preference, since "utterance" and "sentence" can name either column.
_ID_NAMES = (
    *("utteranceid", "uttid", "segmentid", "sentenceid", "id", "utt", "key", "segment"),
    *("filename", "file", "audio", "utterance"),
)
_TEXT_NAMES = (
    *("text", "hypothesis", "hyp", "reference", "ref", "source", "transcript", "transcription"),
    *("translation", "sentence", "utterance"),
)


class KeyedTable(NamedTuple):
    header: Row
    rows: list[Row]
    id_column: int = 0
    text_column: int = 1


def plain_name(name: str) -> str:
    """`Utterance ID` and `utterance_id` are one name."""
    return re.sub(r"[\W_]", "", name.casefold())


def trimmed_rows(path: PathLike, lines: list[str], separator: str) -> Iterator[Row]:
    is_tab = separator == "\t"
    rows = tab_rows(lines) if is_tab else csv_rows(lines, separator, str(path), padded=True)
    trimmed = ((line, [cell.strip() for cell in cells]) for line, cells in rows)
    return (row for row in trimmed if any(row[1]))


def headed_table(path: PathLike, lines: list[str]) -> KeyedTable | None:
    """What is below the first row that names both columns, less that row if it is repeated."""
    for separator in SEPARATORS:
        rows = trimmed_rows(path, lines, separator)
        for line, header in until_fault(islice(rows, _MOST_TITLE_ROWS + 1)):
            names = list(map(plain_name, header))
            ids = [names.index(name) for name in _ID_NAMES if name in names]
            texts = [names.index(name) for name in _TEXT_NAMES if name in names]
            if ids and (texts := [column for column in texts if column != ids[0]]):
                below = [fitted(path, row, len(header)) for row in rows if row[1] != header]
                return KeyedTable((line, header), below, ids[0], texts[0])
    return None


def fitted(path: PathLike, row: Row, width: int) -> Row:
    """Spreadsheets add and drop empty cells at the end of a row."""
    line, cells = row
    if any(cells[width:]):
        raise CorpusError(
            f"{path}, line {line}: this row has {len(cells)} cells, and the first has "
            f"{width}. Quote a text that holds the separator."
        )
    return line, cells[:width] + [""] * (width - len(cells))
