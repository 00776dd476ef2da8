import keras
import numpy as np
import pytest

import kerasmt
from kerasmt.models import TRANSLATION_MODELS
from kerasmt.tasks import inference
from tests import small

pytestmark = pytest.mark.slow

CORPUS = small.counting(60)


def test_a_prefix_begins_its_translation_and_the_model_finishes_it(translator):
    assert translator.translate("one two three", prefix="un ") == "un deux trois"
    found = translator.translate(
        ["one two", "", "four", "two"], prefix=["cinq", "un", "", "un " * 30]
    )
    assert found[0].startswith("cinq")
    assert found[1:3] == ["", "quatre"]
    assert found[3].startswith("un " * 29)
    for method in ("beam", "sample"):
        best = translator.candidates("one two", 3, method=method, prefix="cinq")
        assert all(each.text.startswith("cinq") for each in best)
        assert best[0].log_prob == pytest.approx(
            translator.score_tokens("one two", best[0].token_ids), abs=1e-3
        )


def test_no_ngram_comes_twice(translator):
    assert translator.translate("one one one") == "un un un"
    for each in translator.candidates("one one one", no_repeat_ngram_size=2):
        pairs = list(zip(each.token_ids, each.token_ids[1:], strict=False))
        assert len(set(pairs)) == len(pairs)


def test_a_small_top_p_draws_the_greedy_translation(translator):
    found = translator.candidates("two five", method="sample", temperature=5, top_p=0.001, seed=0)
    assert [each.text for each in found] == [translator.translate("two five", beam_size=1)]


def test_draws_made_in_parts_are_those_made_at_once(translator, monkeypatch):
    options = {"method": "sample", "temperature": 3, "num_samples": 50, "seed": 1}
    whole = translator.candidates("two five", 50, **options)
    sizes, sample = [], translator._inference._sample
    monkeypatch.setattr(inference, "_TOKENS_TO_DRAW", 100)
    monkeypatch.setattr(
        translator._inference, "_sample", lambda *a: sizes.append(a[2].shape[1]) or sample(*a)
    )
    parts = translator.candidates("two five", 50, **options)
    assert [each.text for each in parts] == [each.text for each in whole]
    assert sum(sizes) == 50 > 5 * max(sizes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prefix": "un"}, "2 sources but 1 prefixes"),
        ({"prefix": ["un", "un un un"], "max_length": 2}, "Prefix 2 has 3 tokens"),
        ({"prefix": ["un", "six"]}, "Prefix 2 holds a token that the target vocabulary lacks"),
        ({"prefix": ["", "un " * 20]}, "No translation of source 2"),
        ({"no_repeat_ngram_size": -1}, "no_repeat_ngram_size must be"),
        ({"top_p": 0.5}, 'need method="sample"'),
        ({"top_p": 1.5, "method": "sample"}, "top_p must be"),
    ],
)
def test_a_search_that_cannot_be_done_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        small.task("rctm2").candidates(["one", "two"], 1, **options)


@pytest.mark.parametrize("name", TRANSLATION_MODELS)
def test_a_shared_vocabulary_is_one_table_that_stays_one(name, tmp_path):
    model = small.disturbed(small.task(name, shared_vocabulary=True, embedding_dim=4))
    assert {"one", "un"} <= set(model.source_tokenizer.get_vocabulary())
    model.save_to_preset(tmp_path)
    model.save(tmp_path / "a.keras")
    size = model.target_tokenizer.vocabulary_size()
    for each in (
        kerasmt.Translator.from_preset(tmp_path),
        keras.saving.load_model(tmp_path / "a.keras"),
    ):
        tables = [
            w
            for w in each.weights
            if len(w.shape) == 2 and w.shape[0] == size and "table" in w.path
        ]
        assert [each.backbone.output_layer.tied_to.table] == tables
        small.assert_same_weights(each.get_weights(), model.get_weights())


def test_a_given_preprocessor_is_used_as_it_is(translator):
    twin = kerasmt.Translator.from_corpus(
        CORPUS, "cho", preprocessor=translator.preprocessor, hidden_dim=4
    )
    assert twin.target_tokenizer is translator.target_tokenizer
    assert np.isfinite(twin.score("ONE", "un"))
    for options, message in [
        ({"lowercase": True}, "its own lowercase"),
        ({"shared_vocabulary": True}, "has two"),
    ]:
        with pytest.raises(ValueError, match=message):
            kerasmt.Translator.from_corpus(CORPUS, preprocessor=translator.preprocessor, **options)
