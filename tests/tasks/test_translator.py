import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kerasmt
from kerasmt.kernels.tensors import ON_TENSORFLOW
from tests import small

PAIRS = small.counting(30, seed=5, longest=3)


def test_a_string_gives_a_string_and_a_list_a_list(translator):
    assert translator.translate("two five") == "deux cinq"
    assert translator.translate(["one two three", "", " \t", "FOUR"]) == [
        "un deux trois",
        "",
        "",
        "quatre",
    ]
    assert translator.translate([]) == []


def test_batch_company_changes_nothing(translator):
    assert translator.translate(PAIRS.sources) == list(map(translator.translate, PAIRS.sources))
    alone = [translator.score(*pair) for pair in PAIRS]
    np.testing.assert_allclose(translator.score(PAIRS.sources, PAIRS.targets), alone, atol=1e-4)


def test_perplexity_counts_the_end_symbol_and_no_smoothing(translator):
    tokens = translator.target_tokenizer.encode(PAIRS.targets).lengths.sum() + len(PAIRS)
    expected = math.exp(-translator.score(PAIRS.sources, PAIRS.targets).sum() / tokens)
    assert translator.perplexity(PAIRS) == pytest.approx(expected, rel=1e-5)
    for batch_size in (1, 7):
        logs = translator.evaluate(PAIRS, batch_size=batch_size, verbose=0, return_dict=True)
        assert logs["perplexity"] == pytest.approx(expected, rel=1e-4)
        assert logs["loss"] > math.log(expected) + 0.1


@pytest.mark.parametrize("options", [{}, {"beam_size": 1000}, {"method": "sample", "seed": 0}])
def test_candidates_are_distinct_ranked_and_carry_the_scorers_figure(translator, options):
    found = translator.candidates("two five", n=8, length_penalty=0, max_length=4, **options)
    assert found[0].text == "deux cinq"
    assert len({each.text for each in found}) == len(found) == 8
    log_probs = [each.log_prob for each in found]
    assert log_probs == sorted(log_probs, reverse=True) == [each.score for each in found]
    again = translator.score_tokens(["two five"] * 8, [each.token_ids for each in found])
    np.testing.assert_allclose(again, log_probs, atol=1e-3)


def test_sampling_follows_its_seed_and_top_k(translator):
    def draw(**options):
        return translator.candidates("one two", method="sample", temperature=2.0, **options)

    assert draw(seed=1) == draw(seed=1) != draw(seed=2)
    assert [each.text for each in draw(top_k=1)] == [translator.translate("one two", beam_size=1)]


def test_a_hypothesis_at_the_length_limit_is_returned_unfinished(translator):
    best = translator.candidates("one two three", n=1, max_length=2)[0]
    assert (best.text, best.finished) == ("un deux", False)


@pytest.mark.tensorflow
def test_changing_shapes_trace_nothing_anew(translator, monkeypatch):
    translator.translate("one")
    traced = []  # a graph calls `encode` only as it is traced
    monkeypatch.setattr(translator.backbone, "encode", traced.append)
    for count in range(1, 12):
        translator.translate([" ".join(["one"] * count)] * count, beam_size=count)
    assert not traced


@pytest.mark.tensorflow
def test_search_sees_few_widths_and_finds_what_it_would_without_padding(translator, monkeypatch):
    search, widths = translator._inference._beam, set()

    def watched(source_ids, *options):
        widths.add(source_ids.shape[1])
        found = search(source_ids, *options)
        plain = search(source_ids[:, : np.count_nonzero(source_ids) + 1], *options)
        np.testing.assert_array_equal(found.token_ids, plain.token_ids)
        np.testing.assert_allclose(found.log_probs, plain.log_probs, atol=1e-4)
        return found

    monkeypatch.setattr(translator._inference, "_beam", watched)
    for count in range(1, 16):
        translator.translate(" ".join(["one"] * count))
    assert widths == ({4, 8, 12, 16} if ON_TENSORFLOW else {8, 16})


@pytest.mark.slow
def test_threads_get_the_results_of_calls_in_turn(translator, preset):
    untraced = kerasmt.Translator.from_preset(preset)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(untraced.translate, PAIRS.sources)) == translator.translate(
            PAIRS.sources
        )


def test_encode_gives_a_vector_a_sentence_in_order(translator):
    vectors = translator.encode(["one two three", "four", "one two three"])
    assert vectors.shape == (3, 96)
    np.testing.assert_allclose(vectors[1], translator.encode("four"), atol=1e-5)
    np.testing.assert_allclose(vectors[0], vectors[2], atol=1e-5)


def test_align_weighs_the_source_for_each_target_token(translator):
    source, target, weights = translator.align("one two three")
    assert source == ["▁one", "▁two", "▁three", "</s>"]
    assert target == ["▁un", "▁deux", "▁trois", "</s>"]
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-5)
    assert translator.align("one two", "cinq").weights.shape == (2, 3)


def test_back_translation_keeps_the_real_text_as_the_target(translator):
    assert list(translator.back_translate(["one two", ""])) == [("un deux", "one two")]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.translate(["one", "one " * 1025]), "2 has 1,02. tokens.*1,024"),
        (lambda model: model.score("one", "un " * 1025), "Target 1 has.*1,024"),
        (lambda model: model.translate("x" * 1_000_001), "1 MB"),
        (lambda model: model.translate("one", beam_size=1001), "from 1 to 1,000"),
        (lambda model: model.score(["one"], []), "1 sources but 0 targets"),
        (lambda model: model.fit([]), "empty"),
        (lambda model: model.fit(iter([(["a"], ["b"])]), epochs="auto"), "needs a corpus"),
    ],
)
def test_input_past_a_limit_is_refused(translator, call, message):
    with pytest.raises(ValueError, match=message):
        call(translator)


@pytest.mark.slow
def test_chinese_trains_on_fifty_pairs_and_gets_its_own_bleu():
    digits = dict(zip(small.NUMBERS, "一二三四五", strict=True))
    sources = small.counting(50).sources
    corpus = kerasmt.ParallelCorpus((s, "".join(map(digits.get, s.split()))) for s in sources)
    model = kerasmt.Translator.from_corpus(
        corpus, "cho", cell="rnn", embedding_dim=16, hidden_dim=32, seed=0
    )
    model.compile(learning_rate=0.02, label_smoothing=0.0)
    model.fit(corpus, epochs=20, batch_size=8, verbose=0)
    result = kerasmt.evaluate(model, corpus)
    assert "tok:zh" in result.signature
    assert result.bleu > 30
