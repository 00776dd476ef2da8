"""A speech recogniser's n-best lists: a table of utterance id, text and scores."""

import csv
import io
import math
import os
import re
from collections.abc import Iterator, Sequence

from kerasmt.corpora import CorpusError
from kerasmt.rescoring.escapes import escape_cell, unescape
from kerasmt.rescoring.hypotheses import Hypothesis, NBestList
from kerasmt.rescoring.id_columns import (
    DELIMITERS,
    Header,
    Row,
    find_header,
    first_rows,
    fit_row,
    plain_name,
    rows_below,
    rows_of,
    starts_as_a_number,
)

_TOTAL_NAMES = ("total", "totalscore")
_RANK_NAMES = ("rank", "nbest", "nbestrank", "hyprank", "hypindex", "hypothesisrank")
_COULD_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


def read_table(path: str | os.PathLike[str], lines: list[str]) -> list[NBestList]:
    """Without a `total` column the scores add up to it. Without `rank`, the best comes first."""
    header = find_header(lines)
    header, rows = (header, rows_below(path, lines, header)) if header else _headless(path, lines)
    if rows and _is_a_sum(rows[-1], header):
        rows.pop()
    if not rows:
        return []
    columns = _score_columns(path, header, rows)
    rank = next((name for name in columns if plain_name(name) in _RANK_NAMES), None)
    total = next((name for name in columns if plain_name(name) in _TOTAL_NAMES), None)
    decimal_comma = _has_decimal_commas([row.cells[at] for row in rows for at in columns.values()])
    ranked: dict[str, list[tuple[float, int, Hypothesis]]] = {}
    for line, cells in rows:
        place = f"{path}, line {line}"
        if not cells[header.id_column]:
            raise CorpusError(f"{place}: the id is empty. Give every row its utterance's id.")
        scores = {
            name: _score(place, name, cells[at], decimal_comma) for name, at in columns.items()
        }
        position = scores.pop(rank) if rank else 0.0
        overall = scores.pop(total) if total else sum(scores.values())
        hypothesis = Hypothesis(unescape(cells[header.text_column]), scores, overall)
        ranked.setdefault(unescape(cells[header.id_column]), []).append(
            (position, line, hypothesis)
        )
    return [
        NBestList(id, [entry[2] for entry in sorted(entries)], f"{path}, line {entries[0][1]}")
        for id, entries in ranked.items()
    ]


def _is_a_sum(row: Row, header: Header) -> bool:
    """Whether this is the row of column sums that people add under a spreadsheet."""
    label, text = row.cells[header.id_column], row.cells[header.text_column]
    return plain_name(label) in ("total", "totals", "grandtotal", "sum") and not text


def _headless(path: str | os.PathLike[str], lines: list[str]) -> tuple[Header, list[Row]]:
    """A table whose first row is data has the columns id, text, score_1, score_2 and so on."""
    for delimiter in DELIMITERS:
        first = next(first_rows(lines, delimiter), Row(0, []))
        scores = [cell for cell in first.cells[2:] if cell]
        if scores and all(map(starts_as_a_number, scores)):
            last = max(column for column, cell in enumerate(first.cells) if cell)
            names = ["id", "text", *(f"score_{n}" for n in range(1, last))]
            rows = [fit_row(path, row, len(names)) for row in rows_of(path, lines, delimiter)]
            return Header(delimiter, Row(0, names), 0, 1), rows
    line = next(number for number, text in enumerate(lines, 1) if text.strip())
    raise CorpusError(
        f"{path}, line {line}: expected `id ||| text ||| features ||| total`, or a row of id, text "
        "and scores separated by tabs, commas or semicolons. A header must name the columns `id` "
        "and `text`."
    )


def _score_columns(path: str | os.PathLike[str], header: Header, rows: list[Row]) -> dict[str, int]:
    """The named columns that hold numbers. Notes, speakers and a nameless index are left out."""
    columns: dict[str, int] = {}
    place = f"{path}, line {header.row.line}"
    for column, name in enumerate(map(unescape, header.row.cells)):
        if column in (header.id_column, header.text_column):
            continue
        cells = [row.cells[column] for row in rows]
        if not name and column > header.id_column and any(cells):
            raise CorpusError(f"{place}: column {column + 1} has values but no name. Name it.")
        if name and any(map(starts_as_a_number, cells)):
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
