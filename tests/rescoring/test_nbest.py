import csv
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kerasmt
from kerasmt.corpora import CorpusError
from kerasmt.rescoring.nbest import (
    Hypothesis,
    NBestList,
    NBestLists,
    format_nbest_line,
    read_nbest,
    read_references,
    write_nbest,
)

MOSES = """\
0 ||| the cat ||| lm= -1.5 tm= -2 -3 ||| -4
0 |||  ||| lm= -2.5 tm= -1 -1 ||| -5
1 ||| a dog ||| lm= -3 tm= 0 1e-2 ||| -6
"""
TABLE = """\
id\ttext\tam\tlm
007\tyes, please\t-1.5\t-2
007\t\t-3\t-1
u2\t"no he said\t-4\t-0.25
"""
TABLE_LISTS = NBestLists(
    [
        NBestList(
            "007",
            [
                Hypothesis("yes, please", {"am": -1.5, "lm": -2}, -3.5),
                Hypothesis("", {"am": -3, "lm": -1}, -4),
            ],
        ),
        NBestList("u2", [Hypothesis('"no he said', {"am": -4, "lm": -0.25}, -4.25)]),
    ]
)
NUMBERED_LISTS = NBestLists(NBestList(line, [Hypothesis("a")]) for line in range(2))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("nbest")


def written(folder, content):
    (folder / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "file"


@pytest.mark.parametrize(
    "text",
    [
        MOSES,
        "\ufeff\r\n" + MOSES.replace("\n", "\r\n\r\n").rstrip(),
        MOSES.replace("=", ":").replace("0 |||", "0|||"),
        MOSES.replace("lm= ", "lm="),
        MOSES.replace("the cat", "the |0-0| cat |1-2|"),
        MOSES.replace("\n", " ||| 0-0 1-1\n"),
        "".join(MOSES.splitlines(keepends=True)[line] for line in (2, 0, 1)),
    ],
)
def test_moses_lists_read_alike_in_each_dialect(folder, text):
    first, second = read_nbest(written(folder, text))
    assert (first.id, second.id) == (0, 1)
    assert first.hypotheses == (
        Hypothesis("the cat", {"lm": -1.5, "tm[0]": -2, "tm[1]": -3}, -4),
        Hypothesis("", {"lm": -2.5, "tm[0]": -1, "tm[1]": -1}, -5),
    )
    assert second.hypotheses == (Hypothesis("a dog", {"lm": -3, "tm[0]": 0, "tm[1]": 0.01}, -6),)


def test_a_line_may_have_a_total_alone_and_keeps_the_escapes_of_moses(folder):
    (only,) = read_nbest(written(folder, "0 ||| a &#124; &amp; b ||| -1\n"))
    assert only.hypotheses == (Hypothesis("a &#124; &amp; b", {}, -1),)


def test_a_line_that_lacks_a_dense_feature_is_pointed_out(folder, recwarn):
    read_nbest(written(folder, MOSES.replace("lm= -2.5", "").replace("lm=", "word_the=")))
    assert not recwarn
    with pytest.warns(UserWarning, match="line 2: the feature 'lm' is missing"):
        read_nbest(written(folder, MOSES.replace("lm= -2.5", "")))


def test_a_written_line_is_what_moses_writes():
    line = format_nbest_line(3, "a b", {"lm": -1, "tm[0]": -2, "tm[1]": -3}, -0.5)
    assert line == "3 ||| a b ||| lm= -1.0 tm= -2.0 -3.0 ||| -0.5"


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "Recogniser output, March\n\n" + TABLE.replace("\n", "\t\r\n\t\t\t\r\n"),
        TABLE.replace("id\ttext", " Utterance ID \tHYPOTHESIS"),
        TABLE + "Total\t\t-8.5\t-3.25\n",
        TABLE.replace(".", ",").replace("-", "−"),
        TABLE.replace("u2", TABLE.splitlines()[0] + "\nu2"),
        TABLE.replace('"no he said', '"""no he said"'),
        'id,text,am,lm\n007,"yes, please",-1.5,-2\n007,,-3,-1\nu2,"""no he said",-4,-.25\n',
        'sep=;\nid;text;am;lm\n007;yes, please;-1,5;-2\nu2;"""no he said";-4;-0,25\n007;;-3;-1',
        ',am,text,Rank,id,lm,speaker\n0,-3,,2,007,-1,Ann\n1,-1.5,"yes, please",1,007,-2,Ann\n'
        '2,-4,"""no he said",1,u2,-0.25,\n',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(folder, text):
    assert read_nbest(written(folder, text)) == TABLE_LISTS


def test_a_table_needs_no_header(folder):
    lists = read_nbest(written(folder, TABLE.partition("\n")[2]))
    assert lists[0].hypotheses[0] == Hypothesis(
        "yes, please", {"score_1": -1.5, "score_2": -2}, -3.5
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "holds no hypotheses"),
        ("id,text,am\n", "holds no hypotheses"),
        (MOSES + "1 ||| a cat", "line 4: expected `id"),
        (MOSES + "1 ||| a ||| b ||| lm= -3 ||| -6", "line 4: this line has 5 fields"),
        (MOSES + "0 ||| a ||| lm= -3 ||| -6", "line 4: the id 0 already had its list"),
        (MOSES.replace("-2.5", "-2,5"), "line 2: expected a finite number"),
        (MOSES.replace("-5", "nan"), "line 2: expected a finite number"),
        (MOSES.replace("-1 -1", "-1"), "line 2: 'tm' has 1 values here, and 2 above"),
        (MOSES.replace("-1.5", ""), "line 1: the feature 'lm' has no value"),
        (TABLE.replace("\t-1\n", "\n"), "line 3: the column 'lm' holds ''"),
        (TABLE.replace("-3", "-3,000"), "line 3: the column 'am' holds '-3,000'"),
        (TABLE.replace("u2", ""), "line 4: the id is empty"),
        (TABLE.replace("am", "lm"), "line 1: two columns are named 'lm'"),
        (TABLE.replace("\t", ","), "line 2: this row has 5 cells"),
        ("id;text;am\nu1;a;-1,234\n", "line 2: .* no thousands separator"),
        ('id,text,am\nu1,"a,-1\nu1,b,-2\n', "line 2: .* not closed properly"),
        ("u1\ta\t\t-1\nu1\tb\t-2\t-1\n", "line 1: the column 'score_1' holds ''"),
        ("u1\ta\toops\nu1\tb\t-1\n", "line 1: expected"),
    ],
)
def test_a_fault_is_named_with_its_line(folder, text, message):
    with pytest.raises(CorpusError, match=f"file.* {message}"):
        read_nbest(written(folder, text))


