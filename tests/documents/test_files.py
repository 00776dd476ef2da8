"""What holds for every format: nothing is lost, refusals are clear, and the command reports."""

import gc
import io
import time
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kerasmt
from benchmarks.documents import parsers, writers
from benchmarks.documents.stand_ins import SWAPPING, StandIn
from kerasmt import Translation
from kerasmt.cli.application import run

IN_PYTHON = [one for one in writers.EXTENSIONS if one not in (".txt", ".xml", ".properties")]
PIECES = [
    "The dog",
    " is here",
    ". ",
    ", ",
    "'",
    '"',
    " & ",
    " < ",
    "é",
    "%s",
    " {a} ",
    "\\",
    ":",
    "\ue040\U000f0000",
]


def columns_for(suffix):
    return ["text"] if suffix in writers.SHEETS else None


@pytest.mark.parametrize("suffix", IN_PYTHON)
@settings(max_examples=8)
@given(
    st.lists(
        st.lists(st.sampled_from(PIECES), max_size=8).map(lambda one: f"A {''.join(one)} z."),
        min_size=1,
        max_size=4,
    )
)
def test_any_text_comes_back_to_the_formats_own_parser(tmp_path_factory, suffix, texts):
    source = writers.write(tmp_path_factory.mktemp("any") / f"a{suffix}", texts)
    output = source.with_stem("b")
    assert not kerasmt.translate_file(SWAPPING, source, output, columns=columns_for(suffix))
    after, before = parsers.parsed(output), parsers.parsed(source)
    assert after != before
    assert parsers.loosely(after) == parsers.loosely(before)


def test_plain_text_keeps_its_mark_and_its_line_ends(doubles, translated):
    doubles("a.TXT", "\ufeffTh@ @nd.\r\n\r\n  W@ s@@ that th@ lin@ is\r\n  brok@n h@r@.\r\nY@s")
    assert translated("a.txt", "Café ever.".encode("cp1252"), encoding="cp1252") == "Café eeveer."


@pytest.mark.parametrize("suffix", [".md", ".srt", ".docx", ".csv"])
def test_an_output_that_exists_is_replaced_only_on_request(model, tmp_path, suffix):
    source, output = writers.write(tmp_path / f"a{suffix}", ["Yes."]), tmp_path / f"b{suffix}"
    output.write_text("Reviewed")
    with pytest.raises(FileExistsError, match="overwrite"):
        kerasmt.translate_file(model, source, output, columns=columns_for(suffix))
    assert output.read_text() == "Reviewed"
    kerasmt.translate_file(model, source, output, columns=columns_for(suffix), overwrite=True)
    assert "Yees" in str(parsers.parsed(output))


def test_a_catalogue_is_merged_even_with_overwrite(translated, tmp_path):
    (tmp_path / "out.json").write_text('{"a": "Oui"}')
    with pytest.warns(UserWarning, match="is merged"):
        assert translated("a.json", '{"a": "Yes"}', overwrite=True) == '{"a": "Oui"}'


def test_the_glossary_is_never_overwritten(translated, tmp_path):
    (glossary := tmp_path / "terms.csv").write_text("en,fr\ndog,chien\n")
    with pytest.raises(ValueError, match="is the glossary"):
        translated("a.csv", "a,b\n", "terms.csv", glossary=glossary, columns=[0], overwrite=True)


def test_a_catalogue_serves_as_a_glossary(translated, tmp_path):
    (glossary := tmp_path / "terms.po").write_text('msgid "dog"\nmsgstr "chien"\n')
    assert translated("a.txt", "A dog.", glossary=glossary) == "A chien."


def test_an_output_that_is_edited_meanwhile_stays(translated, model, tmp_path):
    model.change = lambda sentence: str((tmp_path / "out.txt").write_text("Mine"))
    with pytest.raises(FileExistsError, match="meanwhile"):
        translated("a.txt", "Yes.")
    assert (tmp_path / "out.txt").read_text() == "Mine"


ENTITY = '<!DOCTYPE a [<!ENTITY e SYSTEM "the.txt">]>'
XLIFF = """<xliff version="1.2"><file source-language="{}" target-language="{}"><body>
<trans-unit id="1"><source>Yes</source></trans-unit></body></file></xliff>"""


