"""Parquet, flat or with Hugging Face's nested `translation`, through PyArrow."""

import tempfile
from collections.abc import Iterator

from kerasmt.corpora.columns import Columns, fields_of
from kerasmt.corpora.errors import CorpusError, excerpt
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.json_lines import Record, record_pairs
from kerasmt.corpora.lines import check_length
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_ROWS_AT_ONCE = 1024


def read_parquet(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    """Parquet's text is always UTF-8."""
    report.format = "Parquet"
    for number, pair in enumerate(record_pairs(_records(document), columns, report), 1):
        check_length(max(pair, key=len), document.name, number)
        yield pair


def _records(document: Document) -> Iterator[Record]:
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
            batches = pyarrow.parquet.ParquetFile(copy).iter_batches(_ROWS_AT_ONCE)
            rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
            for number, row in enumerate(rows, 1):
                is_null = row.get("translation", "") is None  # and so has no fields to name
                yield f"{document.name}, row {number:,}", {} if is_null else fields_of(row)
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise CorpusError(
                f"{document.name} cannot be read as Parquet ({excerpt(str(error), width=80)}). "
                "Fetch or save it again."
            ) from None
