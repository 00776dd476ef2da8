import polib
import pyarrow as pa
import pytest
from pyarrow import parquet

from kerasmt import CorpusError, read_parallel, read_text
from kerasmt.documents.pairs import read_with_report

CATALOGUE = """msgid ""
msgstr "Language: fr\\nContent-Type: text/plain; charset=UTF-8\\n"

msgctxt "drink"
msgid "Tea "
"for %s"
msgstr "Thé pour %s"

msgid "a file"
msgid_plural "%d files"
msgstr[0] "un fichier"
msgstr[1] "%d fichiers"

#, fuzzy
msgid "Close"
msgstr "Proche"

msgid "Open"
msgstr ""

#~ msgid "Old"
#~ msgstr "Vieux"
"""
ENTRIES = [("Tea for %s", "Thé pour %s"), ("a file", "un fichier"), ("%d files", "%d fichiers")]


def read(*paths, columns=None):
    corpus, report = read_with_report(*paths, columns=columns, encoding="utf-8")
    return list(corpus), +report.skipped


@pytest.mark.parametrize(
    "content",
    [
        CATALOGUE.encode(),
        CATALOGUE.replace("\n", "\r\n").encode("utf-8-sig"),
        CATALOGUE.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    ],
    ids=["clean", "windows", "latin"],
)
def test_a_catalogue_gives_its_finished_entries_and_counts_the_rest(write, content):
    skipped = {"fuzzy entry": 1, "untranslated entry": 1, "obsolete entry": 1}
    assert read(write("fr.po", content)) == (ENTRIES, skipped)


def test_a_folder_of_catalogues_keeps_to_one_language(tmp_path):
    for language in ("fr", "de"):
        folder = tmp_path / language / "LC_MESSAGES"
        folder.mkdir(parents=True)
        polib.pofile(CATALOGUE.replace("Thé", language)).save_as_mofile(folder / "tool.mo")
    assert ("Tea for %s", "fr pour %s") in read_parallel(tmp_path / "fr")
    backwards = read_parallel(tmp_path, columns=("de", "en"))
    assert len(backwards) == 3
    assert ("de pour %s", "Tea for %s") in backwards
    for columns, message in [
        (None, "'fr' where earlier pairs have 'de'"),
        (("de", "fr"), "where earlier"),
        (("en", "it"), "no column"),
    ]:
        with pytest.raises(CorpusError, match=message):
            read_parallel(tmp_path, columns=columns)


XLIFF = {
    "1.2": """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
    <file source-language="en-US" target-language="fr"><body><group>
    <trans-unit id="1"><source>Hi <g id="1">dear</g> <ph id="2">%s</ph></source>
    <target>Salut <x id="2" equiv-text="%s"/></target>
    <alt-trans><source>Hi</source><target>Coucou</target></alt-trans></trans-unit></group>
    <trans-unit id="2"><source>Bye</source></trans-unit></body></file></xliff>""",
    "2.0": """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="fr">
    <file id="f"><unit id="1"><originalData><data id="d">%s</data></originalData>
    <segment><source>Hi <pc id="1">dear</pc> <ph id="2" dataRef="d"/></source>
    <target>Salut <ph id="2" dataRef="d"/></target></segment>
    <ignorable><source> </source></ignorable><segment><source>Bye</source></segment>
    </unit></file></xliff>""",
}


@pytest.mark.parametrize("version", XLIFF)
@pytest.mark.parametrize("name", ["a.xlf", "a.xml"])
def test_xliff_keeps_its_placeholders(write, version, name):
    path = write(name, XLIFF[version])
    assert read(path) == ([("Hi dear %s", "Salut %s")], {"untranslated unit": 1})
    assert read_parallel(path, columns=("fr", "en")) == read_parallel(path).reversed()
    with pytest.raises(CorpusError, match="entity 'e'"):
        read(
            write(
                name, '<!DOCTYPE xliff [<!ENTITY e "ha">]>' + XLIFF[version].replace("dear", "&e;")
            )
        )


