import math
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasmt.baselines import KneserNey
from kerasmt.corpora import TextCorpus, read_text

START, END, UNKNOWN = 0, 1, 2  # not strings, so that no word can be mistaken for one

words = st.sampled_from(["a", "b", "c", "é", "<unk>", "<s>", "</s>"])
texts = st.lists(st.lists(words, max_size=6).map(" ".join), min_size=1, max_size=12)


class PlainKneserNey:
    """Chen and Goodman's equations on dictionaries."""

    def __init__(self, text, order):
        self.order = order
        self.vocabulary = {word for line in text for word in line.split()} | {END, UNKNOWN}
        seen = Counter(
            tokens[i : i + n]
            for tokens in ((START, *line.split(), END) for line in text)
            for n in range(1, order + 1)
            for i in range(len(tokens) - n + 1)
        )
        del seen[(START,)]
        predecessors = Counter(ngram[1:] for ngram in seen)
        self.counts = {
            ngram: count if len(ngram) == order or ngram[0] == START else predecessors[ngram]
            for ngram, count in seen.items()
        }
        self.followers = {}
        for ngram, count in self.counts.items():
            self.followers.setdefault(ngram[:-1], []).append(count)
        self.discounts = {n: self.estimate_discounts(n) for n in range(1, order + 1)}

    def estimate_discounts(self, size):
        n = Counter(count for ngram, count in self.counts.items() if len(ngram) == size)
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            found = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
            if min(found) > 0:
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def probability(self, context, word):
        lower = self.probability(context[1:], word) if context else 1 / len(self.vocabulary)
        if context not in self.followers:
            return lower
        discounts, followers = self.discounts[len(context) + 1], self.followers[context]
        count = self.counts.get((*context, word), 0)
        freed = sum(discounts[min(each, 3)] for each in followers)
        return (count - discounts[min(count, 3)] + freed * lower) / sum(followers)

    def token_log_probs(self, text):
        for line in text:
            known = [word if word in self.vocabulary else UNKNOWN for word in line.split()]
            tokens = (START, *known, END)
            for i in range(1, len(tokens)):
                yield math.log(self.probability(tokens[max(i - self.order + 1, 0) : i], tokens[i]))


@given(texts, texts, st.integers(1, 5))
def test_tiny_corpora_follow_the_equations(train, test, order):
    expected = list(PlainKneserNey(train, order).token_log_probs(test))
    np.testing.assert_allclose(KneserNey.from_corpus(train, order).token_log_probs(test), expected)


def test_estimated_discounts_follow_the_equations(zipf_text):
    train, test = zipf_text(2000, seed=0), zipf_text(30, seed=1)
    plain = PlainKneserNey(train, 4)
    assert all(each[1] != 0.5 for each in plain.discounts.values())
    found = KneserNey.from_corpus(train, 4).token_log_probs(test)
    np.testing.assert_allclose(found, list(plain.token_log_probs(test)))


@given(texts, st.lists(words, max_size=5), st.integers(1, 5))
def test_the_next_token_has_a_proper_distribution(train, context, order):
    model = KneserNey.from_corpus(train, order)
    continuations = [*model.tokenizer.get_vocabulary()[2:], "unseen", ""]
    log_probs = [
        model.token_log_probs(" ".join([*context, word]))[len(context)] for word in continuations
    ]
    assert np.isfinite(log_probs).all()
    assert np.exp(log_probs).sum() == pytest.approx(1)


@pytest.mark.skipif(not shutil.which("lmplz"), reason="KenLM's lmplz is not on the PATH")
@pytest.mark.parametrize("order", [2, 3, 5])
def test_probabilities_are_those_of_lmplz(zipf_text, tmp_path, order):
    train, test = zipf_text(6000, seed=0), zipf_text(200, seed=1)
    command = ["lmplz", "-o", str(order), "-S", "64M", "-T", tmp_path, "--arpa", tmp_path / "lm"]
    subprocess.run(command, input="\n".join(train) + "\n", text=True, check=True)
    np.testing.assert_allclose(
        KneserNey.from_corpus(train, order).token_log_probs(test),
        KneserNey.from_arpa(tmp_path / "lm").token_log_probs(test),
        atol=1e-4,
    )


def test_the_penn_treebank_gives_the_published_perplexity(real_data):
    model = KneserNey.from_corpus(read_text(real_data / "ptb/ptb.train.txt.gz"))
    test = read_text(real_data / "ptb/ptb.test.txt.gz")
    assert len(model.token_log_probs(test)) == 82_430
    assert model.perplexity(test) == pytest.approx(141.2, rel=0.002)


def test_scores_and_perplexity_add_up_the_tokens():
    model = KneserNey.from_corpus(TextCorpus(["a b c", "a c"]), order=2)
    sentences = ["a b", "", "c"]
    tokens = model.token_log_probs(sentences)
    np.testing.assert_allclose(
        model.score(sentences), [sum(tokens[:3]), tokens[3], sum(tokens[4:])]
    )
    assert model.perplexity(iter(sentences)) == pytest.approx(math.exp(-tokens.sum() / 6))
    assert [model.score("a b").item()] == model.score(["a b"]).tolist()
    assert isinstance(model.score("a b"), float)
    assert model.score([]).shape == (0,)


def test_an_accent_scores_alike_composed_or_not():
    model = KneserNey.from_corpus(["caf\u00e9 noir"])
    assert model.score("cafe\u0301") == model.score("caf\u00e9") > model.score("cafe")


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: KneserNey.from_corpus([]), ValueError, "no sentences"),
        (lambda: KneserNey.from_corpus("train.txt"), TypeError, "read_text"),
        (lambda: KneserNey.from_corpus([("a", "b")]), TypeError, "Sentence 1 is a tuple"),
        (lambda: KneserNey.from_corpus(["a"], order=0), ValueError, "from 1 to 32"),
        (lambda: KneserNey.from_corpus(["a"]).perplexity([]), ValueError, "at least one"),
        (lambda: KneserNey.from_corpus(["a"]).perplexity("a", True), ValueError, "neural"),
    ],
)
def test_a_mistake_is_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_baselines_and_rescoring_leave_tensorflow_alone():
    script = (
        "import sys, kerasmt.baselines, kerasmt.baselines.mixture, kerasmt.rescoring.rescorer\n"
        "sys.exit('tensorflow' in sys.modules or 'keras' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
