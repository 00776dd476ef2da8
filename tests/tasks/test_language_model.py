import numpy as np
import pytest

from kerasmt.search import target_log_probs
from tests import small

pytestmark = pytest.mark.slow

# Each sentence tells the next, which only a state that is carried over can use.
CYCLE = ["un", "deux", "trois", "quatre"] * 200


@pytest.fixture(scope="module")
def model():
    return small.learned("rnn")


@pytest.fixture(scope="module")
def running():
    corpus = small.kerasmt.ParallelCorpus(zip(CYCLE, CYCLE, strict=True))
    model = small.task("rnn", corpus, running_text=True, hidden_dim=16)
    model.compile(learning_rate=0.05)
    model.fit(CYCLE, validation_data=CYCLE[:40], epochs=8, batch_size=4, verbose=0)
    return model


def test_token_log_probs_are_in_order_with_end_symbols(model):
    text = ["un deux trois", "", "cinq"]
    ids = model.preprocessor.encode(text)["target_ids"].padded(np.arange(3))
    table = np.array(target_log_probs(model.backbone, {"target_ids": ids})[0])
    expected = [*table[0], *table[1, :1], *table[2, :2]]
    np.testing.assert_allclose(model.token_log_probs(text), expected, atol=1e-5)
    assert model.perplexity(text) == pytest.approx(np.exp(-np.mean(expected)), rel=1e-5)


def test_running_text_carries_the_state_between_sentences(running):
    assert running.perplexity(CYCLE) < 1.1  # on sentences alone, the best is 2
    logs = running.evaluate(CYCLE, verbose=0, return_dict=True)
    assert logs["perplexity"] == pytest.approx(running.perplexity(CYCLE), rel=1e-4)


def test_dynamic_evaluation_learns_only_from_the_past_and_keeps_the_weights(model):
    text, before = ["cinq cinq cinq"] * 30, model.get_weights()
    static, dynamic = model.token_log_probs(text), model.token_log_probs(text, dynamic=True)
    np.testing.assert_allclose(dynamic[:4], static[:4], atol=1e-5)
    assert dynamic.sum() > 0.9 * static.sum()
    other_ending = model.token_log_probs([*text[:-1], "cinq cinq un"], dynamic=True)
    np.testing.assert_allclose(other_ending[:-2], dynamic[:-2], atol=1e-5)
    small.assert_same_weights(model.get_weights(), before)


def test_generate_goes_on_from_its_prompt_and_follows_its_seed(model):
    texts = model.generate(["deux un"] * 20, seed=3)
    assert all(text.startswith("deux un") for text in texts)
    assert len(set(texts)) > 1
    assert texts == model.generate(["deux un"] * 20, seed=3)
