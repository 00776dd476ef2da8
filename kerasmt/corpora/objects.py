"""Text that is already in Python: lists, pandas frames and Hugging Face data sets."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kerasmt.corpora.columns import Columns, checked, choose_keys, fields_of
from kerasmt.corpora.errors import CorpusError, excerpt
from kerasmt.corpora.storage import Pair, Stream, collect


def pairs_of(rows: Any, columns: Columns | None) -> list[Pair] | Stream[Pair]:
    columns = checked(columns)
    if isinstance(rows, str | bytes | os.PathLike):
        raise CorpusError(
            f"Expected pairs, not {excerpt(rows)}. To read a file, use read_parallel."
        )
    if isinstance(rows, Mapping):
        raise CorpusError(
            "Expected pairs, not a dictionary. Pass its items(), zip two of its lists, "
            "or pick one split of a data set."
        )
    if hasattr(rows, "itertuples"):
        names = list(rows.columns)
        records = (dict(zip(names, row, strict=True)) for row in rows.itertuples(False, None))
        return list(_pairs(records, columns))
    if hasattr(rows, "column_names"):  # these live on disk, and may not fit in memory
        return collect(lambda: _pairs(rows, columns))
    return list(_pairs(rows, columns))


def sentences_of(sentences: Iterable[str]) -> list[str]:
    if isinstance(sentences, str | bytes | os.PathLike) or hasattr(sentences, "itertuples"):
        raise CorpusError(
            "Expected a list of sentences or one column of a frame. To read a file, use read_text."
        )
    return [_text(sentence, index) for index, sentence in enumerate(sentences)]


def _pairs(rows: Iterable[Any], columns: Columns | None) -> Iterator[Pair]:
    keys: list[Any] = []
    for index, row in enumerate(rows):
        if columns is None and type(row) is tuple and len(row) == 2:
            yield _text(row[0], index), _text(row[1], index)
            continue
        if isinstance(row, str | bytes) or not isinstance(row, Iterable):
            raise CorpusError(f"Row {index:,} is {excerpt(row)}, not a (source, target) pair.")
        fields = fields_of(row)
        if not keys or (columns is None and not isinstance(row, Mapping)):
            keys = choose_keys(fields, columns, f"Row {index:,}")
        if missing := [key for key in keys if key not in fields]:
            raise CorpusError(f"Row {index:,} has no column {missing[0]!r}. Fill it or drop it.")
        yield _text(fields[keys[0]], index), _text(fields[keys[1]], index)


def _text(value: object, index: int) -> str:
    if isinstance(value, str):
        return str(value)
    raise CorpusError(
        f"Row {index:,} holds {excerpt(value)} where text should be. Drop the row or convert it; "
        "pandas keeps cells such as NA and 007 as text with dtype=str, keep_default_na=False."
    )
