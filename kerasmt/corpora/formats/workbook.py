"""Excel workbooks, through openpyxl."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from kerasmt.corpora.columns import Columns, folded
from kerasmt.corpora.errors import CorpusError, excerpt, listing
from kerasmt.corpora.files import Document, check_unpacked_size
from kerasmt.corpora.formats.headers import filled, find_header
from kerasmt.corpora.formats.rows import HEAD_ROWS, Row
from kerasmt.corpora.formats.table import Layout, table_pairs
from kerasmt.corpora.lines import check_length
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_EXCEL_ROWS = 1 << 20


def read_workbook(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    """A workbook declares its own encoding."""
    with closing(_open(document)) as workbook:
        sheet = _choose_sheet(workbook.worksheets, document, columns)
        layout = Layout(f"Excel, sheet {sheet.title!r}", separator=None, usually_headed=True)
        yield from table_pairs(_rows(sheet, document.name), document.name, layout, columns, report)


@contextmanager
def _faults_of(name: str) -> Iterator[None]:
    try:
        yield
    except CorpusError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a broken file
        raise CorpusError(
            f"{name} cannot be read as a workbook ({excerpt(error, width=80)}). "
            "Save it again as .xlsx, or as CSV."
        ) from None


def _open(document: Document) -> Any:
    import openpyxl

    content = b"".join(document.blocks())
    with _faults_of(document.name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no text
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        check_unpacked_size(document.name, unpacked, len(content))
        return openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True, keep_links=False
        )


def _choose_sheet(sheets: list[Any], document: Document, columns: Columns | None) -> Any:
    if document.sheet is not None:
        chosen = [sheet for sheet in sheets if folded(sheet.title) == folded(document.sheet)]
    else:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        heads = {sheet: _head(sheet, document.name) for sheet in visible}
        tables = [sheet for sheet in visible if heads[sheet]]
        headed = [sheet for sheet in tables if find_header(heads[sheet], columns) is not None]
        by_name = any(isinstance(column, str) for column in columns or ())
        chosen = headed if by_name and headed else tables or visible[:1]
    if len(chosen) != 1:
        titles = [sheet.title for sheet in chosen or sheets]
        raise CorpusError(
            f"{document.name}: choose one of the sheets {listing(titles)} by adding it to the "
            f"path, as in {document.file.name}/{titles[0] if titles else 'Sheet1'}."
        )
    return chosen[0]


def _head(sheet: Any, name: str) -> list[Row]:
    rows = (row for row in _rows(sheet, name) if len(filled(row[1])) >= 2)
    return list(islice(rows, HEAD_ROWS))


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    with _faults_of(name):
        sheet.reset_dimensions()  # some writers declare too few, and rows would be lost
        for line, row in enumerate(sheet.iter_rows(), 1):
            if line > _EXCEL_ROWS:
                raise ValueError("more rows than Excel allows")
            cells = [_text(cell) for cell in row]
            check_length("".join(cells), name, line)
            yield line, cells


def _text(cell: Any) -> str:
    """The cell as it was most likely typed, before the spreadsheet made a value of it."""
    match cell.value:
        case None:
            return ""
        case str() if cell.data_type == "e":  # such as #N/A
            return ""
        case str(text):
            from openpyxl.utils.escape import unescape

            return unescape(text).replace("\r\n", "\n")
        case bool(truth):
            return str(truth).upper()
        case int(number) if set(cell.number_format) == {"0"}:
            return str(number).zfill(len(cell.number_format))
        case int(number) | float(number) if cell.number_format.endswith("%"):
            return f"{number * 100:.15g}%"
        case datetime.datetime() as moment:
            return moment.isoformat(sep=" ").removesuffix(" 00:00:00")
        case other:
            return str(other)
