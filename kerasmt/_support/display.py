"""Results as tables, for a notebook or a terminal. Users' text stays text."""

from collections.abc import Iterable, Sequence
from typing import Any


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 1 else f"{value:,.2f}"
    return "" if value is None else str(value)


def text_table(header: Sequence[str], rows: Iterable[Sequence[Any]], style: str = "plain") -> str:
    from tabulate import tabulate  # slow for every command's start

    cells = [list(map(_cell, row)) for row in rows]
    sides = ["left", *["right"] * (len(header) - 1)] if cells else None
    return tabulate(cells, header, style, disable_numparse=True, colalign=sides)


def html_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    # Notebooks would typeset what stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{text_table(header, rows, "html")}</div>'


class Tabular:
    """Shows as a table. A subclass says what the header and the rows are."""

    def _table(self) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return html_table(*self._table())

    def __str__(self) -> str:
        return text_table(*self._table())
