import gzip
import math
import shutil
import subprocess
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasmt.baselines import KneserNey, arpa
from kerasmt.corpora import CorpusError, read_text

# Pruned: "b a b" lacks its prefix and "<s> a a" its suffix.
SMALL = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=2

\\1-grams:
-99\t<s>\t-0.5
-0.7\t</s>
-1.5\t<unk>\t-0.25
-0.4\ta\t-0.3
-0.6\tb\t0.2

\\2-grams:
-0.2\t<s> a\t-0.1
-0.3\ta b\t-0.15
-0.9\t<unk> </s>

\\3-grams:
-0.05\t<s> a a
-0.01\tb a b

\\end\\
"""
SENTENCES = [" ".join(words) for size in range(5) for words in product("abz", repeat=size)]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("arpa") / "model.arpa"


def read(file, text):
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return KneserNey.from_arpa(file)


def scores_by_the_back_off_rule(text, sentences):
    rows = [line.split("\t") for line in text.split("\n") if "\t" in line]
    probs = {tuple(row[1].split(" ")): float(row[0]) for row in rows}
    backoffs = {tuple(row[1].split(" ")): float(row[2]) for row in rows if len(row) == 3}
    probs.setdefault(("<unk>",), -100)

    def log10(ngram):
        return probs[ngram] if ngram in probs else backoffs.get(ngram[:-1], 0) + log10(ngram[1:])

    for sentence in sentences:
        known = [word if (word,) in probs else "<unk>" for word in sentence.split()]
        tokens = ("<s>", *known, "</s>")
        yield math.log(10) * sum(log10(tokens[: i + 1]) for i in range(1, len(tokens)))


def scores_by_kenlm(path, sentences):
    if not shutil.which("lmplz") or not shutil.which("query"):
        pytest.skip("KenLM's programs are not on the PATH")
    text = "".join(f"{sentence}\n" for sentence in sentences).encode()
    run = subprocess.run(["query", path], input=text, capture_output=True, check=True)
    totals = [line.split(b"Total: ")[1] for line in run.stdout.splitlines() if b"Total: " in line]
    return [math.log(10) * float(total.split()[0]) for total in totals]


def test_a_pruned_model_follows_the_back_off_rule(file):
    expected = list(scores_by_the_back_off_rule(SMALL, SENTENCES))
    model = read(file, SMALL)
    np.testing.assert_allclose(model.score(SENTENCES), expected)
    model.to_arpa(file)
    np.testing.assert_allclose(KneserNey.from_arpa(file).score(SENTENCES), expected)


def test_a_written_file_means_what_the_model_computes(zipf_text, file):
    model, test = KneserNey.from_corpus(zipf_text(300, seed=0), order=4), zipf_text(50, seed=1)
    model.to_arpa(file)
    expected = list(scores_by_the_back_off_rule(file.read_text(), test))
    np.testing.assert_allclose(model.score(test), expected)


def test_kenlm_reads_a_written_file(zipf_text, file):
    model, test = KneserNey.from_corpus(zipf_text(300, seed=0), order=4), zipf_text(50, seed=1)
    model.to_arpa(file)
    np.testing.assert_allclose(model.score(test), scores_by_kenlm(file, test), rtol=1e-5)


@pytest.mark.parametrize("oracle", ["the rule", "KenLM"])
@pytest.mark.parametrize("name", ["kenlm-test.arpa", "europarl.en.5gram.arpa.gz"])
def test_published_models_score_as_they_should(real_data, file, name, oracle):
    path = real_data / "arpa" / name
    file.write_bytes(gzip.decompress(path.read_bytes()) if ".gz" in name else path.read_bytes())
    model = KneserNey.from_arpa(path)
    random, words = np.random.default_rng(0), [*model.tokenizer.get_vocabulary()[2:], "unseen"]
    arpa = file.read_text(encoding="utf-8")
    listed = [line.split("\t")[1] for line in arpa.split("\n")[-75:] if "\t" in line]
    sentences = [line.lower() for line in read_text(real_data / "nbest/moses-dev100.en.gz")]
    sentences += [" ".join(random.choice(words, 6)) for _ in range(100)]
    sentences += [ngram.replace("<s>", "").replace("</s>", "") for ngram in listed]
    if oracle == "KenLM":
        expected = scores_by_kenlm(file, sentences)
    else:
        expected = list(scores_by_the_back_off_rule(arpa, sentences))
    np.testing.assert_allclose(model.score(sentences), expected, rtol=1e-5)


awkward = st.sampled_from(["<s>", "</s>", "<unk>", "<UNK>", "<text:<s>>", "\\end\\", "-1", "%41"])
texts = st.lists(st.lists(awkward | st.text(max_size=3), max_size=4).map(" ".join), min_size=1)


@given(texts, texts, st.integers(1, 4), st.sampled_from(["", ".gz", ".bz2"]))
def test_any_words_come_back_from_a_file(file, train, test, order, compression):
    model = KneserNey.from_corpus(train, order)
    model.to_arpa(f"{file}{compression}")
    again = KneserNey.from_arpa(f"{file}{compression}")
    np.testing.assert_allclose(again.score(train + test), model.score(train + test))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SMALL.replace("\n", "\r\n"),
        "Made by another toolkit\n\n" + SMALL.replace("ngram 1=5", "ngram  1 =   5"),
        SMALL.replace("\t", "  "),
        SMALL.replace("\n\n", "\n").rstrip(),
        SMALL.replace("\n", " \n\n"),
        SMALL.replace("<unk>", "<UNK>").replace("\\data", "\\DATA"),
        SMALL.replace("-99", "-inf").replace("-0.05", "-5E-2"),
    ],
)
def test_other_ways_to_save_the_file_give_the_same_model(file, text):
    assert read(file, text).score(SENTENCES).tolist() == read(file, SMALL).score(SENTENCES).tolist()


@pytest.mark.parametrize("word", ["10\u00a0000", "e\u0301"])
def test_a_word_is_matched_as_its_toolkit_cut_it(file, word):
    expected = read(file, SMALL).score("a b")
    assert read(file, SMALL.replace("b", word)).score(f"a {word}") == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", "not an ARPA file"),
        ("ngram 2=3", "ngram 3=3", "line 3: expected the count of 2-grams"),
        ("ngram 2=3", "ngram 2=4", "line 18: the header promises 4 2-grams, but 3"),
        ("\\end\\", "", "line 20: the file ends before"),
        ("\\end\\", "\\end\\\n\\data\\", "line 23: text follows"),
        ("\\2-grams:", "\\3-grams:", r"line 13: expected \\2-grams:"),
        ("-0.3\ta b", "-0,3\ta b", "line 15: expected a number"),
        ("-0.3\ta b", "\n \nx\ta b", "line 17: expected a number.*'x'"),
        ("-0.3\ta b", "nan\ta b", "line 15: nan is not a logarithm"),
        ("-0.3\ta b", "0.3\ta b", "line 15: 0.3 is not a logarithm"),
        ("-0.3\ta b", "-0.3\ta q", "line 15: the word 'q'"),
        ("-0.3\ta b", "-0.3\t<s> a", "line 15: this n-gram is also on line 14"),
        ("-0.01\tb a b", "-0.01\tb a", "line 20: expected a probability, 3 word"),
        ("</s>", "c", "no 1-gram </s>"),
    ],
)
@pytest.mark.parametrize("at_once", [1, 3, 4096])
def test_a_fault_is_named_with_its_line(file, old, new, message, at_once, monkeypatch):
    monkeypatch.setattr(arpa, "_LINES_AT_ONCE", at_once)
    with pytest.raises(CorpusError, match=f"model.arpa.*{message}"):
        read(file, SMALL.replace(old, new))


@pytest.mark.parametrize("at_once", [1, 2, 5])
def test_the_number_of_lines_taken_at_once_changes_nothing(file, at_once, monkeypatch):
    read(file, SMALL).to_arpa(file)
    whole = file.read_text()
    monkeypatch.setattr(arpa, "_LINES_AT_ONCE", at_once)
    model = read(file, SMALL.replace("\n", "\n\n"))
    assert model.score(SENTENCES) == pytest.approx([*scores_by_the_back_off_rule(SMALL, SENTENCES)])
    model.to_arpa(file)
    assert file.read_text() == whole


pieces = st.binary(max_size=4) | st.sampled_from([b"\n", b"\t", b"9" * 400, b"<s>", b"inf", b"\\"])
edits = st.lists(st.tuples(st.integers(0, len(SMALL)), st.integers(0, 8), pieces), max_size=3)


@given(st.binary() | st.just(SMALL.encode()), edits)
def test_any_bytes_end_in_a_model_or_a_corpus_error(file, content, edits):
    for place, removed, piece in edits:
        content = content[:place] + piece + content[place + removed :]
    with suppress(CorpusError):
        assert not np.isnan(read(file, content).score(SENTENCES)).any()
