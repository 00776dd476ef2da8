import gettext
import subprocess

import polib
import pytest

import kerasmt
from benchmarks.documents.programs import passes_msgfmt
from tests.documents.outside import needs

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
    assert second.msgstr_plural == {0: "%d treeee", 1: "%d treeees"}
    assert [entry.fuzzy for entry in (first, second, third)] == [True, True, False]
    assert third.msgstr == "Ouvert"


def test_a_template_without_plurals_loses_its_blank_rule_for_them(translated):
    singular = TEMPLATE[: TEMPLATE.index('#, c-format\nmsgid "one tree"')]
    assert "Plural-Forms" not in translated("a.pot", singular, "fr.po")


def test_translations_at_the_destination_stay(translated, tmp_path):
    (tmp_path / "fr.po").write_text('msgid "\\tWe see %s here\\n"\nmsgstr "\\tMine %s\\n"\n')
    entries = polib.pofile(translated("a.pot", TEMPLATE, "fr.po"))
    assert [entry.msgstr for entry in entries] == ["\tMine %s\n", "", "Ouvert"]


@needs("msgfmt")
def test_gettext_accepts_what_is_written(translated, tmp_path):
    translated("a.pot", TEMPLATE, "fr.po")
    subprocess.run(["msgfmt", "--check-format", "--use-fuzzy", "fr.po"], cwd=tmp_path, check=True)
    with (tmp_path / "messages.mo").open("rb") as file:
        assert gettext.GNUTranslations(file).ngettext("one tree", "%d trees", 0) == "%d treeee"


@pytest.mark.parametrize(("language", "forms"), [("fr", 2), ("ru", 3), ("ja", 1)])
def test_the_models_language_gives_a_template_its_plural_forms(translated, model, language, forms):
    model.languages = ("en", language)
    catalogue = polib.pofile(translated("a.pot", TEMPLATE, "out.po"))
    assert (catalogue.metadata["Language"], len(catalogue[1].msgstr_plural)) == (language, forms)


def test_escapes_that_polib_lacks_keep_their_meaning(translated):
    text = 'msgid "\\aEnd"\nmsgstr "\\033[1mFin \\303\\251 \\\\a"\n'
    (entry,) = polib.pofile(translated("a.po", text))
    assert (entry.msgid, entry.msgstr) == ("\aEnd", "\x1b[1mFin é \\a")


def test_a_translation_stays_when_its_message_gains_a_plural(translated, tmp_path):
    (tmp_path / "fr.po").write_text('msgid "one tree"\nmsgstr "un arbre"\n')
    entry = polib.pofile(translated("a.pot", TEMPLATE, "fr.po")).find("one tree")
    assert (entry.msgstr_plural[0], entry.fuzzy) == ("un arbre", True)


HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n{}"\n\n'


def catalogue(*entries, header=""):
    texts = (f'#, {flag}\nmsgid "{text}"\nmsgstr ""\n\n' for flag, text in entries)
    return HEADER.format(header) + "".join(texts)


FORMATS = [
    ("qt-format", "Copy %1 to %2", "Copy %1 to %2"),
    ("kde-format", "See %1 of %L2", "Seeee %1 of %L2"),
    ("c-format", "See % d of %-5s, 10%% more", "Seeee % d of %-5s, 10%% moree"),
    ("java-format", "The {0} isn''t {1,number,integer}", "Thee {0} isn''t {1,number,integer}"),
    ("java-format", "A {0,choice,0#file|1<{0} files}", "A {0,choice,0#filee|1<{0} filees}"),
    ("ruby-format", "Hello %<name>s and %{other}", "Heello %<name>s and %{other}"),
    ("lisp-format", "See ~a or ~:d.~%Then", "Seeee ~a or ~:d.~%Theen"),
    ("python-format", "See %(the name)s", "Seeee %(the name)s"),
    ("python-brace-format", "See {name!r:>{size}}", "Seeee {name!r:>{size}}"),
    ("csharp-format", "See {0,-5:date}", "Seeee {0,-5:date}"),
    ("sh-format", "See $file or ${name}", "Seeee $file or ${name}"),
    ("gcc-internal-format", "See %<the%> or %qE", "Seeee %<the%> or %qE"),
]


