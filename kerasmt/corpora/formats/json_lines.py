"""A JSON value on each line: a flat object, Hugging Face's nested one, or an array."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from kerasmt.corpora.columns import Columns, choose_keys, fields_of, positions
from kerasmt.corpora.errors import CorpusError, excerpt
from kerasmt.corpora.files import Document
from kerasmt.corpora.lines import document_lines
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

Record = tuple[str, Mapping[Any, Any]]  # its place, for messages, and its fields


def read_json_lines(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    def records() -> Iterator[Record]:
        for number, line in enumerate(document_lines(document, encoding), 1):
            if line.strip():
                place = f"{document.name}, line {number:,}"
                yield place, _parse(line, place)
            else:
                report.skipped["empty row"] += 1

    report.format = "JSON Lines"
    return record_pairs(records(), columns, report)


def record_pairs(
    records: Iterable[Record], columns: Columns | None, report: ReadReport
) -> Iterator[Pair]:
    keys: list[Any] = []
    refusal = None
    for place, fields in records:
        if not keys:
            try:
                report.columns = keys = choose_keys(fields, columns, place)
            except CorpusError as error:
                if columns is None and len(fields) > 2:
                    raise
                refusal = refusal or error  # the first record may be one that lacks a side
        found = _spelling(tuple(fields), tuple(keys))
        if len(found) == 2:
            yield _text(fields[found[0]], place), _text(fields[found[1]], place)
        else:
            report.skipped["record that lacks a side"] += 1
    if refusal and not keys:
        raise refusal


@lru_cache(maxsize=16)
def _spelling(names: tuple[Any, ...], keys: tuple[Any, ...]) -> list[Any]:
    """The `keys` as one record spells them."""
    return [key if key in names else names[at] for key in keys for at in positions(names, key)[:1]]


def _parse(line: str, place: str) -> Mapping[Any, Any]:
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        raise CorpusError(
            f"{place}: not valid JSON ({getattr(error, 'msg', 'too large or too deep')}). "
            "JSON Lines has one whole object on each line."
        ) from None
    if not isinstance(record, dict | list):
        raise CorpusError(f"{place}: expected an object or an array, not {excerpt(record)}.")
    if isinstance(record, list) and any(isinstance(value, dict | list) for value in record):
        raise CorpusError(f"{place}: an array of records. Write each on a line of its own.")
    return fields_of(record)


def _text(value: object, place: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise CorpusError(f"{place}: {excerpt(value)} is not text. Write it as one string.")
    try:
        value.encode()
    except UnicodeError:
        raise CorpusError(f"{place}: a \\u escape gives half a character. Remove it.") from None
    return value
