from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import BLEU, corpus_bleu

from kerasmt.rescoring import mert
from kerasmt.rescoring.sufficient_statistics import Bleu, WordErrorRate

seeds = st.integers(0, 10_000)
merit = WordErrorRate().merit


def errors(random, shape):
    return np.stack([random.integers(0, 6, shape), np.full(shape, 5)], axis=-1)


@given(seeds)
def test_no_step_on_a_fine_grid_beats_the_line_search(seed):
    random = np.random.default_rng(seed)
    scores, slopes = random.integers(-3, 4, (2, 4, 5)).astype(float)  # whole numbers, for ties
    counts = errors(random, (4, 5))

    def merit_at(step):
        return merit(mert.summed(counts, (scores + step * slopes).argmax(axis=1)))

    grid = np.arange(-7, 7, 1 / 60) + 1 / 120  # between all fractions with denominators up to 6
    assert merit_at(mert.best_step(scores, slopes, counts, merit)) == max(map(merit_at, grid))


def test_tuning_finds_hidden_weights_whatever_the_units():
    random = np.random.default_rng(0)
    features = random.normal(size=(60, 8, 3))
    is_wrong = np.arange(8) != (features @ [1, -2, 0.5]).argmax(axis=1)[:, None]
    counts = np.stack([is_wrong, np.ones_like(is_wrong)], axis=-1).astype(int)
    features *= [1e-3, 1, 1e4]
    weights = mert.tune(features, counts, merit, [np.zeros(3)], seed=0)
    assert mert.summed(counts, (features @ weights).argmax(axis=1))[0] <= 1


@given(seeds)
def test_the_oracle_has_the_fewest_errors_of_all_choices(seed):
    counts = errors(np.random.default_rng(seed), (3, 4))
    fewest = min(mert.summed(counts, list(each))[0] for each in product(range(4), repeat=3))
    assert mert.summed(counts, mert.oracle(counts, merit, np.zeros(3, int)))[0] == fewest


sentences = st.lists(st.sampled_from("abc"), max_size=7).map(" ".join)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=3))
def test_the_bleu_that_is_tuned_is_that_of_sacrebleu(pairs):
    bleu = Bleu(BLEU())
    counts = np.sum([bleu.counts(text, [reference]) for text, reference in pairs], axis=0)
    texts, references = zip(*pairs, strict=True)
    expected = corpus_bleu(texts, [references]).score
    assert bleu.merit(counts) == pytest.approx(expected)
    assert bleu.percent(counts) == expected
