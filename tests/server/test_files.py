"""Uploads and their downloads."""

import tempfile

import polib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kerasmt
from kerasmt.documents import EXTENSIONS
from kerasmt.server import limits
from tests.server.helpers import running, until

FILM = "1\n00:00:01,000 --> 00:00:03,000\nWhere is the invoice?\n"


def test_a_file_comes_back_as_translate_file_writes_it(server, en_fr, tmp_path):
    (tmp_path / "a.srt").write_text(FILM)
    kerasmt.translate_file(en_fr, tmp_path / "a.srt", tmp_path / "b.srt", glossary={"invoice": "x"})
    response = server.download(server.upload("film.en.SRT", FILM, glossary='{"invoice": "x"}'))
    assert response.content == (tmp_path / "b.srt").read_bytes()
    assert response.headers["Content-Disposition"] == 'attachment; filename="film.fr.srt"'
    assert response.headers["Content-Type"] == "application/octet-stream"


def test_a_template_becomes_a_catalogue(server):
    response = server.download(server.upload("app.pot", 'msgid "The cat is black."\nmsgstr ""\n'))
    assert '"app.po"' in response.headers["Content-Disposition"]
    assert polib.pofile(response.content.decode())[0].msgstr == "Le chat est noir."


def test_the_columns_and_the_encoding_of_a_sheet_are_chosen(server):
    sheet = "name,text\nThe café,The cat is black.\n".encode("cp1252")
    upload = server.upload("a.csv", sheet, columns="text", encoding="cp1252")
    assert server.download(upload).content.decode().splitlines()[1] == "The café,Le chat est noir."


def test_the_language_of_a_file_is_that_of_its_text_and_not_of_its_code(server):
    code = "```\n" + "while the file is open and there is another line: read the line\n" * 9 + "```"
    upload = server.upload("a.md", f"{code}\n\nLe chat est noir.\n", source="auto", target="en")
    assert upload.json()["detectedLanguage"]["language"] == "fr"
    assert server.download(upload).text == f"{code}\n\nThe cat is black.\n"


def test_the_doubts_about_a_file_come_with_its_address(echo_server):
    (warning,) = echo_server.upload("a.txt", "It has 7 doors.\n").json()["warnings"]
    assert warning.startswith("line 1: number lost")


@pytest.mark.parametrize("name", ["../../été.txt", "C:\\a\\b.txt", 'a"; x=\r\nSet-Cookie: <b>.txt'])
def test_an_uploads_name_is_neither_a_path_nor_a_header(server, name):
    response = server.download(server.upload("a.txt", "Yes.", filename=name))
    assert response.status_code == 200
    assert "Set-Cookie" not in response.headers
    saved = response.headers["Content-Disposition"].partition("=")[2].strip('"')
    assert saved.endswith(".fr.txt")
    assert not set(saved) & set('/\\";<')


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.exe", b"MZ", ".docx"),
        ("a.txt", b"", "length >= 1"),
        ("mine.docx", b"PK\x03\x04 no archive", "mine.docx"),
        ("mine.xlf", b"<xliff", "mine.xlf"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_by_its_own_name(server, name, content, complaint):
    response = server.upload(name, content)
    assert response.status_code == 400
    assert complaint in response.json()["error"]
    assert tempfile.gettempdir() not in response.text


@settings(max_examples=40)
@given(st.text(max_size=99), st.sampled_from(EXTENSIONS), st.text('<>{}"a:=,\n\0é', min_size=1))
def test_no_upload_makes_the_server_fail(server, stem, extension, content):
    response = server.upload("a", content, filename=stem + extension, source="auto")
    assert response.status_code in (200, 400)


def test_downloads_have_secret_names_and_leave_nothing_behind(echo, tmp_path, monkeypatch):
    def stored():
        return [path.name for path in tmp_path.glob("*/*")]

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(limits, "DOWNLOADS", 2)
    with running(echo) as server:
        with monkeypatch.context() as short:
            short.setattr(limits, "DOWNLOAD_SECONDS", 0)
            expired = server.upload("a.txt", "Yes.")
        until(lambda: not stored())
        assert server.download(expired).status_code == 404

        statuses = [server.upload("a.txt", "Yes.").status_code for _ in range(3)]
        assert statuses == [200, 200, 429]
        assert [len(name) for name in stored()] == [32 + len(".txt")] * 2
        assert server.get("/download_file/..%2F" + stored()[0]).status_code == 404
    assert not list(tmp_path.iterdir())


def test_a_column_may_be_chosen_by_its_number(server):
    upload = server.upload("a.csv", "1,The cat\n2,The cat\n", columns="1")
    assert server.download(upload).text == "1,Le chat\n2,Le chat\n"


def test_a_file_in_the_target_language_is_refused_as_such(server):
    upload = server.upload("a.txt", "Le chat est noir, et il dort.", source="auto")
    assert upload.json() == {"error": "The file was taken to be in French already."}
