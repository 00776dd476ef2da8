import pytest

from kerasmt.corpora import CorpusError, read_parallel, read_text


def tmx(*units, source="en", prolog=""):
    body = "\n".join(
        "<tu>"
        + "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit.items())
        + "</tu>"
        for unit in units
    )
    return f'{prolog}<tmx><header srclang="{source}"/><body>\n{body}</body></tmx>'


def sgml(*documents):
    body = "".join(
        f'<DOC docid="{name}">\n'
        + "".join(f'<seg id="{n}"> {text} </seg>\n' for n, text in enumerate(texts, 1))
        + "</DOC>\n"
        for name, texts in documents
    )
    return f"<refset>\n{body}</refset>\n"


@pytest.mark.parametrize("name", ["a.tmx", "a.xml"])
def test_tmx_gives_the_pairs_that_are_there(write, name):
    marked = 'a <bpt i="1">&lt;b&gt;</bpt><hi>big</hi><ept i="1">&lt;/b&gt;</ept> cat<ph/>'
    units = [{"fr-FR": "oui", "EN": "yes"}, {"en": "alone"}, {"en-US": marked, "FR": "R&amp;D"}]
    path = write(name, tmx(*units, source="en-US"))
    assert list(read_parallel(path)) == [("yes", "oui"), ("a big cat", "R&D")]
    assert read_parallel(path, columns=("fr", "en")) == read_parallel(path).reversed()


def test_tmx_keeps_placeholders_and_parts_words_at_an_empty_one(write):
    units = [{"en": "Delete <ph>%s</ph>", "fr": 'une<ph type="lb"/>ligne'}]
    assert list(read_parallel(write("a.tmx", tmx(*units)))) == [("Delete %s", "une ligne")]


def test_tmx_with_more_languages_needs_the_option(write):
    path = write("a.tmx", tmx({"en": "car", "fr-CA": "char", "fr-FR": "auto", "de": "Wagen"}))
    assert list(read_parallel(path, columns=("de", "fr_ca"))) == [("Wagen", "char")]
    for columns, message in [
        (None, "'en', 'fr', 'de'.*columns"),
        (("en", "fr"), "line 2: .*'fr-ca', 'fr-fr'"),
        (("en", "it"), "no column 'it'"),
    ]:
        with pytest.raises(CorpusError, match=message):
            read_parallel(path, columns=columns)


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1"])
def test_tmx_declares_its_own_encoding(write, encoding):
    text = tmx({"en": "tea", "fr": "thé"}, prolog=f'<?xml version="1.0" encoding="{encoding}"?>')
    assert list(read_parallel(write("a.tmx", text.encode(encoding)))) == [("tea", "thé")]


def test_the_option_overrides_a_wrong_declaration(write):
    text = tmx({"en": "tea", "fr": "thé"}, prolog='<?xml version="1.0" encoding="UTF-8"?>')
    path = write("a.tmx", text.encode("cp1252"))
    with pytest.raises(CorpusError, match=r"line 2: .*encoding"):
        read_parallel(path)
    assert list(read_parallel(path, encoding="cp1252")) == [("tea", "thé")]


def test_tmx_expands_and_opens_nothing(write):
    definitions = write("tmx14.dtd", '<!ENTITY e "hidden">').as_uri()
    external = f'<!DOCTYPE tmx SYSTEM "{definitions}">'
    assert len(read_parallel(write("a.tmx", tmx({"en": "a", "fr": "b"}, prolog=external)))) == 1
    for prolog in [
        external,
        '<!DOCTYPE tmx [<!ENTITY e "ha">]>',
        f'<!DOCTYPE tmx [<!ENTITY e SYSTEM "{definitions}">]>',
    ]:
        with pytest.raises(CorpusError, match="entity 'e'"):
            read_parallel(write("a.tmx", tmx({"en": "&e;", "fr": "b"}, prolog=prolog)))


def test_tmx_that_is_cut_short_or_too_long_is_refused(write):
    with pytest.raises(CorpusError, match="not well-formed"):
        read_parallel(write("a.tmx", tmx({"en": "a", "fr": "b"})[:-9]))
    with pytest.raises(CorpusError, match="1 MB"):
        read_parallel(write("a.tmx", tmx({"en": "a" * 1_000_001, "fr": "b"})))


