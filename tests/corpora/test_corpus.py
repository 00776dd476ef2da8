import subprocess
import sys
import tracemalloc
from collections import Counter
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasmt.corpora import (
    CorpusError,
    ParallelCorpus,
    TextCorpus,
    read_parallel,
    read_text,
    storage,
)

PAIRS = [(f"source {n // 2 if n < 100 else n}", f"target {n}") for n in range(300)]


def as_tsv(pairs):
    return "".join(f"{source}\t{target}\n" for source, target in pairs)


@pytest.fixture(params=["in memory", "in a file"])
def corpus(request, write):
    if request.param == "in memory":
        return ParallelCorpus(iter(PAIRS))
    request.getfixturevalue("streamed")
    return read_parallel(write("pairs.tsv", as_tsv(PAIRS)))


def test_a_corpus_indexes_like_a_list(corpus):
    assert (len(corpus), corpus[0], corpus[-1]) == (300, PAIRS[0], PAIRS[-1])
    for span in [(5,), (-7, None), (3, 200, 9), (9, 2), (None, None, -4), (250, 3, -7), (0, 999)]:
        assert list(corpus[slice(*span)]) == PAIRS[slice(*span)]
    with pytest.raises(IndexError):
        corpus[300]


def test_sides_reversal_and_joining(corpus):
    assert list(zip(corpus.sources, corpus.targets, strict=True)) == PAIRS
    assert list(corpus.reversed()) == [pair[::-1] for pair in PAIRS]
    joined = corpus + ParallelCorpus([("a", "b")])
    assert (len(joined), list(joined)) == (301, [*PAIRS, ("a", "b")])
    with pytest.raises(TypeError):
        corpus + TextCorpus(["a"])


def test_without_drops_by_source_whichever_is_larger(corpus):
    other = ParallelCorpus([("source 0", "another"), ("target 5", "source 5")])
    assert list(corpus.without(other)) == PAIRS[2:]
    assert list(other.without(corpus)) == [other[1]]


def test_references_gather_the_targets_of_a_source():
    corpus = ParallelCorpus([("you", "tu"), ("I", "je"), ("you", "vous")])
    assert list(corpus.references().items()) == [("you", ["tu", "vous"]), ("I", ["je"])]


def test_a_split_is_exact_seeded_and_parts_the_sources(corpus):
    parts = corpus.split(101, 0.1, seed=3)
    assert [len(part) for part in parts] == [len(list(part)) for part in parts] == [169, 101, 30]
    assert Counter(pair for part in parts for pair in part) == Counter(PAIRS)
    assert all(set(a.sources).isdisjoint(b.sources) for a, b in combinations(parts, 2))
    assert parts == ParallelCorpus(PAIRS).split(101, 30, seed=3) != corpus.split(101, 30, seed=4)