@pytest.mark.parametrize(
    ("name", "text", "output", "message"),
    [
        *(
            (f"a.{end}", "Hi.", f"b.{end}", r"Word \(.docx\)")
            for end in ("tex", "rst", "ftl", "mdx", "ini", "eml")
        ),
        ("a.xml", "<svg/>", "b.xml", "not translated"),
        ("a.txt", "Hi.", "a.txt", "would be lost"),
        ("a.md", "Hi.", "b.po", "format of"),
        ("a.txt", "Hi.", "b.docx", "format of"),
        ("a.srt", "1\n00:01 --> 2\nHi.\n", "b.srt", "line 1: .* is not a cue"),
        ("a.vtt", "WEBVTT\n\n1 --> 2\nHi.\n", "b.vtt", "line 3: .* is not a cue"),
        ("a.xlf", "<xliff><file>", "b.xlf", "not well-formed"),
        ("a.json", '{"a": "Hi",\n', "b.json", "line 2: not JSON"),
        ("a.json", '{"a":' * 5000, "b.json", "nested too deeply"),
        ("a.yml", "a: [Hi\n", "b.yml", "not YAML"),
        ("a.yml", "a: &a [*a]\n", "b.yml", "aliases"),
        ("a.properties", "a=\\u12", "b.properties", "not a properties file"),
        ("a.html", "<p>Hi\n<a href='", "b.html", "line 2: a tag.* never closed"),
        ("a.html", "<div>" * 200, "b.html", "limit of 100"),
        ("a.md", "> " * 200 + "Hi", "b.md", "limit of 100"),
        *((f"a.{end}", "Hi.", f"b.{end}", "damaged") for end in ("docx", "pptx", "odt", "epub")),
        ("a.xml", f"{ENTITY}<resources>&e;</resources>", "b.xml", "entity 'e'"),
        ("a.xlf", ENTITY + XLIFF.format("en", "fr"), "b.xlf", "entity 'e'"),
        ("a.xhtml", f"{ENTITY}<p>&e;</p>", "b.xhtml", "entity"),
        ("a.xlf", XLIFF.format("en-US", "de"), "b.xlf", "into 'de'"),
        ("a.xlf", XLIFF.format("fr", "fr"), "b.xlf", "from 'fr'"),
        ("a.pot", 'msgid "a"\nmsgstr ""', "de.po", "into 'de'"),
        ("a.po", 'msgid ""\nmsgstr "Language: de_DE\\n"\n', "b.po", "into 'de_DE'"),
        ("a.html", '<html lang="de">Ja', "b.html", "from 'de'"),
        ("a.yml", "de:\n  a: Ja\n", "b.yml", "from 'de'"),
        ("de.json", '{"a": "Ja"}', "b.json", "from 'de'"),
        ("a.srt", "", "film.de.srt", "into 'de'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_writes_nothing(translated, french, tmp_path, name, text, output, message):
    with pytest.raises(ValueError, match=message):
        translated(name, text, output)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: text}


@pytest.mark.parametrize("options", [{"columns": [0]}, {"format": "html"}, {"prefix": "Le"}])
def test_no_option_is_ignored(translated, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        translated("a.txt", "Yes.", **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b" " * 80_000_000, "unpacks to more than the limit"), (f"{ENTITY}<a/>".encode(), "entity")],
    ids=["bomb", "entity"],
)
def test_a_hostile_package_is_refused(model, tmp_path, content, message):
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", content)
    with pytest.raises(kerasmt.CorpusError, match=message):
        kerasmt.translate_file(model, tmp_path / "a.docx", tmp_path / "b.docx")
    assert not (tmp_path / "b.docx").exists()


def test_a_file_past_the_limit_is_refused(translated):
    with pytest.raises(ValueError, match="limit of 50 MB"):
        translated("a.txt", b"a " * 25_000_001)


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("a.md", "See [the {0}] here.\n\n[the {0}]: http://e.org\n\n"),
        ("a.md", "# Part {0}\n\n[Go](#part-{0})\n\n"),
        ("a.md", "a *b{0}* c\n"),
        ("a.html", "a <b>b{0}</b> <i>,</i> "),
        ("a.properties", "k{0}=Yes {0}\n"),
        ("a.yml", "k{0}: &a{0} Yes {0}\n"),
    ],
)
def test_the_time_is_linear(translated, name, unit):
    def seconds(count):
        text, start = "".join(map(unit.format, range(count))), time.process_time()
        translated(name, text, f"{count}-{name}", SWAPPING, progress=False)
        return time.process_time() - start

    gc.disable()  # its time depends on what earlier tests left
    try:
        seconds(1)
        assert seconds(4000) < 30 * seconds(400) + 0.2
    finally:
        gc.enable()


