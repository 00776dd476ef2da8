from xml.etree import ElementTree

import pytest

import kerasmt
from benchmarks.documents.programs import fits_the_xliff_schema
from kerasmt.documents.pairs import read_with_report
from tests.documents.outside import needs_schemas


def test_xliff_1_gets_targets_for_review_with_its_inline_elements(translated):
    text = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
    <file source-language="en"><body><!-- the note -->
    <trans-unit id="1"><source>See <g id="b">the <x id="n"/> end</g> &amp; me</source></trans-unit>
    <trans-unit id="2"><source>The end</source><target>La fin</target></trans-unit>
    <trans-unit id="3" translate="no"><source>The name</source></trans-unit>
    </body></file></xliff>"""
    written = translated("a.xlf", text, "a.fr.xlf")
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
    root = ElementTree.fromstring(translated("a.xliff", text, "a.fr.xliff"))
    assert ["|".join(t.itertext()) for t in root.iterfind(".//{*}target")] == [
        "Seeee |mee",
        "Geet ",
    ]
    assert all("review" in one.get("subState") for one in root.iterfind(".//{*}segment"))
    assert root.get("trgLang") == "fr"


def first(*units):
    return f"""<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="en" target-language="fr" original="a" datatype="plaintext"><body>
{"".join(units)}</body></file></xliff>"""


def second(*units):
    return f"""<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"
trgLang="fr"><file id="f">{"".join(units)}</file></xliff>"""


def unit(name, source, rest="", attributes=""):
    return f'<trans-unit id="{name}" {attributes}><source>{source}</source>{rest}</trans-unit>'


def segment(name, source, rest="", attributes=""):
    own = f"<segment {attributes}><source>{source}</source>{rest}</segment>"
    return f'<unit id="{name}">{own}</unit>'


def targets(text):
    return [
        "".join(one.itertext()) for one in ElementTree.fromstring(text).iterfind(".//{*}target")
    ]


def test_what_lies_between_protecting_markers_stays(translated):
    spanning = """<unit id="2">
    <segment><source>See <sm id="m" translate="no"/>the</source></segment>
    <segment><source>name<em startRef="m"/> here</source></segment></unit>"""
    text = second(
        segment(1, 'See <sm id="m" translate="no"/>the name<em startRef="m"/> here'), spanning
    )
    assert targets(translated("a.xlf", text)) == [
        "Seeee the name heeree",
        "Seeee the",
        "name heeree",
    ]


def test_a_copy_is_translated_unless_its_state_says_that_it_is_done(translated):
    copy = "<target>Menu</target>"
    text = first(
        unit(1, "Menu", copy),
        unit(2, "Menu", copy, 'approved="yes"'),
        unit(3, "Menu", '<target state="final">Menu</target>'),
    )
    assert targets(translated("a.xlf", text)) == ["Meenu", "Menu", "Menu"]
    text = second(segment(1, "Menu", copy), segment(2, "Menu", copy, 'state="reviewed"'))
    assert targets(translated("b.xlf", text, "c.xlf")) == ["Meenu", "Menu"]


@pytest.mark.parametrize(
    "text",
    [
        first(
            unit(1, "Yes", "<target>Oui</target>"),
            unit(2, "No", "<target>Si</target>", 'approved="no"'),
        ),
        second(
            segment(1, "Yes", "<target>Oui</target>", 'state="final" subState="my:signed"'),
            segment(2, "No", "<target>Si</target>", 'state="initial" subState="my:machine"'),
        ),
    ],
)
def test_nothing_that_awaits_review_is_trained_on(tmp_path, text):
    (tmp_path / "a.xlf").write_text(text)
    corpus, report = read_with_report(tmp_path / "a.xlf", columns=None, encoding="utf-8")
    assert (list(corpus), +report.skipped) == ([("Yes", "Oui")], {"unit that awaits review": 1})


@needs_schemas
@pytest.mark.parametrize(("whole", "part"), [(first, unit), (second, segment)])
def test_a_reviewed_output_is_merged(translated, tmp_path, whole, part):
    reviewed = [("a", "Yes", "Oui"), ("b", "Go", "Va"), ("c", "Gone", "Parti")]
    (tmp_path / "out.xlf").write_text(
        whole(*(part(n, s, f"<target>{t}</target>") for n, s, t in reviewed))
    )
    text = translated("a.xlf", whole(part("new", "See"), part("a", "Yes"), part("b", "Go home")))
    assert targets(text) == ["Seeee", "Oui", "Go homee", "Parti"]
    assert "“Go” was “Va”" in text
    assert fits_the_xliff_schema(translated.output)
    assert (
        translated("a.xlf", whole(part("new", "See"), part("a", "Yes"), part("b", "Go home")))
        == text
    )


@needs_schemas
@pytest.mark.parametrize(
    "text",
    [
        first(
            unit(
                1,
                'Do <bpt id="1">&lt;b></bpt>not<ept id="1">&lt;/b></ept> open <ph id="2">%s</ph>.',
            ),
            unit(2, 'The <g id="1">black</g> dog<x id="2" ctype="lb"/>is here.', "<note>A</note>"),
            unit(3, '{VAR_PLURAL, plural, =1 {one dog} other {<x id="INTERPOLATION"/> dogs}}'),
        ),
        second(
            segment(
                1, 'The <sc id="1"/>black<ec startRef="1"/> <pc id="2">dog</pc> has <ph id="3"/>.'
            )
        ),
    ],
)
def test_the_real_models_output_fits_the_schema(translated, real, text):
    assert "chien" in translated("a.xlf", text, translator=real)
    assert fits_the_xliff_schema(translated.output)
    assert not translated.warnings


def test_a_memorys_numbered_placeholders_stay(tmp_path):
    variants = (
        f'<tuv xml:lang="{language}"><seg>Page <ph x="1"/> {word} <ph x="2"/></seg></tuv>'
        for language, word in [("en", "of"), ("fr", "sur")]
    )
    (tmp_path / "a.tmx").write_text(f"<tmx><body><tu>{''.join(variants)}</tu></body></tmx>")
    assert list(kerasmt.read_parallel(tmp_path / "a.tmx")) == [
        ("Page {1} of {2}", "Page {1} sur {2}")
    ]