awkward = st.sampled_from(
    [*'\n\r\t |",;=:\x85\u2028', "|||", "&#x9;", "&#124;", " |0-1|", "[0]", "[1]"]
)
texts = st.lists(awkward | st.text(max_size=3), max_size=4).map("".join)
numbers = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(texts, min_size=1), st.dictionaries(texts, numbers, max_size=3), numbers)
def test_any_text_is_one_moses_record_and_reads_back(folder, texts, features, total):
    lines = [format_nbest_line(0, text, features, total) for text in texts]
    assert all(len(line.splitlines()) == 1 and line.count("|||") == 3 for line in lines)
    assert "\t" not in "".join(lines)
    (found,) = read_nbest(written(folder, "\n".join(lines)))
    assert found.hypotheses == tuple(Hypothesis(text, features, total) for text in texts)


@pytest.mark.parametrize("name", ["lists.nbest.gz", "lists.tsv", "lists.CSV"])
@given(found=st.dictionaries(texts, st.lists(texts, min_size=1), min_size=1, max_size=3))
def test_lists_come_back_from_each_format(folder, name, found):
    lists = NBestLists(
        NBestList(f"{id}_", [Hypothesis(text, {"acoustic score": -0.1}, 2) for text in each])
        for id, each in found.items()
    )
    write_nbest(folder / name, lists)
    assert read_nbest(folder / name) == lists


pieces = st.binary(max_size=4) | (awkward | st.just("9" * 400)).map(str.encode)
edits = st.lists(st.tuples(st.integers(0, 100), st.integers(0, 8), pieces), max_size=3)


@pytest.mark.filterwarnings("ignore:.*is missing")
@settings(max_examples=100)
@pytest.mark.parametrize("sample", [MOSES, TABLE, TABLE.replace("\t", ";"), TABLE[14:], ""])
@given(edits=edits, tail=st.just(b"") | st.binary())
def test_any_bytes_end_in_a_result_or_a_corpus_error(folder, sample, edits, tail):
    content = sample.encode() + tail
    for place, removed, piece in edits:
        content = content[:place] + piece + content[place + removed :]
    with suppress(CorpusError):
        assert len(read_nbest(written(folder, content))) > 0
    with suppress(CorpusError):
        assert isinstance(read_references(written(folder, content), TABLE_LISTS), dict)
    with suppress(CorpusError):
        assert isinstance(read_references(written(folder, content), NUMBERED_LISTS), dict | list)