def test_a_passage_whose_codes_a_translator_loses_is_left(translated):
    class Careless:
        def translate(self, texts, **_):
            return [Translation("Oui") for _ in texts]

    assert (
        translated("a.html", "<p>A <b>b</b>\n<p>Yes", translator=Careless())
        == "<p>A <b>b</b>\n<p>Oui"
    )
    assert translated.warnings == ["line 1: left: its tags and placeholders could not be put back."]


def test_a_warning_has_its_place_and_names_the_placeholder(translated, model):
    model.change = lambda sentence: "Le fichier est ici."
    translated("a.json", '{"a": {"b": "The file {name} is here."}}')
    assert translated.warnings[0].startswith("key a.b: placeholder lost: '{name}'")


def test_a_long_file_shows_progress(tmp_path, capsys):
    source = writers.write(
        tmp_path / "a.txt", [f"Line {n} has a long way to go." for n in range(1000)]
    )
    kerasmt.translate_file(StandIn(str), source, tmp_path / "b.txt")
    assert capsys.readouterr().err.splitlines()[1:] == ["Translated 1,000 of 1,000 passages."]


@pytest.fixture
def site(tmp_path):
    files = {"a.md": "Yes", "deep/en.json": '{"a": "Yes"}', "deep/de.json": '{"a": "Ja"}'}
    for name, text in (
        files | {"logo.png": "", ".git/a.txt": "No", "a.pot": 'msgid "a"\nmsgstr ""'}
    ).items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "in"


def test_a_folder_is_mirrored(french, site):
    warnings = kerasmt.translate_file(french, site, site / "out")
    names = {path.relative_to(site / "out").as_posix() for path in site.glob("out/**/*.*")}
    assert names == {"a.md", "a.po", "deep/fr.json"}
    assert ["logo.png" in warnings[0], "deep/de.json" in warnings[1]] == [True, True]
    (site / "0.md").write_text("New")
    with pytest.raises(FileExistsError):
        kerasmt.translate_file(french, site, site / "out")
    assert not (site / "out/0.md").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [("0.json", b"{"), ("0.xlsx", b""), ("0.txt", b"\x1f\x8b\x08"), ("0.xml", b"PK\x03\x04")],
)
def test_a_damaged_file_does_not_stop_the_rest_of_a_folder(french, site, name, content):
    (site / name).write_bytes(content)
    with pytest.raises(ValueError, match=rf"1 of 4 files were refused.*{name}"):
        kerasmt.translate_file(french, site, site.with_name("out"), columns=columns_for(name[1:]))
    assert site.with_name("out").joinpath("a.md").read_text() == "Yees"


def test_links_out_of_a_folder_are_listed_and_not_followed(french, site):
    (other := site.with_name("other")).mkdir()
    (other / "b.md").write_text("Secret")
    for name, target in {"b.md": other / "b.md", "c.md": "nowhere", "more": other}.items():
        (site / name).symlink_to(target)
    warnings = kerasmt.translate_file(french, site, site.with_name("out"))
    assert warnings[0].endswith("links to elsewhere: 'b.md', 'c.md', 'more'.")
    assert "Secret" not in french.seen


