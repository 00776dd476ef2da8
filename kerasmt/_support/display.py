"""Results as tables, for a notebook or a terminal. Users' text stays text."""

import html
from collections.abc import Iterable, Sequence
from typing import Any


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 1 else f"{value:,.2f}"
    return "" if value is None else str(value)


def html_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(tag: str, values: Sequence[Any]) -> str:
        cells = (f"<{tag}>{html.escape(_cell(value))}</{tag}>" for value in values)
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    # Notebooks would typeset what stands between two dollar signs.
    return f'<table class="tex2jax_ignore mathjax_ignore">{line("th", header)}{body}</table>'


def text_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    first, *rest = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([line[0].ljust(first), *map(str.rjust, line[1:], rest)]).rstrip()
        for line in lines
    )


class Tabular:
    """Shows as a table. A subclass says what the header and the rows are."""

    def _table(self) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return html_table(*self._table())

    def __str__(self) -> str:
        return text_table(*self._table())
