import csv
import io

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.table import Table

import kerasmt


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'id,title,note\n007,"Th@ @nd, ""h@""",the\n"008",=SUM(e1),"the\nend"\n9,Y@s\n'),
        ("a.csv", "\ufeffThe list;;\r\n\r\nid;TITLE ;note\r\n1,5;Th@ @nd, h@r@;the\r\n;;\r\n"),
        ("a.csv", "sep=|\nid|title\n1|Y@s"),
        ("a.csv", 'id, title, note\n1, "Y@s, sir", the\n'),
        ("a.csv", "title\nY@s\nW@ s@@\n"),
        ("a.csv", "title\nY@s; w@ s@@\nW@ s@@;h@r@\n"),
        ("a.csv", "title\nY@s, w@ s@@\nW@ s@@\n"),
        ("a.csv", 'title\n"Y@s, w@ s@@"\nW@ s@@; h@r@\n'),
        ("a.csv", "id,title\r1,Y@s\r"),
        ("a.tsv", 'id\ttitle\n01\t"Y@s" h@ said, th@n\n'),
        ("a.tsv", 'id\ttitle\n01\t"Y@s.\nW@ s@@."\n'),
    ],
)
def test_only_the_chosen_cells_change(doubles, name, text):
    doubles(name, text, columns=["title"])


def test_columns_by_number_take_every_row(doubles):
    doubles("a.csv", "the,Y@s\nthe,W@\n", columns=[1])


@pytest.mark.parametrize("start", ["=", "+", "-", "@"])
def test_a_translation_is_never_a_formula(translated, model, tmp_path, start):
    model.change = lambda sentence: f'{start}a,"b"'
    rows = list(csv.reader(io.StringIO(translated("a.csv", "id,t\n1,Yes.\n", columns="t"))))
    assert rows[1] == ["1", f'\'{start}a,"b"']
    (book := openpyxl.Workbook()).active.append(["Yes."])
    book.save(tmp_path / "a.xlsx")
    kerasmt.translate_file(model, tmp_path / "a.xlsx", tmp_path / "b.xlsx", columns=[0])
    cell = openpyxl.load_workbook(tmp_path / "b.xlsx").active["A1"]
    assert (cell.value, cell.data_type) == (f'{start}a,"b"', "s")


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("id,title\n1,Yes\n", None, "needs its columns chosen. Choose from 'id', 'title'"),
        ("id,title\n1,Yes\n", ["title", "name"], "no column of text 'name'"),
        ("id,title\n1,Yes\n", [2], "no column of text 2"),
        ("title,Title\nYes,No\n", ["title"], "two columns"),
        ("id,note\n1,title\n", ["id", "title"], "no column of text 'title'"),
        ('id,title\n1,"Yes\n', ["title"], "a.csv, line 2: .* not closed"),
    ],
)
def test_an_unclear_sheet_is_refused(translated, text, columns, message):
    with pytest.raises(kerasmt.CorpusError, match=message):
        translated("a.csv", text, columns=columns)


def test_a_workbook_keeps_all_else(model, tmp_path):
    book, bold = openpyxl.Workbook(), TextBlock(InlineFont(b=True), "end")
    rows = [["The list"], [], ["id", "Title", "note"], ["007", "The end", "The end"]]
    for row in [*rows, [8, "=A4", 2], [9, CellRichText("The ", bold)]]:
        book.active.append(row)
    (chart := BarChart()).add_data(Reference(book.active, 1, 5, 1, 6))
    book.active.add_chart(chart)
    book.create_sheet().append(["The other", "sheet"])
    book.save(tmp_path / "a.xlsx")
    kerasmt.translate_file(model, tmp_path / "a.xlsx", tmp_path / "b.xlsx", columns=["title"])
    first, second = openpyxl.load_workbook(tmp_path / "b.xlsx", rich_text=True).worksheets
    assert list(first.values)[2:5] == [
        ("id", "Title", "note"),
        ("007", "Thee eend", "The end"),
        (8, "=A4", 2),
    ]
    assert (first["B6"].value[1].text, first["B6"].value[1].font.b) == ("eend", True)
    assert (len(first._charts), second["A1"].value) == (1, "The other")


def test_a_tables_header_still_agrees_with_the_table(model, tmp_path):
    book, output = openpyxl.Workbook(), tmp_path / "b.xlsx"
    for row in [["The list"], ["name", "price"], ["The pen", 2]]:
        book.active.append(row)
    book.active.add_table(Table(displayName="Prices", ref="A2:B3"))
    book.save(tmp_path / "a.xlsx")
    warnings = kerasmt.translate_file(model, tmp_path / "a.xlsx", output, columns=[0])
    cells = openpyxl.load_workbook(output).active["A"]
    assert [cell.value for cell in cells] == ["Thee list", "name", "Thee peen"]
    assert warnings == ["Sheet!A2: left: it names a table's column."]