@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
@pytest.mark.parametrize(
    "text",
    [
        '{"en": "yes", "fr": "oui"}\n\n{"FR": "non", "EN": "no"}',
        '{"id": 1, "target": "oui", "source": "yes"}\n{"id": 2, "source": "no", "target": "non"}',
        '{"id": "1", "translation": {"en": "yes", "fr": "oui"}}\n{"en": "no", "fr": "non"}',
        '{"en": "alone"}\n{"en": "yes", "fr": "oui"}\n{"fr": "seul"}\n{"en": "no", "fr": "non"}',
        '["yes", "oui"]\n["no", "non"]\n',
    ],
)
def test_json_lines_in_each_shape(write, name, text):
    assert list(read_parallel(write(name, text))) == [("yes", "oui"), ("no", "non")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"en": "a", "fr": "b", "de": "c"}', "'en', 'fr', 'de'.*columns"),
        ('{"en": "a", "fr": "b"}\n{"en": "a", ', "line 2: not valid JSON"),
        ('{"en": "a", "fr": ["b"]}', "not text"),
        ('{"en": "a", "fr": "\\ud83d"}', "half a character"),
        ('[{"en": "a", "fr": "b"}, {"en": "c", "fr": "d"}]', "array of records"),
        ('{"text": "a"}', "two columns"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_faulty_json_lines(write, text, message):
    with pytest.raises(CorpusError, match=message):
        read_parallel(write("a.jsonl", text))


def test_sgml_keeps_bare_marks_and_joins_lines(write):
    path = write("a.txt", sgml(("d", ["R&D <unk> &copy 1 < 2", "a &amp;lt; b\n  and on", ""])))
    assert list(read_text(path)) == ["R&D <unk> &copy 1 < 2", "a &lt; b and on", ""]


def test_sgml_is_joined_by_ids(write):
    source = write("a.sgm", sgml(("x", ["yes", "no"]), ("y", ["you"])))
    target = write("b.sgm", sgml(("y", ["tu"]), ("x", ["oui", "non"]), ("y", ["vous"])))
    expected = {"yes": ["oui"], "no": ["non"], "you": ["tu", "vous"]}
    assert read_parallel(source, target).references() == expected
    with pytest.raises(CorpusError, match=r"a\.sgm, line 4: segment '2' of document 'x'"):
        read_parallel(source, write("c.sgm", sgml(("x", ["oui"]), ("y", ["tu", "non"]))))
    with pytest.raises(CorpusError, match="other file"):
        read_parallel(source)


def test_an_unclosed_segment_is_an_error(write):
    with pytest.raises(CorpusError, match="line 3: <seg>"):
        read_text(write("a.sgm", sgml(("x", ["a", "b"])).replace("</seg>", "", 1)))


def test_real_files_read_as_other_parsers_read_them(real_data):
    from xml.etree import ElementTree

    import pandas as pd

    folder = real_data / "formats"
    for name, columns in [
        ("kaggle-eng_-french.sample.csv", None),
        ("tico19-terms.en-fr.csv", ["sourceString", "targetString"]),
    ]:
        frame = pd.read_csv(folder / name, dtype=str, keep_default_na=False)
        expected = frame[columns or frame.columns].itertuples(index=False, name=None)
        assert list(read_parallel(folder / name, columns=columns)) == list(expected)

    path = folder / "hf-wmt16-sample.en-ro.jsonl"
    records = pd.read_json(path, lines=True)["translation"]
    assert list(read_parallel(path)) == [(one["en"], one["ro"]) for one in records]

    path = folder / "tico19.en-fr.tmx"
    segments = [segment.text or "" for segment in ElementTree.parse(path).iter("seg")]
    assert [text for pair in read_parallel(path) for text in pair] == segments

    news = read_parallel(
        *(folder / f"newstest2009-sample-{end}.sgm" for end in ["src.fr", "ref.en"])
    )
    assert len(news) == 85
    assert set(news.targets) <= set(read_text(real_data / "newstest/newstest2009.en.gz"))
