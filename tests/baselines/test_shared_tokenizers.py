"""Baselines that take a neural model's tokenizer, and so predict that model's tokens."""

import numpy as np
import pytest

from kerasmt.baselines import IBMModel2, KneserNey, load
from kerasmt.baselines.mixture import Mixture
from kerasmt.corpora import CorpusError
from kerasmt.text import CharacterTokenizer, SubwordTokenizer, WhitespaceTokenizer, WordTokenizer

TRAIN = ["The cat sat, twice.", "The dog sat.", "A cat ran, once.", "the <unk> ran"]
TEST = ["The bird sat, twice!", "", "猫 </s> ran"]


@pytest.fixture(scope="module", params=["word", "character", "subword"])
def tokenizer(request):
    if request.param == "subword":
        return SubwordTokenizer.learn(TRAIN, 300)
    kind = WordTokenizer if request.param == "word" else CharacterTokenizer
    return kind.learn(TRAIN, lowercase=True, min_count=2)


def test_there_is_one_prediction_for_each_token_and_end(tokenizer):
    tokens = int(sum(tokenizer.encode(TEST).lengths)) + len(TEST)
    assert len(KneserNey.from_corpus(TRAIN, tokenizer=tokenizer).token_log_probs(TEST)) == tokens
    ibm = IBMModel2.from_corpus(
        zip(TRAIN, TRAIN, strict=True), source_tokenizer=tokenizer, target_tokenizer=tokenizer
    )
    assert np.log(ibm.perplexity(TEST, TEST)) == pytest.approx(-sum(ibm.score(TEST, TEST)) / tokens)


def test_rare_words_train_the_unknown_word():
    tokenizer = WhitespaceTokenizer(["a", "b"])
    model = KneserNey.from_corpus(["a x", "a y", "a z", "a b"], order=2, tokenizer=tokenizer)
    after_a = np.exp([model.token_log_probs(f"a {word}")[1] for word in ("new", "b", "a", "")])
    assert after_a.argmax() == 0
    assert after_a.sum() == pytest.approx(1)


def test_the_tokenizer_is_saved_with_the_model(tokenizer, tmp_path):
    model = KneserNey.from_corpus(TRAIN, order=3, tokenizer=tokenizer)
    model.save(tmp_path / "lm.npz")
    again = load(tmp_path / "lm.npz")
    assert again.tokenizer.fingerprint() == tokenizer.fingerprint()
    assert again.score(TEST).tolist() == model.score(TEST).tolist()


def test_an_arpa_file_asks_for_the_tokenizer_that_cut_its_tokens(tokenizer, tmp_path):
    model, path = KneserNey.from_corpus(TRAIN, order=3, tokenizer=tokenizer), tmp_path / "lm.arpa"
    model.to_arpa(path)
    again = KneserNey.from_arpa(path, tokenizer=tokenizer)
    np.testing.assert_allclose(again.score(TEST), model.score(TEST))
    with pytest.raises(CorpusError, match="tokenizer="):
        load(path)
    with pytest.raises(ValueError, match="must have the same words"):
        KneserNey.from_arpa(path, tokenizer=WhitespaceTokenizer(["other"]))


def test_a_mixture_takes_tokenizers_that_cut_alike_and_no_others():
    plain = KneserNey.from_corpus(TRAIN)
    shared = KneserNey.from_corpus(TRAIN, tokenizer=WhitespaceTokenizer.learn(TRAIN))
    np.testing.assert_allclose(Mixture([shared, plain]).score(TEST), plain.score(TEST))
    lowering = WhitespaceTokenizer(plain.tokenizer.get_vocabulary()[2:], lowercase=True)
    with pytest.raises(ValueError, match="unlike tokenizers"):
        Mixture([plain, KneserNey.from_corpus(TRAIN, tokenizer=lowering)])
