import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasmt.baselines import KneserNey
from kerasmt.baselines.mixture import Mixture

FORWARD = KneserNey.from_corpus(["a b c"] * 5, order=3)
BACKWARD = KneserNey.from_corpus(["c b a"] * 5, order=2)
UNIGRAM = KneserNey.from_corpus(["a a a b c"], order=1)
MODELS = [FORWARD, BACKWARD, UNIGRAM]
TEXT = ["a b c", "a b c", "c b a", "a a z"]

weights = st.lists(st.floats(0.01, 1), min_size=3, max_size=3)


@given(weights)
def test_each_token_gets_the_weighted_mean_of_its_probabilities(weights):
    probs = np.exp([model.token_log_probs(TEXT) for model in MODELS])
    expected = np.log(np.average(probs, axis=0, weights=weights))
    mixture = Mixture(MODELS, weights)
    np.testing.assert_allclose(mixture.token_log_probs(iter(TEXT)), expected)
    np.testing.assert_allclose(mixture.score(TEXT), expected.reshape(4, 4).sum(axis=1))


def test_no_weights_on_a_grid_beat_the_fitted_ones():
    fitted = Mixture(MODELS).fit(TEXT)
    grid = [(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)]
    assert fitted.weights.sum() == pytest.approx(1)
    assert fitted.perplexity(TEXT) <= min(Mixture(MODELS, each).perplexity(TEXT) for each in grid)


def test_mixtures_nest():
    nested = Mixture([Mixture([FORWARD, BACKWARD]), UNIGRAM])
    np.testing.assert_allclose(nested.score(TEXT), Mixture(MODELS, [1, 1, 2]).score(TEXT))


def test_a_score_does_not_depend_on_the_sentence_before():
    class Remembering:
        tokenizer, running_text = FORWARD.tokenizer, True

        def token_log_probs(self, sentences):
            first, rest = sentences[:1], sentences[1:]
            return np.append(FORWARD.token_log_probs(first), BACKWARD.token_log_probs(rest))

    mixture = Mixture([Mixture([Remembering()]), UNIGRAM])
    np.testing.assert_allclose(mixture.score(TEXT), Mixture([FORWARD, UNIGRAM]).score(TEXT))
    assert mixture.perplexity(TEXT) != pytest.approx(Mixture([FORWARD, UNIGRAM]).perplexity(TEXT))


def test_dynamic_evaluation_goes_to_the_models_that_have_it():
    class Adapting:
        tokenizer, token_log_probs = FORWARD.tokenizer, FORWARD.token_log_probs

        def dynamic(self):
            return BACKWARD

    found = Mixture([Adapting(), UNIGRAM]).perplexity(TEXT, dynamic=True)
    assert found == Mixture([BACKWARD, UNIGRAM]).perplexity(TEXT)
    with pytest.raises(ValueError, match="dynamically"):
        Mixture(MODELS).perplexity(TEXT, dynamic=True)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: Mixture([FORWARD, KneserNey.from_corpus(["a b"])]), ValueError, "unlike"),
        (lambda: Mixture([]), ValueError, "at least one model"),
        (lambda: Mixture({"name": FORWARD}), TypeError, "Model 1 is a str"),
        (lambda: Mixture(MODELS, [1, 1]), ValueError, "3 weights"),
        (lambda: Mixture(MODELS, [1, 1, -1]), ValueError, "negative"),
        (lambda: Mixture(MODELS).fit([]), ValueError, "at least one sentence"),
    ],
)
def test_a_mistake_is_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()