def test_a_name_is_translated_whatever_the_case_of_its_extension(french, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.POT").write_text('msgid "Yes"\nmsgstr ""')
    (folder / "app_en.ARB").write_text('{"a": "Yes"}')
    (folder / "ui_de.PROPERTIES").write_text("a=Ja")
    kerasmt.translate_file(french, folder, tmp_path / "out")
    assert {path.name for path in tmp_path.glob("out/*")} == {"a.po", "app_fr.ARB"}


def test_the_command_counts_what_it_did(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    entries = [("", "The cat", ""), ("", "Yes", "Oui"), ("#, odd-format\n", "No", "")]
    (tmp_path / "a.po").write_text(
        "".join(f'{f}msgid "{s}"\nmsgstr "{t}"\n' for f, s, t in entries)
    )
    assert run(["translate", "--file", "a.po", "--output", "fr.po"]) == 0
    assert capsys.readouterr().err.splitlines() == [
        "Warning: a.po, line 5: left: odd-format is not known.",
        "Wrote fr.po. Passages: 1 translated, 2 left (1 had a translation, or needed none), "
        "0 doubted.",
    ]


def test_the_command_takes_columns_overwrite_and_a_format(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("a,b,c,d\nThe cat,The cat,The cat,The cat\n")
    command = ["translate", "--file", "a.csv", "--columns", "a", "b", "d", "--output", "b.csv"]
    assert [run(command), run(command), run([*command, "--overwrite"])] == [0, 1, 0]
    assert (tmp_path / "b.csv").read_text().endswith("Le chat,Le chat,The cat,Le chat\n")
    (tmp_path / "terms.csv").write_text("fr,en\nmatou,cat\n")
    glossary = ["--glossary", "terms.csv", "--columns", "en", "fr"]
    assert run(["translate", "--format", "html", *glossary, "<p>The cat</p>"]) == 0
    assert capsys.readouterr().out == "<p>Le matou</p>\n"
    assert run(["translate", "--overwrite", "Hi"]) == 1


@pytest.mark.parametrize(
    ("format", "page"),
    [
        ("markdown", "{}\n\n```\nThe cat\n```\n"),
        ("html", "<p>{}</p>\n<script>\nThe cat\n</script>\n"),
    ],
)
def test_a_page_on_standard_input_is_read_whole(monkeypatch, capsys, format, page):
    piped = page.format("The cat").replace("\n", "\r\n").encode("utf-16")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
    assert run(["translate", "--format", format, "--encoding", "utf-16"]) == 0
    assert capsys.readouterr().out == page.format("Le chat")


def test_a_text_in_the_target_language_is_doubted(tmp_path):
    translator = kerasmt.runtime.load("general_en_fr")
    french = "Le chat est noir et il dort sur le canapé depuis ce matin."
    others = ["The cat is black and it sleeps on the sofa.", "lorem ipsum dolor sit amet", "Paris"]
    found = translator.translate([french, *others], details=True)
    assert [[one.partition(":")[0] for one in each.warnings] for each in found] == [
        ["wrong language"],
        [],
        [],
        [],
    ]
    (tmp_path / "a.html").write_text(f"<p>{french}</p>", encoding="utf-8")
    (warning,) = kerasmt.translate_file(translator, tmp_path / "a.html", tmp_path / "b.html")
    assert "seems to be in fr" in warning
    translator.languages = ("fr-CA", "fr-FR")
    assert not translator.translate(french, details=True).warnings


def test_a_files_name_as_the_text_gets_a_warning(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.docx").touch()
    assert run(["translate", "report.docx", "other.docx", "The cat is black. " * 20]) == 0
    (warning,) = capsys.readouterr().err.splitlines()
    assert "report.docx is taken as text" in warning


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("first", ["The end.", "The end"])
@pytest.mark.parametrize("line", [3, 4, 5])
def test_a_warning_in_plain_text_names_the_line_of_its_words(translated, french, first, line, end):
    translated("a.txt", f"{first}{end * (line - 1)}  1,250{end}")
    assert [one.partition(":")[0] for one in translated.warnings] == [f"line {line}"]


@pytest.mark.parametrize("suffix", [".po", ".xlf", ".xml"])
def test_a_catalogue_keeps_its_line_ends_and_a_merge_those_of_the_output(french, tmp_path, suffix):
    source, output = writers.write(tmp_path / f"a{suffix}", ["Yes"]), tmp_path / f"b{suffix}"
    plain = source.read_bytes() + b"\n"
    for content in (plain.replace(b"\n", b"\r\n"), plain):
        source.write_bytes(content)
        kerasmt.translate_file(french, source, output)
        assert {line[-2:] for line in output.read_bytes().splitlines(True)} == {b"\r\n"}