def test_placeholders_follow_the_declared_format(translated):
    written = polib.pofile(translated("a.po", catalogue(*(row[:2] for row in FORMATS))))
    assert [entry.msgstr for entry in written] == [row[2] for row in FORMATS]


@needs("msgfmt")
@pytest.mark.parametrize("extra", ["l'", "5 % ", "%s ", "%3 ", "{", "~", "$x "])
def test_gettext_accepts_a_message_whatever_the_model_adds(translated, model, extra):
    model.change = lambda sentence: extra + sentence
    translated("a.po", catalogue(*(row[:2] for row in FORMATS)), "fr.po")
    assert passes_msgfmt(translated.output)


def test_unnumbered_placeholders_keep_their_order(translated, model):
    model.change = lambda sentence: " ".join(reversed(sentence.rstrip(".").split()))
    entries = catalogue(("c-format", "%s loves %x"), ("c-format", "%1$s loves %2$x"))
    written = polib.pofile(translated("a.po", entries))
    assert [entry.msgstr for entry in written] == ["%s loves %x", "%2$x loves %1$s"]


def test_what_cannot_be_translated_is_left_and_reported(translated):
    entries = catalogue(("odd-format", "See ^1"), ("no-wrap", "translator-credits"))
    assert [(one.msgstr, one.fuzzy) for one in polib.pofile(translated("a.po", entries))] == [
        ("", False)
    ] * 2
    assert translated.warnings[0] == "line 4: left: odd-format is not known."
    assert "translator-credits" in translated.warnings[1]


def test_a_mnemonic_lands_on_a_letter(translated, model):
    words = {"Create.": "Créer.", "Exit.": "Quitter.", "Save as.": "Enregistrer sous."}
    words |= {"Page ordering.": "Ordre des pages.", "Edit.": "Édition.", "Open.": "開く"}
    model.change = lambda sentence: words.get(sentence.capitalize(), sentence)
    labels = {
        "C_reate": "C_réer",
        "E&xit": "&Quitter",
        "Save _As": "_Enregistrer sous",
        "Page or_dering:": "Ordre _des pages:",
        "_Edit": "É_dition",
        "_Open": "開く(_O)",
        "Bad user_name": "Bad user_name",
        "See R&D": "See R&D",
        "See Tom&Jerry": "See Tom&Jerry",
        "See http://e.org/a&b or /Old_dir": "See http://e.org/a&b or /Old_dir",
    }
    written = polib.pofile(translated("a.po", catalogue(*(("no-wrap", one) for one in labels))))
    assert {entry.msgid: entry.msgstr for entry in written} == labels


PLURAL = """#, c-format
msgid "{}"
msgid_plural "%d files were deleted"
msgstr[0] ""
msgstr[1] ""
"""


@needs("msgfmt")
@pytest.mark.parametrize(
    ("language", "singular", "forms"),
    [
        ("de", "One file was deleted", ["One file was", "%d files were"]),
        ("fr", "One file was deleted", ["%d file was", "%d files were"]),
        ("fr", "The file was deleted", ["%d files were"] * 2),
        ("ru", "One file was deleted", ["%d file was", "%d files were", "%d files were"]),
        ("ja", "One file was deleted", ["%d files were"]),
    ],
)
def test_each_plural_form_fits_its_numbers(translated, model, language, singular, forms):
    model.change = str
    text = translated("a.pot", HEADER.format("") + PLURAL.format(singular), f"{language}.po")
    assert list(polib.pofile(text)[0].msgstr_plural.values()) == [f"{f} deleted" for f in forms]
    assert passes_msgfmt(translated.output)