def subtitles(*cues):
    return "\r\n".join(
        f"{number}\r\n00:00:{start:02},000 --> 00:00:{end:02},100\r\n{text}\r\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


@pytest.mark.parametrize("suffix", ["srt", "txt"])
def test_subtitles_are_joined_by_their_times(write, suffix):
    source = subtitles(
        (1, 3, "<i>We\r\nleft</i>"), (3, 5, "early."), (9, 10, "[door]"), (20, 24, "Why not?")
    )
    target = subtitles((1, 5, "On est partis tôt."), (20, 22, "Pourquoi"), (22, 24, "pas ?"))
    paths = write(f"en.{suffix}", source), write(f"fr.{suffix}", target)
    pairs = [("We left early.", "On est partis tôt."), ("Why not?", "Pourquoi pas ?")]
    assert read(*paths) == (pairs, {"cue with no partner": 1})
    assert read_text(paths[0])[0] == "We left"
    with pytest.raises(CorpusError, match="same cut"):
        read(paths[0], write("other.srt", subtitles((40, 41, "Non."))))
    with pytest.raises(CorpusError, match="Only one"):
        read(paths[0], write("plain.fr", "Non.\n"))


def side(tag, language, *texts):
    segments = "".join(f'<seg id="{at}">{text}</seg>' for at, text in enumerate(texts, 1))
    return f'<{tag} lang="{language}"><p>{segments}</p></{tag}>'


def dataset(*sides):
    return f'<?xml version="1.0"?>\n<dataset id="t"><doc id="d">{"".join(sides)}</doc></dataset>'


def test_a_wmt_dataset_gives_every_reference_and_no_hypothesis(write):
    source, other = side("src", "en", "You", "R&amp;D"), side("hyp", "fr", "x", "y")
    references = side("ref", "fr", "Tu", "RD") + side("ref", "fr", "Vous", "R-D")
    expected = {"You": ["Tu", "Vous"], "R&D": ["RD", "R-D"]}
    assert (
        read_parallel(write("a.xml", dataset(source, references, other))).references() == expected
    )
    paths = write("s.xml", dataset(source)), write("r.xml", dataset(source, references))
    assert read_parallel(*paths).references() == expected
    with pytest.raises(CorpusError, match="other file"):
        read(paths[0])


def test_a_wmt_dataset_may_have_collections_in_both_directions(write):
    parts = (
        side("src", "en", "Cat") + side("ref", "de", "Katze"),
        side("src", "de", "Hund") + side("ref", "en", "Dog"),
    )
    body = "".join(
        f'<collection id="{n}"><doc id="1">{part}</doc></collection>'
        for n, part in enumerate(parts)
    )
    assert read(write("a.xml", f"<dataset>{body}</dataset>"))[0] == [
        ("Cat", "Katze"),
        ("Dog", "Hund"),
    ]


def test_mteval_files_are_joined_by_ids_without_their_descriptions(write):
    def mteval(kind, *talks):
        body = "".join(
            f'<doc docid="{n}"><title>T</title>\n<seg id="1"> {t} </seg></doc>' for n, t in talks
        )
        return f'<?xml version="1.0"?>\n<mteval>\n<{kind} srclang="en">{body}</{kind}></mteval>'

    source = write("a.en.xml", mteval("srcset", (1, "yes"), (2, "no")))
    target = write("a.fr.xml", mteval("refset", (2, "non"), (1, "oui")))
    assert read(source, target)[0] == [("yes", "oui"), ("no", "non")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xml", "<root>\n<string>Hi</string>\n</root>"),
        ("a.en", '<?xml version="1.0"?>\n<document>\n<s>Hi</s></document>'),
        ("a.txt", "<!DOCTYPE html>\n<p>Hi</p>"),
    ],
)
def test_unknown_markup_is_never_read_as_lines(write, name, text):
    with pytest.raises(CorpusError, match="markup"):
        read(write(name, text), write(f"other-{name}", text))


def test_sentences_that_begin_with_a_tag_are_still_lines(write):
    assert read(write("a.en", "<b>Hi</b>\n"), write("a.fr", "<2fr> Salut\n"))[0] == [
        ("<b>Hi</b>", "<2fr> Salut")
    ]


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_flat_or_nested(tmp_path, nested):
    rows = [{"en": "yes", "fr": "oui"}, {"en": "no", "fr": None}]
    path = tmp_path / "a.parquet"
    records = [{"id": 7} | ({"translation": row} if nested else row) for row in rows]
    parquet.write_table(pa.Table.from_pylist(records), path)
    assert read(path)[0] == [("yes", "oui"), ("no", "")]
    assert read(path, columns=("FR", "en"))[0][0] == ("oui", "yes")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(CorpusError, match="cannot be read as Parquet"):
        read(path)


def test_a_spreadsheets_errors_are_blanks_and_its_escapes_are_characters(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    for row in [("en", "fr"), ("One_x000A_two.", "Un."), ("Three.", "#N/A")]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")[0] == [("One\ntwo.", "Un."), ("Three.", "")]


@pytest.mark.parametrize("title", ["My phrases\t", "My phrases"])
def test_a_title_above_a_table_with_no_header_is_reported(write, title):
    path = write("a.tsv", f"{title}\nYes.\tOui.\nNo.\tNon.\n")
    assert read(path) == ([("Yes.", "Oui."), ("No.", "Non.")], {"title row": 1})


def test_a_stray_nul_is_blamed_on_its_own_line(write):
    with pytest.raises(CorpusError, match="line 101: a NUL"):
        read_text(write("a.txt", "Yes.\n" * 100 + "No.\0\nYes.\n"))
