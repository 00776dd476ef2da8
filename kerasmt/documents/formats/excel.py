"""Excel workbooks. Their parts are edited in place, since openpyxl would drop their charts."""

import copy
import functools
import posixpath
import re
from collections.abc import Iterator

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.formats.markup import Element
from kerasmt.documents import sheets
from kerasmt.documents.job import File, Job, Writer
from kerasmt.documents.packages import Package
from kerasmt.documents.runs import Paragraph

Row = dict[int, tuple[Element, Element]]  # its cells of text, with their strings, by column


def _parts(package: Package, owner: str) -> dict[str, tuple[str, str]]:
    """The kind and the name of each part that the part `owner` refers to, by its id."""
    folder, name = posixpath.split(owner)
    return {
        one.get("Id"): (
            one.get("Type", "").rpartition("/")[2],
            posixpath.normpath(posixpath.join("/", folder, one.get("Target", "")))[1:],
        )
        for one in package.xml(f"{folder}/_rels/{name}.rels").iterfind("{*}Relationship")
    }


def _table_headers(package: Package, part: str, sheet: Element) -> set[str]:
    """A table repeats its columns' names, and so do formulas. Excel needs them all to agree."""
    from openpyxl.utils.cell import rows_from_range

    if sheet.find("{*}tableParts/*") is None:
        return set()
    tables = [package.xml(name) for kind, name in _parts(package, part).values() if kind == "table"]
    ranges = [one.get("ref", "") for one in tables if one.get("headerRowCount") != "0"]
    return {cell for cells in ranges for cell in next(rows_from_range(cells), ())}


def _rows(sheet: Element, strings: list[Element]) -> Iterator[Row]:
    from openpyxl.utils.cell import coordinate_to_tuple

    for row in sheet.iterfind("{*}sheetData/{*}row"):
        found, column = {}, -1
        for cell in row.iterfind("{*}c"):
            column = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else column + 1
            is_shared = cell.get("t") == "s" and cell.findtext("{*}v")
            string = strings[int(is_shared)] if is_shared else cell.find("{*}is")
            if string is not None and cell.find("{*}f") is None:
                found[column] = cell, string
        yield from [found] if found else []


def _texts(row: Row) -> list[str]:
    texts = [""] * (max(row) + 1)
    for column, (_, string) in row.items():
        found = string.findall("{*}t") or string.findall("{*}r/{*}t")
        texts[column] = "".join(one.text or "" for one in found)
    return texts


def _as_runs(string: Element) -> Element:
    """A copy, since other cells may share the string."""
    own = copy.deepcopy(string)
    own.tag, own.tail = re.sub("si$", "is", own.tag), None
    for reading in own.findall("{*}rPh"):  # how the source is pronounced
        own.remove(reading)
    if (text := own.find("{*}t")) is not None:
        own.insert(0, own.makeelement(f"{text.tag[:-1]}r"))
        own[0].append(text)
    for text in own.iter("{*}t"):
        text.text = (text.text or "").replace("_x000D_", "")
    return own


def _write(cell: Element, string: Element, paragraph: Paragraph) -> None:
    """A string is never a formula, whatever it begins with."""
    if paragraph.passage.is_changed:
        paragraph.write()
        if len(runs := string.findall("{*}r")) == 1 and len(runs[0]) == 1:
            string.replace(runs[0], runs[0][0])
        cell.set("t", "inlineStr")
        cell[:] = [string]


def open_excel(file: File, job: Job) -> Writer:
    package = Package(file)
    workbook, parts = package.xml("xl/workbook.xml"), _parts(package, "xl/workbook.xml")
    shared = [package.xml(name) for kind, name in parts.values() if kind == "sharedStrings"]
    strings = [one for table in shared for one in table.iterfind("{*}si")]
    found = []
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        kind, part = parts.get(
            next((v for k, v in sheet.items() if k.endswith("}id")), ""), ("", "")
        )
        if kind == "worksheet":
            root = package.xml(part)
            try:
                grid, headers = list(_rows(root, strings)), _table_headers(package, part, root)
            except (ValueError, IndexError, KeyError, TypeError) as error:
                raise CorpusError(f"{file.name} is damaged ({error}). Save it again.") from None
            found.append((sheet.get("name"), part, root, headers, grid))
    texts = [list(map(_texts, grid)) for *_, grid in found]
    for at, row, column in sheets.chosen_cells(texts, file.columns, file.name):
        title, part, root, headers, grid = found[at]
        cell, string = grid[row][column][0], _as_runs(grid[row][column][1])
        place = f"{title}!{cell.get('r', '')}"
        if cell.get("r") in headers:
            job.leave(place, "it names a table's column")
            continue
        paragraph = Paragraph(string, job, place)
        package.changes.append(functools.partial(_write, cell, string, paragraph))
        package.rewrite(part, root)
    if (calculation := workbook.find("{*}calcPr")) is not None:
        calculation.set("fullCalcOnLoad", "1")  # a formula may read a translated cell
        package.rewrite("xl/workbook.xml", workbook)
    return package.write
