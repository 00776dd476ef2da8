import csv
import datetime
import io
import zipfile

import openpyxl
import pytest

from kerasmt.corpora import CorpusError, read_parallel

PAIRS = [
    ("Well, then.", "Eh bien ; alors, oui."),
    ('He said "no".', "Il a dit « non »."),
    ("It is late.", "Il est tard."),
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


WRITERS = {
    "commas.csv": as_csv,
    "semicolons.CSV": lambda rows: as_csv(rows, delimiter=";"),
    "tabs.csv": lambda rows: as_csv(rows, delimiter="\t"),
    "all-quoted.csv": lambda rows: "\ufeff" + as_csv(rows, quoting=csv.QUOTE_ALL),
    "excel-hint.csv": lambda rows: "sep=;\r\n" + as_csv(rows, delimiter=";"),
    "doubled-returns.csv": lambda rows: as_csv(rows, lineterminator="\r\r\n"),
    "plain.tsv": lambda rows: "".join("\t".join(row) + "\n" for row in rows),
    "from-excel.txt": lambda rows: as_csv(rows, delimiter="\t"),
    "all-quoted.tsv": lambda rows: as_csv(rows, delimiter="\t", quoting=csv.QUOTE_ALL),
    "book.xlsx": lambda rows: as_workbook(Pairs=rows),
}


@pytest.fixture(params=WRITERS)
def table(request, write):
    return lambda rows: write(request.param, WRITERS[request.param](rows))


@pytest.mark.parametrize(
    "above",
    [
        [],
        [("en", "fr")],
        [(" SOURCE ", "Target text")],
        [("en-US", "fr_FR")],
        [("en-US", "en-GB")],
        [("English", "Yoruba")],
        [("text", "translation")],
        [("sentence1", "sentence2")],
        [("Source", "Target"), ("en", "fr")],
        [("Client", "Acme"), ("Job", "7"), ("Date", "May"), ("", ""), ("English", "French")],
        [("Anglais", "Français (France)")],
        [("My phrases",), (), ("English", "French")],
        [("My phrases", ""), ("Made by", "me"), ("", ""), ("src_text", "tgt_text")],
    ],
)
@pytest.mark.filterwarnings("ignore:.*row above the header")
def test_what_stands_above_the_pairs_is_not_a_pair(table, above):
    assert list(read_parallel(table([*above, *PAIRS]))) == PAIRS


def test_empty_rows_and_columns_and_repeated_headers_are_passed_over(table):
    rows = [("en", "fr"), PAIRS[0], ("", " "), ("en", "fr"), *PAIRS[1:], ("", "")]
    assert list(read_parallel(table([("", *row, "") for row in rows]))) == PAIRS


def test_the_index_that_pandas_writes_is_passed_over(table):
    rows = [("", "en", "fr"), *((str(n), *pair) for n, pair in enumerate(PAIRS))]
    assert list(read_parallel(table(rows))) == PAIRS


def test_a_column_called_target_is_the_target_wherever_it_stands(table):
    assert list(read_parallel(table([("target", "source"), *PAIRS])).reversed()) == PAIRS


@pytest.mark.parametrize("first", [("English", "anglais"), ("no", "non"), ("hi", "salut")])
def test_a_glossary_keeps_its_first_pair(table, first):
    assert list(read_parallel(table([first, ("cat", "chat")]))) == [first, ("cat", "chat")]


def test_words_that_are_also_language_codes_do_not_turn_pairs_into_a_title(table):
    pairs = [PAIRS[2], ("it", "es"), PAIRS[0]]
    assert list(read_parallel(table(pairs))) == pairs


def test_names_in_tsv_do_not_make_it_csv(write):
    pairs = [("Hi, Ben", "Salut, Ben"), ("Yes, sir, yes", "Oui")]
    assert list(read_parallel(write("a.txt", WRITERS["plain.tsv"](pairs)))) == pairs


@pytest.mark.parametrize("header", [[], [("From", "To", "Ours", "Theirs")]])
def test_languages_given_in_every_row_are_not_a_header(write, header):
    pairs = [("Good night", "Bonne nuit"), *PAIRS]
    path = write("a.csv", as_csv([*header, *(("eng", "fra", *pair) for pair in pairs)]))
    assert list(read_parallel(path, columns=(2, 3))) == pairs


def test_a_table_of_one_language_is_refused(table):
    with pytest.raises(CorpusError):
        read_parallel(table([("French",), *(pair[1:] for pair in PAIRS)]))


def test_cells_stay_text(table):
    pairs = [("NA", "null"), ("None", "007"), ("1,5", "1e3"), ("only a source", "")]
    assert list(read_parallel(table([("en", "fr"), *pairs]))) == pairs


@pytest.mark.parametrize("header", [[], [("English", "French", "Attribution")]])
def test_a_third_column_of_credits_is_left_out(table, header):
    rows = [*header, *((*pair, "CC-BY 2.0, by a friend") for pair in PAIRS)]
    assert list(read_parallel(table(rows))) == PAIRS


def test_many_columns_need_the_option(table):
    path = table([("Key", "Theirs", "Note", "Ours"), *(("7", t, "", s) for s, t in PAIRS)])
    with pytest.raises(CorpusError, match=r"'Key', 'Theirs', 'Note', 'Ours'.*columns.*from 0"):
        read_parallel(path)
    for columns in [("ours", "THEIRS"), (3, 1), ("Ours", 1)]:
        assert list(read_parallel(path, columns=columns)) == PAIRS
    for columns in [("Ours", "Mine"), (3, 4), (-1, 1), (3, "ours"), "ab", (1, 2, 3), (1.0, 2)]:
        with pytest.raises(CorpusError, match="column"):
            read_parallel(path, columns=columns)


@pytest.mark.parametrize("tag", ["{}", "doc1_{}", "news"])
def test_a_first_column_of_tags_is_not_taken_for_the_source(table, tag):
    path = table([(tag.format(n), *pair) for n, pair in enumerate(PAIRS * 2)])
    with pytest.raises(CorpusError, match=r"3 columns.*columns"):
        read_parallel(path)
    assert list(read_parallel(path, columns=(1, 2))) == PAIRS * 2


def test_a_first_row_that_may_be_a_header_is_left_to_the_user(write):
    path = write("a.csv", as_csv([("question", "answer"), *PAIRS]))
    with pytest.raises(CorpusError, match=r"line 1: .*header or a pair.*columns"):
        read_parallel(path)
    assert list(read_parallel(path, columns=("question", "answer"))) == PAIRS
    assert list(read_parallel(path, columns=(0, 1))) == [("question", "answer"), *PAIRS]


def test_quotation_marks_in_tsv_are_part_of_the_sentence(write):
    pairs = [('"Wait, she said.', "« Attends », dit-elle."), ('"Yes."', '"Oui."'), *PAIRS]
    assert list(read_parallel(write("a.tsv", WRITERS["plain.tsv"](pairs)))) == pairs


def test_the_quotes_that_excel_puts_around_commas_in_tsv_are_dropped(write):
    text = '"Well, then."\t"Bon, alors."\r\nGo.\tVa.\r\n"Yes, sir."\tOui.\r\n'
    expected = [("Well, then.", "Bon, alors."), ("Go.", "Va."), ("Yes, sir.", "Oui.")]
    assert list(read_parallel(write("a.txt", text))) == expected
    with_dialogue = read_parallel(write("b.txt", text + "No, sir.\tNon.\r\n"))
    assert with_dialogue[0] == ('"Well, then."', '"Bon, alors."')


def test_spaces_after_separators_are_dropped_where_quoted_cells_have_none(write):
    path = write("a.csv", 'en, fr\nYes.,"Oui, va."\nNo., Non.\n')
    assert list(read_parallel(path)) == [("Yes.", "Oui, va."), ("No.", "Non.")]


def test_a_zipped_document_is_not_taken_for_an_archive(write):
    with pytest.raises(CorpusError, match=r"\.ods files are not read"):
        read_parallel(write("a.ods", as_workbook(Pairs=PAIRS)))


@pytest.mark.parametrize("dialect", [{}, {"delimiter": "\t", "quoting": csv.QUOTE_ALL}])
def test_a_known_header_shows_csv_under_another_name(write, dialect):
    assert list(read_parallel(write("a.tsv", as_csv([("en", "fr"), *PAIRS], **dialect)))) == PAIRS


def test_csv_keeps_line_breaks_inside_a_sentence(write):
    path = write("a.csv", 'en,fr\r\n"one\r\ntwo",un\rdeux\r\nthree,trois')
    assert list(read_parallel(path)) == [("one\ntwo", "un\rdeux"), ("three", "trois")]


@pytest.mark.parametrize(
    ("text", "pair"),
    [
        ("Yes, sir.;Oui, monsieur.", ("Yes, sir.", "Oui, monsieur.")),
        ("Yes; go.,Oui ; va.", ("Yes; go.", "Oui ; va.")),
        ('en, fr\nYes., "Oui, va."', ("Yes.", "Oui, va.")),
    ],
)
def test_the_separator_is_told_from_punctuation(write, text, pair):
    assert list(read_parallel(write("a.csv", text))) == [pair]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "en,fr\nA.,B.\nYes, sir.,Oui.\n", "line 3: 3 cells.*quotes"),
        ("a.csv", 'en,fr\n"Wait.,Attends.\nA.,B.\n', "line 2: .*double quote"),
        ("a.csv", 'en,fr\n"Wait.,B.\nA "b".,C.\n', "line 2: .*double quote"),
        ("a.csv", 'en,fr\n"' + "long\n" * 300_000, "line 2: .*1 MB"),
        ("a.tsv", "A.\tB.\nbroken\nC.\tD.\n", "line 2: no tab"),
        ("a.tsv", 'A.\tB.\n"Two\nlines.\tD', "line 2: no tab"),
        ("a.tsv", "A.\tB.\tslip\nC.\tD.\nE.\tF.\n", "line 1: 3 cells"),
        ("a.txt", "A. ||| B.\nC. ||| D.\nE. ||| F. ||| G.\n", "line 3: 3 cells"),
        ("a.en", "Yes, sir.\nNo, sir.\n", "other file"),
        ("a.xls", "old", r"Save it as \.xlsx"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slipped_row_is_an_error_with_its_line(write, name, text, message):
    with pytest.raises(CorpusError, match=message):
        read_parallel(write(name, text))


def test_a_long_csv_cell_within_the_limit_reads(write):
    assert read_parallel(write("a.csv", f"en,fr\n{'a' * 500_000},b\n"))[0] == ("a" * 500_000, "b")


def test_a_workbook_gives_values_as_they_are_shown(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("en", "fr"), (7, 1.5), (True, datetime.datetime(2014, 9, 3)), (7, 0.07)]:
        workbook.active.append(row)
    workbook.active["A4"].number_format, workbook.active["B4"].number_format = "000", "0%"
    workbook.save(path := tmp_path / "a.xlsx")
    assert list(read_parallel(path)) == [("7", "1.5"), ("TRUE", "2014-09-03"), ("007", "7%")]


def test_an_encoding_for_a_workbook_is_not_ignored_in_silence(write):
    with pytest.warns(UserWarning, match="cp1252 is not used"):
        found = read_parallel(write("a.xlsx", as_workbook(Only=PAIRS)), encoding="cp1252")
    assert list(found) == PAIRS


def test_one_of_several_sheets_must_be_named(write):
    path = write("a.xlsx", as_workbook(Notes=[("Read me",)], Old=PAIRS[:1], New=PAIRS))
    with pytest.raises(CorpusError, match=r"'Old', 'New'.*a\.xlsx/Old"):
        read_parallel(path)
    assert list(read_parallel(path / "new")) == PAIRS
    assert list(read_parallel(write("b.xlsx", as_workbook(Notes=[("Hi",)], New=PAIRS)))) == PAIRS


def edited_workbook(old, new):
    edited = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(as_workbook(Pairs=PAIRS))) as original,
        zipfile.ZipFile(edited, "w") as archive,
    ):
        assert any(old in original.read(name) for name in original.namelist())
        for name in original.namelist():
            archive.writestr(name, original.read(name).replace(old, new))
    return edited.getvalue()


def test_a_workbook_that_declares_too_few_rows_is_read_whole(write):
    assert list(read_parallel(write("a.xlsx", edited_workbook(b"A1:B3", b"A1:A1")))) == PAIRS


def test_a_workbook_may_declare_no_entity(write):
    content = edited_workbook(b"<worksheet ", b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet ')
    with pytest.raises(CorpusError, match="cannot be read as a workbook"):
        read_parallel(write("a.xlsx", content))
