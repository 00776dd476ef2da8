"""Parquet, flat or with Hugging Face's nested `translation`, through PyArrow."""

import tempfile
from collections.abc import Iterator
from typing import Any

from kerasmt.corpora.columns import Columns, choose_columns, fields_of
from kerasmt.corpora.errors import CorpusError, excerpt
from kerasmt.corpora.files import Document
from kerasmt.corpora.lines import check_length
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_ROWS_AT_ONCE = 1024


def read_parquet(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    """Parquet's text is always UTF-8."""
    report.format = "Parquet"
    keys: list[Any] = []
    for number, record in enumerate(_records(document), 1):
        if record.get("translation", "") is None and "translation" not in keys:
            report.skipped["record that lacks a side"] += 1
            continue
        fields = fields_of(record)
        if not keys:
            names = list(fields)
            texts = [at for at, name in enumerate(names) if isinstance(fields[name], str | None)]
            chosen = choose_columns(names, columns, document.name, texts)
            report.columns = keys = [names[at] for at in chosen]
        source, target = ("" if fields.get(key) is None else fields[key] for key in keys)
        for text in (source, target):
            if not isinstance(text, str):
                raise CorpusError(f"{document.name}, row {number:,}: {excerpt(text)} is not text.")
            check_length(text, document.name, number)
        yield source, target


def _records(document: Document) -> Iterator[dict[str, Any]]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise CorpusError(
            f"{document.name}: reading Parquet needs the extra `parquet`: pip install pyarrow"
        ) from None
    with tempfile.TemporaryFile() as copy:  # its index is at the end, and an archive cannot seek
        copy.writelines(document.blocks())
        try:
            for batch in pyarrow.parquet.ParquetFile(copy).iter_batches(_ROWS_AT_ONCE):
                yield from batch.to_pylist(maps_as_pydicts="lossy")
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise CorpusError(
                f"{document.name} cannot be read as Parquet ({excerpt(str(error), width=80)}). "
                "Fetch or save it again."
            ) from None
