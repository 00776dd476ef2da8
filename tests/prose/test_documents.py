import gettext
import shutil
import subprocess
from xml.etree import ElementTree

import polib
import pytest

import kerasmt
from kerasmt import prose


class Doubling:
    """Doubles each `e`, so that what was translated can be told from what was not."""

    def __init__(self):
        self.seen = []

    def translate(self, texts, *, glossary, protect, details, **_):
        def function(sentences):
            self.seen += sentences
            return [sentence.replace("e", "ee") for sentence in sentences]

        return prose.translate(function, texts, glossary=glossary, protect=protect, details=details)


@pytest.fixture
def model():
    return Doubling()


@pytest.fixture
def translated(tmp_path, model):
    def run(name, text, output=None, **options):
        source, destination = (
            tmp_path / name,
            tmp_path / (output or f"out.fr{name[name.index('.') :]}"),
        )
        source.write_bytes(text if isinstance(text, bytes) else text.encode())
        kerasmt.translate_file(model, source, destination, **options)
        return destination.read_bytes().decode()

    return run


def test_plain_text_keeps_its_mark_and_its_line_ends(translated):
    text = "\ufeffThe end.\r\n\r\n  We see that the line is\r\n  broken here.\r\nYes"
    assert translated("a.txt", text) == text.replace("e", "ee")
    assert translated("a.txt", "Café ever.".encode("cp1252"), encoding="cp1252") == "Café eeveer."


MARKDOWN = """---
title: the same
---
# Th@ h@ad

> W@ s@@ `the code` and **th@ bold** in [th@ t@xt](http://e.org/e "the") or [the ref],
> which go@s on.  
> H@r@.

1. On@
   - Th@ it@m

```python
the = "end"
```

    the indented code

| Th@ c@ll | `e` |
|---|---|
| on@ \\| two | 3 |

<p align="center">Th@ block</p>

[the ref]: http://e.org
"""  # noqa: W291


def test_markdown_changes_only_its_text(translated, model):
    assert (
        translated("a.md", MARKDOWN.replace("@", "e")).split()
        == MARKDOWN.replace("@", "ee").split()
    )
    assert any("see" in sentence and "goes on" in sentence for sentence in model.seen)
    lines = translated("b.md", MARKDOWN.replace("@", "e")).splitlines()
    assert [line[:2] for line in lines] == [line[:2] for line in MARKDOWN.splitlines()]


SUBTITLES = """7
00:00:01,000 --> 00:00:02,000
<i>W@ told th@m that</i>

8
00:00:02,100 --> 00:00:03,000
<i>th@ hous@ was sold.</i>

9
00:00:09,000 --> 00:00:10,000
- Y@s
- N@v@r!

"""


def test_a_sentence_over_two_cues_is_translated_whole(translated, model):
    assert translated("a.srt", SUBTITLES.replace("@", "e")) == SUBTITLES.replace("@", "ee")
    assert model.seen == ["We told them that the house was sold.", "Yes.", "Never!"]


TEMPLATE = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: main.c:3
#, c-format
msgid "\tWe see %s here\n"
msgstr ""

#, c-format
msgid "one tree"
msgid_plural "%d trees"
msgstr[0] ""
msgstr[1] ""

