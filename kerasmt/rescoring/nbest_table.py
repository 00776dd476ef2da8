"""A speech recogniser's n-best lists: a table of utterance id, text and scores."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence

from kerasmt.corpora import CorpusError
from kerasmt.corpora.files import PathLike
from kerasmt.corpora.formats.headers import filled
from kerasmt.corpora.formats.rows import until_fault
from kerasmt.rescoring.escapes import escape_cell, unescape
from kerasmt.rescoring.hypotheses import Hypothesis, NBestList
from kerasmt.rescoring.keyed_tables import (
    SEPARATORS,
    KeyedTable,
    fitted,
    headed_table,
    plain_name,
    trimmed_rows,
)

_TOTAL_NAMES = ("total", "totalscore")
_RANK_NAMES = ("rank", "nbest", "nbestrank", "hyprank", "hypindex", "hypothesisrank")
_SUM_NAMES = ("total", "totals", "grandtotal", "sum")
_STARTS_AS_A_NUMBER = re.compile(r"[-+−(]?\s*[.,]?\d")
_COULD_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


def read_table(path: PathLike, lines: list[str]) -> list[NBestList]:
    """Without a `total` column the scores add up to it. Without `rank`, the best comes first."""
    _, rows, id_column, text_column = table = headed_table(path, lines) or _headless(path, lines)
    if rows and plain_name(rows[-1][1][id_column]) in _SUM_NAMES and not rows[-1][1][text_column]:
        rows.pop()  # the sums that people add under a spreadsheet
    if not rows:
        return []
    columns = _score_columns(path, table)
    rank = next((name for name in columns if plain_name(name) in _RANK_NAMES), None)
    total = next((name for name in columns if plain_name(name) in _TOTAL_NAMES), None)
    decimal_comma = _has_decimal_commas([cells[at] for _, cells in rows for at in columns.values()])
    ranked: dict[str, list[tuple[float, int, Hypothesis]]] = {}
    for line, cells in rows:
        place = f"{path}, line {line}"
        if not cells[id_column]:
            raise CorpusError(f"{place}: the id is empty. Give every row its utterance's id.")
        scores = {
            name: _score(place, name, cells[at], decimal_comma) for name, at in columns.items()
        }
        position = scores.pop(rank) if rank else 0.0
        overall = scores.pop(total) if total else sum(scores.values())
        hypothesis = Hypothesis(unescape(cells[text_column]), scores, overall)
        ranked.setdefault(unescape(cells[id_column]), []).append((position, line, hypothesis))
    return [
        NBestList(id, [entry[2] for entry in sorted(entries)], f"{path}, line {entries[0][1]}")
        for id, entries in ranked.items()
    ]


def _headless(path: PathLike, lines: list[str]) -> KeyedTable:
    """A table whose first row is data has the columns id, text, score_1, score_2 and so on."""
    for separator in SEPARATORS:
        _, first = next(until_fault(trimmed_rows(path, lines, separator)), (0, []))
        scores = [cell for cell in first[2:] if cell]
        if scores and all(map(_STARTS_AS_A_NUMBER.match, scores)):
            names = ["id", "text", *(f"score_{n}" for n in range(1, filled(first)[-1]))]
            rows = [fitted(path, row, len(names)) for row in trimmed_rows(path, lines, separator)]
            return KeyedTable((0, names), rows)
    line = next(number for number, text in enumerate(lines, 1) if text.strip())
    raise CorpusError(
        f"{path}, line {line}: expected `id ||| text ||| features ||| total`, or a row of id, text "
        "and scores separated by tabs, commas or semicolons. A header must name the columns `id` "
        "and `text`."
    )


def _score_columns(path: PathLike, table: KeyedTable) -> dict[str, int]:
    """The named columns that hold numbers. Notes, speakers and a nameless index are left out."""
    columns: dict[str, int] = {}
    place = f"{path}, line {table.header[0]}"
    for column, name in enumerate(map(unescape, table.header[1])):
        if column in (table.id_column, table.text_column):
            continue
        cells = [cells[column] for _, cells in table.rows]
        if not name and column > table.id_column and any(cells):
            raise CorpusError(f"{place}: column {column + 1} has values but no name. Name it.")
        if name and any(map(_STARTS_AS_A_NUMBER.match, cells)):
            if name in columns:
                raise CorpusError(f"{place}: two columns are named {name!r}. Rename one.")
            columns[name] = column
    if not columns:
        raise CorpusError(f"{place}: no column holds numbers. Add the recogniser's scores.")
    return columns


def _has_decimal_commas(cells: list[str]) -> bool:
    """`-12,5` settles it, and `-1,234` alone does not."""
    settled = any("," in cell and not _COULD_BE_THOUSANDS.fullmatch(cell) for cell in cells)
    return settled and not any("." in cell for cell in cells)


def _score(place: str, name: str, cell: str, decimal_comma: bool) -> float:
    try:
        value = float((cell.replace(",", ".") if decimal_comma else cell).replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise CorpusError(
            f"{place}: the column {name!r} holds {cell[:40]!r}. Write a score as a finite number "
            "with a decimal point and no thousands separator, such as -1234.5."
        )
    return value


def table_lines(lists: Sequence[NBestList], delimiter: str) -> Iterator[str]:
    hypotheses = [(each.id, hypothesis) for each in lists for hypothesis in each.hypotheses]
    names = list(dict.fromkeys(name for _, each in hypotheses for name in each.features))
    for name in names:
        if not name or plain_name(name) in (*_TOTAL_NAMES, *_RANK_NAMES, "id", "text"):
            raise ValueError(f"A table cannot hold a feature named {name!r}. Use Moses's format.")
    yield _join(["id", "text", *names, "total"], [], delimiter)
    for id, each in hypotheses:
        scores = [*(each.features.get(name, 0.0) for name in names), each.total]
        yield _join([str(id), each.text], scores, delimiter)


def _join(texts: list[str], scores: list[float], delimiter: str) -> str:
    line, cells = io.StringIO(), [*map(escape_cell, texts), *(repr(float(s)) for s in scores)]
    csv.writer(line, delimiter=delimiter, lineterminator="").writerow(cells)
    return line.getvalue()