def test_the_model_is_shown_a_number_of_each_form(translated, model):
    translated("a.pot", PLURAL.format("%d file was deleted"), "ru.po")
    assert [sentence.split()[0] for sentence in model.seen] == ["1", "23", "25"]


def test_the_real_model_makes_each_form_agree(translated, real):
    text = translated("a.pot", PLURAL.format("One file was deleted"), "fr.po", real)
    one, other = polib.pofile(text)[0].msgstr_plural.values()
    assert one.startswith("%d fichier a ")
    assert other.startswith("%d fichiers ont ")


@pytest.mark.parametrize(
    "text",
    [
        'msgid "Close"\nmsgstr "Fermer\n',
        'msgid "Close"\nmsgstr "Fermer\\"\n',
        'msgid "Open"\nmsgstr "Ouvrir"\n\nmsgid "Close"\n',
        'msgid "Open"\nmsgid "Close"\nmsgstr "Fermer"\n',
    ],
)
def test_a_damaged_catalogue_is_refused(translated, tmp_path, text):
    with pytest.raises(kerasmt.CorpusError, match=r"not a whole gettext catalogue: .*line \d"):
        translated("a.po", text)
    with pytest.raises(kerasmt.CorpusError, match="not a whole"):
        kerasmt.read_parallel(tmp_path / "a.po")


@pytest.mark.parametrize(("name", "header"), [("de.po", ""), ("a.po", "Language: de\\n")])
def test_another_language_is_never_copied_in(translated, tmp_path, name, header):
    (tmp_path / "fr.po").write_text(french := 'msgid "Yes"\nmsgstr "Oui"\n')
    with pytest.raises(ValueError, match="into 'de'"):
        translated(name, HEADER.format(header) + 'msgid "No"\nmsgstr "Nein"\n', "fr.po")
    assert (tmp_path / "fr.po").read_text() == french


@pytest.mark.parametrize("output", ["fr/ui.po", "fr/id.po", "fr/LC_MESSAGES/de.po", "a.fr.po"])
def test_the_language_is_the_outputs(translated, french, output):
    text = translated("a.po", catalogue(("no-wrap", "Yes"), header="Language: en\\n"), output)
    assert polib.pofile(text).metadata["Language"] == "fr"


def test_sticky_flags_are_read(translated):
    (entry,) = polib.pofile(translated("a.po", '#= no-wrap\nmsgid "Yes"\nmsgstr ""\n'))
    assert (entry.msgstr, entry.flags) == ("Yees", ["fuzzy", "no-wrap"])


@needs("msgfmt")
def test_a_finished_entry_takes_nothing_from_the_template(translated, tmp_path):
    header = HEADER.format("Language: ja\\nPlural-Forms: nplurals=1; plural=0;\\n")
    entry = PLURAL.format("One file")
    (tmp_path / "ja.po").write_text(header + entry.replace('""\nmsgstr[1] ""', '"%d 個"'))
    (written,) = polib.pofile(translated("a.pot", entry.replace("#,", "#, fuzzy,"), "ja.po"))
    assert (written.msgstr_plural, written.fuzzy) == ({0: "%d 個"}, False)
    assert passes_msgfmt(translated.output)


def test_a_label_in_title_case_is_not_taken_for_a_name(translated, real):
    entries = catalogue(("no-wrap", "All Pages"), ("no-wrap", "Print two pages."))
    assert (
        polib.pofile(translated("a.po", entries, translator=real))[0].msgstr == "Toutes les pages"
    )


def test_a_plural_that_is_half_translated_is_reported(translated, french):
    entry = 'msgid "A pen"\nmsgid_plural "Pens"\nmsgstr[0] "Un stylo"\nmsgstr[1] ""\n'
    assert entry in translated("a.po", entry)
    assert translated.warnings == ["message 'A pen': left: some of its plural forms are empty."]