msgctxt "menu"
msgid "Open"
msgstr "Ouvert"
"""


def test_a_template_gets_fuzzy_entries_and_keeps_the_others(translated):
    first, second, third = polib.pofile(translated("a.pot", TEMPLATE, "fr.po"))
    assert (first.msgstr, first.occurrences) == ("\tWee seeee %s heeree\n", [("main.c", "3")])
    assert second.msgstr_plural == {0: "onee treeee", 1: "%d treeees"}
    assert [entry.fuzzy for entry in (first, second, third)] == [True, True, False]
    assert third.msgstr == "Ouvert"


def test_a_template_without_plurals_loses_its_blank_rule_for_them(translated):
    singular = TEMPLATE[: TEMPLATE.index('#, c-format\nmsgid "one tree"')]
    assert "Plural-Forms" not in translated("a.pot", singular, "fr.po")


def test_translations_at_the_destination_stay(translated, tmp_path):
    (tmp_path / "fr.po").write_text('msgid "\\tWe see %s here\\n"\nmsgstr "\\tMine %s\\n"\n')
    entries = polib.pofile(translated("a.pot", TEMPLATE, "fr.po"))
    assert [entry.msgstr for entry in entries] == ["\tMine %s\n", "", "Ouvert"]


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext's msgfmt")
def test_gettext_accepts_what_is_written(translated, tmp_path):
    translated("a.pot", TEMPLATE, "fr.po")
    subprocess.run(["msgfmt", "--check-format", "--use-fuzzy", "fr.po"], cwd=tmp_path, check=True)
    with (tmp_path / "messages.mo").open("rb") as file:
        assert gettext.GNUTranslations(file).ngettext("one tree", "%d trees", 0) == "onee treeee"


def test_xliff_1_gets_targets_for_review_with_its_inline_elements(translated):
    text = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
    <file source-language="en"><body><!-- the note -->
    <trans-unit id="1"><source>See <g id="b">the <x id="n"/> end</g> &amp; me</source></trans-unit>
    <trans-unit id="2"><source>The end</source><target>La fin</target></trans-unit>
    <trans-unit id="3" translate="no"><source>The name</source></trans-unit>
    </body></file></xliff>"""
    written = translated("a.xlf", text)
    assert '-review-translation">Seeee <g id="b">thee <x id="n"/> eend</g> &amp; mee' in written
    assert written.count("<target") == 2
    assert all(part in written for part in ("<target>La fin<", "the note", 'target-language="fr"'))


SEGMENTED = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="en" target-language="fr"><body><trans-unit id="1">
<source><g id="b">The end. See <x id="n"/> me.</g></source>
<seg-source><g id="b"><mrk mtype="seg" mid="7">The end.</mrk> \
<mrk mtype="seg" mid="8">See <x id="n"/> me.</mrk></g></seg-source>
{}</trans-unit></body></file></xliff>"""
MARKED = (
    '<g id="b"><mrk mtype="seg" mid="7">{}</mrk> <mrk mtype="seg" mid="8">{}</mrk></g></target>'
)


@pytest.mark.parametrize(
    ("target", "first"),
    [
        ("", "Thee eend."),
        ("<target/>", "Thee eend."),
        ("<target>" + MARKED.format("", ""), "Thee eend."),
        ('<target state="new">' + MARKED.format("The end.", ""), "Thee eend."),
        ("<target>" + MARKED.format("La fin.", ""), "La fin."),
    ],
)
def test_xliff_1_keeps_the_sentences_that_a_tool_has_marked(translated, target, first):
    written = translated("a.xlf", SEGMENTED.format(target))
    expected = MARKED.format(first, 'Seeee <x id="n"/> mee.')
    assert f'<target state="needs-review-translation">{expected}' in written
    assert written.count("<target") == 1


def test_a_marked_sentence_that_the_target_lacks_is_added(translated):
    target = '<target><mrk mtype="seg" mid="7">La fin.</mrk></target>'
    written = translated("a.xlf", SEGMENTED.format(target))
    assert 'La fin.</mrk><mrk mtype="seg" mid="8">Seeee <x id="n"/> mee.</mrk></target>' in written


@pytest.mark.parametrize(
    ("target", "pairs"),
    [
        (MARKED.format("Fin.", "Vois."), [("The end.", "Fin."), ("See {n} me.", "Vois.")]),
        (MARKED.format("", "Vois."), [("See {n} me.", "Vois.")]),
        ("Fin. Vois.</target>", [("The end. See {n} me.", "Fin. Vois.")]),
    ],
)
def test_marked_sentences_are_read_back_as_pairs(tmp_path, target, pairs):
    (tmp_path / "a.xlf").write_text(SEGMENTED.format(f"<target>{target}"))
    assert list(kerasmt.read_parallel(tmp_path / "a.xlf")) == pairs


def test_xliff_2_gets_a_target_for_each_segment(translated):
    text = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">
    <file id="f"><unit id="1"><segment><source>See <pc id="1">me</pc></source></segment>
    <segment><source>Get <ph id="2"/></source><target/></segment></unit></file></xliff>"""
    root = ElementTree.fromstring(translated("a.xliff", text))
    assert ["|".join(t.itertext()) for t in root.iterfind(".//{*}target")] == [
        "Seeee |mee",
        "Geet ",
    ]
    assert all("review" in one.get("subState") for one in root.iterfind(".//{*}segment"))
    assert root.get("trgLang") == "fr"


