import math
from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import poisson

from kerasmt.baselines import IBMModel1, IBMModel2, cells
from kerasmt.baselines.lengths import PoissonLength
from kerasmt.corpora import ParallelCorpus

both_models = pytest.mark.parametrize("kind", [IBMModel1, IBMModel2])


def sentences(letters, min_size=1):
    return st.lists(st.sampled_from(letters), min_size=min_size, max_size=4).map(" ".join)


corpora = st.lists(st.tuples(sentences("abc"), sentences("xy")), min_size=1, max_size=8)


def cipher(count, shuffled, seed=0):
    """Word-for-word translations with no repeated word. A share of them is shuffled."""
    random = np.random.default_rng(seed)
    pairs = []
    for length in random.integers(2, 7, count):
        source = random.choice(15, length, replace=False)
        target = random.permutation(source) if random.random() < shuffled else source
        pairs.append((" ".join(f"e{n}" for n in source), " ".join(f"f{n}" for n in target)))
    return pairs


def diagonal(i, m, k, tension):
    closeness = [math.exp(-tension * abs(i / m - j / k)) for j in range(1, k + 1)]
    return [0.08, *(0.92 * each / sum(closeness) for each in closeness)]


def plain_fast_align(pairs, iterations):
    """Dyer's model on dictionaries. The tension makes the expected distance the observed one."""
    t, tension = defaultdict(lambda: 1.0), 4.0
    for _ in range(iterations):
        counts, linked = defaultdict(float), []
        for source, target in pairs:
            e, f = [None, *source.split()], target.split()
            m, k = len(f), len(e) - 1
            for i, word in enumerate(f, 1):
                joint = np.array(diagonal(i, m, k, tension)) * [t[each, word] for each in e]
                for each, share in zip(e, joint / joint.sum(), strict=True):
                    counts[each, word] += share
                linked.append((i, m, k, joint[1:] / joint.sum()))

        def gradient(tension, linked=linked):
            total = 0
            for i, m, k, posterior in linked:
                prior = np.array(diagonal(i, m, k, tension)[1:]) / 0.92 * posterior.sum()
                total += (prior - posterior) @ abs(i / m - np.arange(1, k + 1) / k)
            return total

        totals = defaultdict(float)
        for (each, _), count in counts.items():
            totals[each] += count
        t = {pair: count / totals[pair[0]] for pair, count in counts.items()}
        tension = brentq(gradient, 0, 100)
    return t, tension, counts, totals


def test_model_1_learns_the_table_of_nltk():
    translate = pytest.importorskip("nltk.translate")
    pairs = cipher(60, shuffled=1)  # NLTK counts a word that a target repeats only once
    aligned = [translate.AlignedSent(target.split(), source.split()) for source, target in pairs]
    expected = translate.IBMModel1(aligned, 4).translation_table
    model = IBMModel1.from_corpus(pairs, iterations=4)
    for source in [None, *(f"e{n}" for n in range(15))]:
        table = model.translations(source)
        assert sum(table.values()) == pytest.approx(1)
        assert table == pytest.approx({target: expected[target][source] for target in table})


def test_model_2_follows_the_equations():
    pairs = [(source, f"{target} f0 f0") for source, target in cipher(40, shuffled=0.5)]
    t, tension, counts, totals = plain_fast_align(pairs, iterations=3)
    model = IBMModel2.from_corpus(pairs, iterations=3, smoothing=2)
    assert model.tension == pytest.approx(tension, rel=1e-4)
    for (source, target), probability in t.items():
        assert model.translations(source)[target] == pytest.approx(probability, rel=1e-3)

    words = " ".join(target for _, target in pairs).split()
    e, f = [None, "e1", "unseen", "e2"], ["f2", "unseen"]
    expected = length = poisson.logpmf(2, model._length.intercept + 3 * model._length.slope)
    for i, word in enumerate(f, 1):
        unigram = (words.count(word) + 1) / (len(words) + len(set(words)) + 1)
        smoothed = [(counts[each, word] + 2 * unigram) / (totals[each] + 2) for each in e]
        expected += math.log(np.dot(diagonal(i, 2, 3, tension), smoothed))
    assert model.score("e1 unseen e2", "f2 unseen") == pytest.approx(expected, rel=1e-4)
    bare = model.score("e1 unseen e2", "f2 unseen", length_term=False)
    assert bare == pytest.approx(expected - length, rel=1e-4)