@pytest.mark.parametrize(
    "text",
    [
        "u2\tno, sir\n007\t\n",
        "u2 no, sir\n\n007\n",
        "no, sir (u2)\n (007)\n",
        'u2,"no, sir"\n007,\n',
        "u2;no, sir;\n007;;\n",
        "References\nSpeaker;Transcript;Utt_ID\nAnn;no, sir;u2\nBo;;007\n",
    ],
)
def test_references_keyed_by_id_read_alike(folder, text):
    assert read_references(written(folder, text), TABLE_LISTS) == {"u2": "no, sir", "007": ""}


def test_references_by_line_keep_their_blank_lines(folder):
    lists = read_nbest(written(folder, MOSES))
    assert read_references(written(folder, "\na\tdog\n\n\n"), lists) == ["", "a\tdog"]
    assert read_references(written(folder, "0 degrees\nb\n"), lists) == ["0 degrees", "b"]


@pytest.mark.parametrize(
    "text", ["1\tb\n0\ta\n", "0 a\n1 b\n", "0,a\n1,b\n", "a (0)\nb (1)\n", "text;id\na;0\nb;1"]
)
def test_references_keyed_by_line_number_do_not_keep_the_number(folder, text):
    assert read_references(written(folder, text), NUMBERED_LISTS) == {"0": "a", "1": "b"}


def test_numbered_lists_in_a_table_take_references_by_line(folder):
    write_nbest(folder / "lists.tsv", NUMBERED_LISTS)
    assert read_references(written(folder, "a\nb\n"), read_nbest(folder / "lists.tsv")) == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u2\ta\nu2\tb\n", "line 2: the id 'u2' has another text on line 1"),
        ("yes please\nno\n", "none of the lists' ids"),
    ],
)
def test_faulty_references_are_refused(folder, text, message):
    with pytest.raises(CorpusError, match=message):
        read_references(written(folder, text), TABLE_LISTS)


def test_lists_are_built_from_candidates():
    lists = NBestLists.from_candidates([[SimpleNamespace(text="a", log_prob=-2, score=-1)]] * 2)
    assert lists[1] == NBestList(1, [Hypothesis("a", {"log_prob": -2}, -1)])


@pytest.mark.parametrize(("name", "count", "features"), [("dev100", 100, 15), ("dev5", 5, 14)])
def test_real_moses_lists_read_and_come_back(real_data, folder, name, count, features):
    lists = read_nbest(real_data / f"nbest/moses-{name}.nbest.gz")
    assert [len(each.hypotheses) for each in lists] == [100] * count
    assert len(lists[-1].hypotheses[-1].features) == features
    write_nbest(folder / "copy", lists[:5])
    assert read_nbest(folder / "copy") == lists[:5]


@pytest.mark.parametrize("name", ["lists.csv", "lists.tsv"])
def test_a_formula_is_text_in_a_spreadsheet_and_reads_back(folder, name):
    texts = ["=1+1", "@SUM(A1)", "+x", "- Oui.", "\t=1", "&#x2B;a", '"']
    write_nbest(
        folder / name, [NBestList("=id", [Hypothesis(t, {"-lm": -1.0}, -1.0) for t in texts])]
    )
    rows = list(
        csv.reader(
            (folder / name).read_text().splitlines(), "excel" if "csv" in name else "excel-tab"
        )
    )
    assert not [cell for row in rows for cell in row if cell[0] in "=+-@\t" and cell != "-1.0"]
    (back,) = read_nbest(folder / name)
    assert (back.id, [each.text for each in back.hypotheses]) == ("=id", texts)
    assert back.hypotheses[0].features == {"-lm": -1.0}


@pytest.mark.parametrize(
    "between",
    ["0-0 1-1 ||| ", "WordScores= -0.1 -2 ||| ", "0.9,0.1 0.2,0.8 ||| WordScores= -1 ||| "],
)
def test_marians_alignments_and_word_scores_are_passed_over(tmp_path, between):
    (tmp_path / "a").write_text(f"0 ||| a b ||| {between}F0= -2.1 ||| -0.7\n")
    (hypothesis,) = kerasmt.read_nbest(tmp_path / "a")[0].hypotheses
    assert (hypothesis.text, hypothesis.features, hypothesis.total) == ("a b", {"F0": -2.1}, -0.7)


@pytest.mark.filterwarnings("error")
def test_joshua_may_leave_out_its_penalty_for_unknown_words(tmp_path):
    lines = [
        f"0 ||| a ||| lm_0=-3 {more} ||| -4\n"
        for more in ("OOVPenalty=-100", "OOVPenalty=-100", "")
    ]
    (tmp_path / "a").write_text("".join(lines))
    assert len(kerasmt.read_nbest(tmp_path / "a")[0].hypotheses) == 3