@pytest.mark.parametrize(
    ("name", "text", "output", "message"),
    [
        ("a.txt", "Hi.", "a.txt", "would be lost"),
        ("a.srt", "1\n00:01 --> 2\nHi.\n", "b.srt", "line 1: .* is not a cue"),
        ("a.pot", 'msgid "a"\nnonsense\n', "b.po", "gettext catalogue.*line 2"),
        ("a.xlf", "<xliff><file>", "b.xlf", "not well-formed"),
        ("a.json", "{}", "b.json", "not translated"),
        ("a.md", "Hi.", "b.po", "format of"),
    ],
)
def test_a_refusal_writes_nothing(translated, tmp_path, name, text, output, message):
    with pytest.raises(ValueError, match=message):
        translated(name, text, output)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: text}


XLIFF = """<xliff version="1.2"><file source-language="{}" target-language="{}"><body>
<trans-unit id="1"><source>Yes</source></trans-unit></body></file></xliff>"""


@pytest.mark.parametrize(
    ("name", "text", "output", "message"),
    [
        ("a.xlf", XLIFF.format("en-US", "de"), "b.xlf", "into 'de'"),
        ("a.xlf", XLIFF.format("fr", "fr"), "b.xlf", "from 'fr'"),
        ("a.pot", TEMPLATE, "de.po", "into 'de'"),
        ("a.po", 'msgid ""\nmsgstr "Language: de_DE\\n"\n', "b.po", "into 'de_DE'"),
    ],
)
def test_a_file_that_names_other_languages_is_refused(
    translated, model, tmp_path, name, text, output, message
):
    model.languages = ("en", "fr")
    with pytest.raises(ValueError, match=message):
        translated(name, text, output)
    assert not (tmp_path / output).exists()
    assert "Yees" in translated("c.xlf", XLIFF.format("en-GB", "fr-CA"), "d.xlf")


@pytest.mark.parametrize(("language", "forms"), [("fr", 2), ("ru", 3), ("ja", 1)])
def test_the_models_language_gives_a_template_its_plural_forms(translated, model, language, forms):
    model.languages = ("en", language)
    catalogue = polib.pofile(translated("a.pot", TEMPLATE, "out.po"))
    assert (catalogue.metadata["Language"], len(catalogue[1].msgstr_plural)) == (language, forms)


def test_a_file_past_the_limit_is_refused(translated):
    with pytest.raises(ValueError, match="limit of 50 MB"):
        translated("a.txt", b"a " * 25_000_001)


def test_many_reference_links_stay(translated):
    text = "".join(f"See [the {at}] here.\n\n[the {at}]: http://e.org\n\n" for at in range(3000))
    assert translated("a.md", text) == text.replace("See", "Seeee").replace("here", "heeree")


def test_a_long_file_shows_progress_and_warnings_have_their_lines(model, tmp_path, capsys):
    (tmp_path / "a.txt").write_text(("A long way to go. " * 500 + "\n") * 14 + "And on " * 99)
    warnings = kerasmt.translate_file(model, tmp_path / "a.txt", tmp_path / "b.txt")
    assert warnings[0].startswith("line 15: cut:")
    assert capsys.readouterr().err.count("passages") == 2


def test_escapes_that_polib_lacks_keep_their_meaning(translated):
    text = 'msgid "\\aEnd"\nmsgstr "\\033[1mFin \\303\\251 \\\\a"\n'
    (entry,) = polib.pofile(translated("a.po", text))
    assert (entry.msgid, entry.msgstr) == ("\aEnd", "\x1b[1mFin é \\a")


def test_a_translation_stays_when_its_message_gains_a_plural(translated, tmp_path):
    (tmp_path / "fr.po").write_text('msgid "one tree"\nmsgstr "un arbre"\n')
    entry = polib.pofile(translated("a.pot", TEMPLATE, "fr.po")).find("one tree")
    assert (entry.msgstr_plural[0], entry.fuzzy) == ("un arbre", True)


def test_the_usual_extensions_of_markdown_stay(translated):
    text = "::: note\nSom@ $e = 1$ :rocket:\n:::\n\n$$\ne\n\ne\n$$\n\n"
    text += "[^one]: Th@ first\n[^e]: Th@ n@xt\n"
    assert translated("a.md", text.replace("@", "e")) == text.replace("@", "ee")
