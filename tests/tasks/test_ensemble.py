import itertools

import numpy as np
import pytest

import kerasmt
from tests import small
from tests.small import tf

pytestmark = pytest.mark.slow

CORPUS = small.counting(60)
SOURCES, TARGETS = ["one two", "three", "five four one"], ["un deux", "un", "cinq quatre un un"]


def members(*names, **options):
    return [small.disturbed(small.task(name, **options), seed) for seed, name in enumerate(names)]


@pytest.fixture(scope="module")
def pair():
    return members("attention", "transformer")


def test_each_token_has_the_mean_of_the_members_probabilities(pair):
    ids = pair[0].preprocessor(SOURCES, TARGETS)
    mean = np.mean([np.exp(member(ids)) for member in pair], axis=0)
    chosen = np.take_along_axis(mean, np.array(ids["target_ids"])[:, :, None], 2)[:, :, 0]
    expected = [
        np.log(row[: len(t.split()) + 1]).sum() for row, t in zip(chosen, TARGETS, strict=True)
    ]
    both = kerasmt.Ensemble(pair)
    np.testing.assert_allclose(both.score(SOURCES, TARGETS), expected, rtol=1e-4)
    assert both.perplexity(SOURCES, TARGETS) == pytest.approx(np.exp(-sum(expected) / 10), 1e-4)


@pytest.mark.parametrize("names", [("cho", "transformer"), ("rctm2", "rctm1")])
def test_search_scores_and_the_saved_model_agree(names, tmp_path):
    both = kerasmt.Ensemble(members(*names))
    for method in ("beam", "sample"):
        found = both.candidates(SOURCES[0], 4, method=method)
        scores = both.score_tokens([SOURCES[0]] * len(found), [each.token_ids for each in found])
        np.testing.assert_allclose([each.log_prob for each in found], scores, rtol=1e-4)
    if not tf:
        return
    both.export(tmp_path)
    served = tf.saved_model.load(tmp_path)
    texts = served.serve(tf.constant(SOURCES))["translation"].numpy()
    assert [text.decode() for text in texts] == both.translate(SOURCES)
    scores = served.score(tf.constant(SOURCES), tf.constant(TARGETS))["log_prob"]
    np.testing.assert_allclose(scores, both.score(SOURCES, TARGETS), rtol=1e-4)


def test_a_model_that_chooses_lengths_is_its_own_ensemble():
    (model,) = members("rctm2", num_lengths=4)
    sources, targets = [*SOURCES, "one"], [*TARGETS, "un " * 20]  # it would not try the last
    twice = kerasmt.Ensemble([model, model])
    np.testing.assert_allclose(twice.score(sources, targets), model.score(sources, targets), 1e-4)


def test_a_wide_beam_finds_the_ensemble_s_best_targets(pair):
    both, size = kerasmt.Ensemble(pair), pair[0].target_tokenizer.vocabulary_size()
    targets = [
        (*ids, 0)[:2] for m in range(3) for ids in itertools.product(range(1, size), repeat=m)
    ]
    scores = both.score_tokens(["one"] * len(targets), targets)
    best = both.candidates("one", 3, beam_size=100, max_length=2, length_penalty=0)
    assert [each.token_ids for each in best] == [targets[at] for at in np.argsort(-scores)[:3]]


def test_members_that_do_not_fit_are_refused(pair):
    with pytest.raises(
        ValueError, match=r"1 and 3 have different source tokenizers.*preprocessor="
    ):
        kerasmt.Ensemble([*pair, small.task(tokenizer="character")])
    with pytest.raises(TypeError, match="Member 2 is a LanguageModel"):
        kerasmt.Ensemble([pair[0], small.task("rnn")])
    with pytest.raises(ValueError, match="at least one"):
        kerasmt.Ensemble([])