def test_of_equally_good_sources_the_first_is_linked():
    model = IBMModel1.from_corpus([("a", "x"), ("b", "y")])
    assert model.align(["b a b a", "", "a"], ["x y", "x", ""]) == ["1-0 0-1", "", ""]


@both_models
@given(corpus=corpora, source=sentences("abq", min_size=0), m=st.integers(0, 3))
def test_the_targets_of_one_length_share_that_lengths_probability(kind, corpus, source, m):
    model = kind.from_corpus(corpus)
    words = [*model.target_tokenizer.get_vocabulary()[2:], "unseen"]
    targets = [" ".join(each) for each in product(words, repeat=m)]
    scores = model.score([source] * len(targets), targets)
    mean = model._length.intercept + model._length.slope * len(source.split())
    assert np.isfinite(scores).all()
    assert np.exp(scores).sum() == pytest.approx(poisson.pmf(m, mean))


def test_the_length_model_finds_the_line_that_made_the_data():
    random = np.random.default_rng(0)
    k = random.integers(1, 30, 50_000)
    assert PoissonLength.fit(k, random.poisson(2 + 1.3 * k)) == pytest.approx((2, 1.3), rel=0.03)


@both_models
def test_alignments_recover_a_cipher(kind):
    model = kind.from_corpus(ParallelCorpus(cipher(300, shuffled=0.7)))
    assert model.align("e1 e2 e3", "f2 f3 f1") == "1-0 2-1 0-2"
    assert model.align(["e1 e2 e3", "", "e4"], ["f3", "f1", ""]) == ["2-0", "", ""]
    assert next(iter(model.translations("e7"))) == "f7"
    assert model.translations("unseen") == {}


def test_model_2_tells_a_repeated_word_apart_by_position():
    model = IBMModel2.from_corpus(cipher(100, shuffled=0))
    assert model.align("e1 e2 e1", "f1 f2 f1") == "0-0 1-1 2-2"


def test_the_tension_follows_the_word_order():
    free, strict = (IBMModel2.from_corpus(cipher(200, shuffled)) for shuffled in (1, 0.1))
    assert free.tension < 1 < 4 < strict.tension


@both_models
def test_batches_and_block_size_change_no_score(kind, monkeypatch):
    pairs = cipher(30, shuffled=0.5)
    model = kind.from_corpus(pairs)
    alone = [model.score(source, target) for source, target in pairs]
    monkeypatch.setattr(cells, "BLOCK_CELLS", 50)
    np.testing.assert_allclose(kind.from_corpus(pairs).score(*zip(*pairs, strict=True)), alone)
    tokens = sum(len(target.split()) + 1 for _, target in pairs)
    assert model.perplexity(pairs) == pytest.approx(math.exp(-sum(alone) / tokens))
    assert model.perplexity(*zip(*pairs, strict=True)) == model.perplexity(pairs)
    assert model.score([], []).shape == (0,)


def test_blank_and_long_pairs_are_skipped_and_counted():
    with pytest.warns(UserWarning, match="Skipped 2 of 3 pairs"):
        model = IBMModel1.from_corpus([("a", "x"), ("", "y"), ("b b b", "y")], max_length=2)
    assert model.translations(None) == {"x": 1}


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda model: model.score(["a", "a"], ["x"]), ValueError, "2 sources but 1 targets"),
        (lambda model: model.score("a", "x " * 1025), ValueError, "Target 1 has 1,025 tokens"),
        (lambda model: model.from_corpus([]), ValueError, "nothing to train on"),
        (lambda model: model.from_corpus(["ax"]), TypeError, "pairs"),
        (lambda model: model.from_corpus([("a", "x")], smoothing=0), ValueError, "smoothing"),
        (lambda model: model.from_corpus([("a", "x")], iterations=0), ValueError, "iterations"),
    ],
)
def test_a_mistake_is_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake(IBMModel2.from_corpus([("a", "x")]))
