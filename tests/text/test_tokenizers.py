import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import kerasmt
from kerasmt.tokens.kinds import TOKENIZERS, learn_tokenizer
from kerasmt.tokens.token_ids import UNKNOWN

TEXT = ["L'école est là, n'est-ce pas ?", "Über мир, the cat sat.", "the dog sat on the cat"]


def round_trip(tokenizer, text):
    return tokenizer.decode(tokenizer.encode([text]).padded([0]))[0]


def ids(tokenizer, text):
    return tokenizer.encode([text]).values.tolist()


@pytest.fixture(scope="module")
def subwords():
    return learn_tokenizer(TEXT)


@given(st.text(st.characters(codec="utf-8"), max_size=30))
@example("👩\u200d👩\u200d👧 a\u00a0b\u202f!  ሰላም ")
@example("<s> </s> <unk> ▁a▁ \ue000\ue002 <0x41>")
@example(" a")
@example("   a ")
@example(" ")
@example("")
def test_subwords_give_any_text_back(subwords, text):
    assert min(ids(subwords, text), default=2) > UNKNOWN
    assert unicodedata.normalize("NFC", round_trip(subwords, text)) == unicodedata.normalize(
        "NFC", text
    )


@pytest.mark.parametrize("kind", TOKENIZERS)
def test_case_and_composition_are_unicodes(kind):
    tokenizer = learn_tokenizer(TEXT, kind, lowercase=True)
    assert ids(tokenizer, "L'ÉCOLE ÜBER МИР,") == ids(tokenizer, "l'e\u0301cole über мир,")
    assert round_trip(tokenizer, "ÜBER МИР,") == "über мир,"


@pytest.mark.parametrize("kind", TOKENIZERS)
def test_text_never_becomes_a_control_symbol(kind):
    tokenizer = learn_tokenizer(["a </s> <unk> b"], kind)
    assert min(ids(tokenizer, "a </s> <unk> b")) > UNKNOWN


def test_words_are_split_from_punctuation_and_rare_ones_merge():
    tokenizer = learn_tokenizer(TEXT, "word", min_count=2)
    assert set(tokenizer.get_vocabulary()[2:]) >= {"the", "cat", "sat", ","}
    assert ids(tokenizer, "the dog, sat")[1] == UNKNOWN
    assert len(ids(tokenizer, "the dog, sat")) == 4


@pytest.mark.parametrize(("kind", "size"), [("subword", 280), ("word", 6), ("character", 6)])
def test_the_vocabulary_size_is_a_ceiling(kind, size):
    assert learn_tokenizer(TEXT, kind, size).vocabulary_size() <= size
    assert learn_tokenizer(TEXT, kind, 50_000).vocabulary_size() < 1000


def test_more_characters_than_pieces_still_round_trip():
    text = "".join(map(chr, range(0x4E00, 0x5000)))
    assert round_trip(learn_tokenizer([text], vocabulary_size=300), text) == text


def test_a_larger_corpus_gets_more_pieces():
    text = kerasmt.datasets.phrasebook().train.targets
    assert learn_tokenizer(text[:50]).vocabulary_size() < learn_tokenizer(text).vocabulary_size()


def test_learning_subwords_prints_nothing(capfd):
    ids(learn_tokenizer(["quiet please"]), "quiet")
    assert capfd.readouterr() == ("", "")


def test_min_count_counts_in_the_whole_corpus_and_not_in_its_sample(monkeypatch):
    monkeypatch.setattr("kerasmt.text.preprocessor.SAMPLE_SIZE", 5)
    corpus = kerasmt.ParallelCorpus((f"a{n % 20} once{n}", "b") for n in range(40))
    found = kerasmt.text.TranslatorPreprocessor.from_corpus(corpus, tokenizer="word", min_count=2)
    assert set(found.source_tokenizer.get_vocabulary()[2:]) == {f"a{n}" for n in range(20)}