def test_a_split_of_a_sorted_corpus_draws_from_all_of_it():
    corpus = ParallelCorpus((str(n % 10_000), str(n)) for n in range(20_000))
    _, held_out = corpus.split(1000)
    tenths = Counter(int(source) // 1000 for source in held_out.sources)
    assert len(held_out) == 1000
    assert all(50 < tenths[tenth] < 150 for tenth in range(10))


@given(st.lists(st.integers(1, 6), min_size=2, max_size=7), st.data())
def test_a_split_is_exact_whenever_some_choice_of_sources_is(counts, data):
    size = sum(counts[: data.draw(st.integers(1, len(counts) - 1))])
    pairs = [(str(source), str(n)) for source, count in enumerate(counts) for n in range(count)]
    assert len(ParallelCorpus(pairs).split(size, seed=data.draw(st.integers(0, 9)))[1]) == size


def test_a_part_is_not_left_empty_when_no_exact_size_exists():
    assert len(ParallelCorpus(PAIRS[:100]).split(1)[1]) == 2


@pytest.mark.parametrize("sizes", [(), (300,), (200, 100), (-1,), (1.5,)])
def test_impossible_sizes_are_refused(corpus, sizes):
    with pytest.raises(ValueError):
        corpus.split(*sizes)


def test_a_single_source_cannot_be_split():
    with pytest.raises(ValueError, match="too few"):
        ParallelCorpus([("a", "b")] * 9).split(2)


def test_a_sample_is_seeded_and_in_order(corpus):
    sample = corpus.sample(40, seed=1)
    assert len(sample) == 40
    assert list(sample) == [pair for pair in PAIRS if pair in sample]
    assert sample == ParallelCorpus(PAIRS).sample(40, seed=1) != corpus.sample(40, seed=2)
    assert list(corpus.sample(300)) == list(corpus.sample(10**9)) == PAIRS


def test_a_fingerprint_follows_the_content_alone(corpus):
    assert corpus.fingerprint() == ParallelCorpus(PAIRS).fingerprint()
    unlike = [PAIRS, PAIRS[::-1], PAIRS[:-1], [("a\tb", "c")], [("a", "b\tc")], [("ab", "c")]]
    assert len({ParallelCorpus(pairs).fingerprint() for pairs in unlike}) == len(unlike)


def test_a_text_corpus_has_the_same_operations(write, streamed):
    sentences = [f"sentence {n}" for n in range(50)] + [""]
    text = read_text(write("a.txt", "\n".join(sentences) + "\n"))
    rest, held_out = text.split(10)
    assert (len(held_out), sorted(rest + held_out)) == (10, sorted(sentences))
    assert text[2:4] == TextCorpus(sentences[2:4])
    assert text.fingerprint() == TextCorpus(sentences).fingerprint() != rest.fingerprint()


def test_memory_does_not_grow_with_the_files(write, monkeypatch):
    monkeypatch.setattr(storage, "MEMORY_BUDGET", 100_000)

    def peak(count):
        files = [write(name, "".join(f"{n:060}\n" for n in range(count))) for name in "ab"]
        tracemalloc.start()
        corpus = read_parallel(*files)
        train, held_out = corpus.split(10)
        assert len((train + held_out).reversed().without(held_out).sample(10)) == 10
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(25_000) < 1.3 * peak(5_000)


def test_a_frame_gives_its_columns():
    frame = pd.DataFrame({"id": [1, 2], "French": ["oui", "non"], "English": ["yes", "no"]})
    expected = [("yes", "oui"), ("no", "non")]
    assert list(ParallelCorpus(frame, columns=("english", "FRENCH"))) == expected
    assert list(ParallelCorpus(frame, columns=(2, 1))) == expected
    assert list(ParallelCorpus(frame[["English", "French"]])) == expected
    assert list(ParallelCorpus(pd.DataFrame(expected))) == expected
    assert list(ParallelCorpus(frame.to_numpy(), columns=(2, 1))) == expected
    with pytest.raises(CorpusError, match=r"'French', 'English', 'German'.*columns"):
        ParallelCorpus(frame.assign(German=["ja", "nein"]))


def test_a_cell_that_pandas_lost_is_not_read_as_nan():
    with pytest.raises(CorpusError, match=r"Row 1 holds nan.*keep_default_na"):
        ParallelCorpus(pd.DataFrame({"en": ["yes", float("nan")], "fr": ["oui", "ND"]}))


def test_a_hugging_face_data_set_gives_its_languages():
    class Dataset:
        column_names = ("id", "translation")

        def __iter__(self):
            yield {"id": "0", "translation": {"en": "yes", "fr": "oui"}}

    assert list(ParallelCorpus(Dataset())) == [("yes", "oui")]
    assert list(ParallelCorpus(Dataset(), columns=("fr", "en"))) == [("oui", "yes")]


@pytest.mark.parametrize(
    "rows",
    ["a.tsv", ["ab"], [("a",)], [("a", "b"), ("a", "b", "c")], [("a", None)], {"ab": "c"}, [3]],
)
def test_what_is_not_pairs_is_refused(rows):
    with pytest.raises(CorpusError):
        ParallelCorpus(rows)


@pytest.mark.parametrize("sentences", ["a sentence", [("a", "b")], pd.DataFrame({"text": ["a"]})])
def test_what_is_not_sentences_is_refused(sentences):
    with pytest.raises(CorpusError):
        TextCorpus(sentences)


def test_reading_imports_nothing_heavy():
    code = "import sys, kerasmt.datasets, kerasmt.cli.corpus; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"keras", "tensorflow", "pandas", "numpy", "openpyxl"}.isdisjoint(loaded)


def test_a_mixture_has_the_shares_asked_for_and_leaves_nothing_out():
    large, little = (
        ParallelCorpus((f"{tag}{n}", tag) for n in range(count))
        for tag, count in [("a", 90), ("b", 12)]
    )
    mixture = ParallelCorpus.mixed([large, little], [3, 1])
    assert (len(mixture), mixture.targets.count("a"), mixture.targets.count("b")) == (120, 90, 30)
    assert {mixture.sources.count(source) for source in little.sources} == {2, 3}
    assert mixture == ParallelCorpus.mixed([large, little], [0.75, 0.25])
    assert mixture != ParallelCorpus.mixed([large, little], [3, 1], seed=1)
    for corpora, weights in [([large], [1, 2]), ([large, little], [1, 0]), ([large[:0]], [1])]:
        with pytest.raises(ValueError, match=r"weight|not empty"):
            ParallelCorpus.mixed(corpora, weights)
