import json
from types import SimpleNamespace

import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu import corpus_bleu

import kerasmt
from kerasmt.baselines import IBMModel2, KneserNey
from kerasmt.corpora import CorpusError, read_text
from kerasmt.rescoring.nbest import Hypothesis, NBestList, NBestLists, read_nbest
from kerasmt.rescoring.rescorer import Rescorer

TRUTHS = [" ".join(f"w{n}" for n in range(start, start + 6)) for start in range(20)]
SOURCES = [truth.replace("w", "s") for truth in TRUTHS]
LM = KneserNey.from_corpus(TRUTHS, order=3)


def noisy_lists(seed=0):
    """Each list holds its truth among spoilt copies, in an order that a poor decoder chose."""
    random = np.random.default_rng(seed)
    lists = []
    for line, truth in enumerate(TRUTHS):
        words = truth.split()
        texts = [truth, "", " ".join(words[:4]), " ".join([*words[:5], "zz"])]
        texts += [" ".join(random.permutation(words)) for _ in range(line % 3)]
        totals = np.sort(random.normal(size=len(texts)))[::-1]
        hypotheses = [
            Hypothesis(str(text), {"lm": random.normal()}, total)
            for text, total in zip(random.permutation(texts), totals, strict=True)
        ]
        lists.append(NBestList(line, hypotheses))
    return NBestLists(lists)


LISTS = noisy_lists()


def measure(metric, texts, truths):
    return (
        corpus_bleu(texts, [truths]).score if metric == "bleu" else 100 * jiwer.wer(truths, texts)
    )


@pytest.mark.parametrize(("metric", "perfect"), [("bleu", 100), ("wer", 0)])
def test_tuned_weights_carry_over_to_other_sentences(metric, perfect):
    rescorer = Rescorer({"lm": LM}, features=["total"]).fit(LISTS[::2], TRUTHS[::2], metric)
    assert rescorer.rerank(LISTS[1::2]) == TRUTHS[1::2]
    report = rescorer.evaluate(LISTS[1::2], TRUTHS[1::2])
    first = [each.hypotheses[0].text for each in LISTS[1::2]]
    assert report.first_best == pytest.approx(measure(metric, first, TRUTHS[1::2]))
    assert report.first_best != report.rescored == report.oracle == pytest.approx(perfect)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(["bleu", "wer"]))
def test_tuning_lands_between_the_first_best_and_the_oracle(seed, metric):
    lists = noisy_lists(seed)
    rescorer = Rescorer({}).fit(lists, TRUTHS, metric, seed=seed)
    report, sign = rescorer.tuning_report, 1 if metric == "bleu" else -1
    assert sign * report.first_best <= sign * report.rescored <= sign * report.oracle
    assert report.rescored == pytest.approx(measure(metric, rescorer.rerank(lists), TRUTHS))


def test_a_translator_gets_each_hypothesis_with_its_own_source():
    model = IBMModel2.from_corpus(zip(SOURCES, TRUTHS, strict=True))
    rescorer = Rescorer({"ibm": model})
    for each, source in zip(rescorer.rescore(LISTS, sources=SOURCES), SOURCES, strict=True):
        for found in each.hypotheses:
            assert found.features["ibm"] == pytest.approx(model.score(source, found.text))
    with pytest.raises(ValueError, match="'ibm' is a translator"):
        rescorer.rerank(LISTS)


def test_a_new_total_is_the_weighted_sum_of_the_features():
    rescorer = Rescorer({"lm": LM})
    rescorer.weights = {"total": 2, "list.lm": 3, "lm": 4, "lm.unknown_words": 5, "word_penalty": 6}
    lists = [NBestList(0, [Hypothesis("w1 zz zz", {"lm": -1}, -7)])]
    (found,) = rescorer.rescore(lists)[0].hypotheses
    score = LM.score("w1 zz zz")
    assert found.features == {"lm": -1, "new_lm": score, "lm.unknown_words": 2, "word_penalty": -3}
    assert found.total == pytest.approx(2 * -7 + 3 * -1 + 4 * score + 5 * 2 + 6 * -3)


def test_anything_with_score_will_do_and_may_rule_a_text_out():
    def score(texts, batch_size=8):
        return [0 if text in TRUTHS else -np.inf for text in texts]

    assert Rescorer({"own": SimpleNamespace(score=score)}).rerank(LISTS) == TRUTHS


def test_references_may_be_keyed_several_and_of_another_case():
    references = {line: ["Other words", TRUTHS[line].upper()] for line in reversed(range(20))}
    with pytest.warns(UserWarning, match="hypotheses are all in lower case"):
        assert Rescorer({}).evaluate(LISTS, references).oracle == 0
    assert Rescorer({}).evaluate(LISTS, references, lowercase=True).oracle == pytest.approx(100)


@pytest.mark.parametrize(("metric", "perfect"), [("bleu", 100), ("wer", 0)])
def test_the_way_a_space_or_an_accent_is_typed_is_no_error(metric, perfect):
    lists = [NBestList(0, [Hypothesis("un caf\u00e9 au lait")])]
    report = Rescorer({}).evaluate(lists, ["un\u00a0cafe\u0301 au\tlait"], metric)
    assert report.first_best == pytest.approx(perfect)


def test_chinese_is_cut_into_characters_for_bleu():
    text, truth = "我们明天早上去北京", "我们明天下午去北京"
    report = Rescorer({}).evaluate([NBestList(0, [Hypothesis(text)])], [truth])
    assert report.first_best == corpus_bleu([text], [[truth]], tokenize="zh").score > 0


def test_costs_are_pointed_out_until_the_weights_are_tuned(recwarn):
    lists = [NBestList(0, [Hypothesis("a b", total=1), Hypothesis("a c", total=5)])]
    assert Rescorer({}).fit(lists, ["a b"], "wer").rerank(lists) == ["a b"]
    assert not recwarn
    with pytest.warns(UserWarning, match="as if the scores were costs"):
        Rescorer({}).rerank(lists)


def test_the_same_seed_gives_the_same_weights_and_they_come_back(tmp_path):
    rescorer, twin = (Rescorer({"lm": LM}).fit(LISTS, TRUTHS, "wer") for _ in range(2))
    rescorer.save(tmp_path / "weights.json")
    again = Rescorer.load(tmp_path / "weights.json", {"lm": LM})
    assert again.weights == twin.weights
    assert again.evaluate(LISTS, TRUTHS) == rescorer.tuning_report


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "format version 2.*Upgrade"),
        ({"models": ["other"]}, r"tuned for the models \['other'\]"),
        ({"weights": {"lm": "1"}}, "weight of 'lm' is not a number"),
        ({"weights": {"list.tm": 1}}, "no feature 'tm'"),
        ({"weights": {"word_penality": 1}}, "weight for 'word_penality'"),
        ({"weights": None}, "not a rescorer's file"),
    ],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, change, message):
    path = tmp_path / "weights.json"
    Rescorer({"lm": LM}).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        Rescorer.load(path, {"lm": LM}).rerank(LISTS)


@pytest.mark.parametrize(
    ("ids", "references", "message"),
    [
        ([0, 2], ["a", "b"], "line 2: expected the id 1, not 2"),
        ([1, 2], ["a", "b"], "line 1: expected the id 0, not 1"),
        ([0, 1], ["a"], "line 2: the id 1 has no reference"),
        ([0, 1], ["a", "b", "c"], "line 2: .* 3 references for 2 lists"),
        (["u1", "u2"], ["a", "b"], "line 1: .* keyed by id"),
        (["u1", "u2"], {"u1": "a"}, "line 2: there is no reference with the id 'u2'"),
    ],
)
def test_ids_that_do_not_match_are_an_error_with_the_line(tmp_path, ids, references, message):
    (tmp_path / "lists").write_text("".join(f"{id} ||| a ||| lm= 0 ||| 0\n" for id in ids))
    with pytest.raises(CorpusError, match=message):
        Rescorer({}).fit(read_nbest(tmp_path / "lists"), references)


@pytest.mark.parametrize(
    ("models", "error", "message"),
    [
        ([LM], TypeError, "by name"),
        ({"lm": "model.arpa"}, TypeError, "has no `score`"),
        ({"total": LM}, ValueError, "name of a feature"),
        ({"lm": SimpleNamespace(score=lambda texts: [0])}, ValueError, "shape"),
        ({"lm": SimpleNamespace(score=lambda texts: [np.nan] * len(texts))}, ValueError, "nan"),
    ],
)
def test_an_unfit_model_is_named(models, error, message):
    with pytest.raises(error, match=message):
        Rescorer(models).rerank(LISTS)


def test_figures_on_real_lists_are_those_of_sacrebleu(real_data):
    lists = read_nbest(real_data / "nbest/moses-dev5.nbest.gz")
    references = list(read_text(real_data / "nbest/moses-dev5.en.gz"))
    model = KneserNey.from_arpa(real_data / "arpa/europarl.en.5gram.arpa.gz")
    rescorer = Rescorer({"lm": model}).fit(lists, references)
    report = rescorer.tuning_report
    assert report.rescored == corpus_bleu(rescorer.rerank(lists), [references]).score
    assert report.first_best < report.rescored <= report.oracle


@pytest.mark.slow
@pytest.mark.parametrize("is_mixed", [False, True])
def test_a_dynamic_model_learns_the_chosen_hypotheses_and_not_their_rivals(tmp_path, is_mixed):
    from tests import small

    network = small.task("rnn")
    model = kerasmt.Mixture([network.dynamic(0.5)]) if is_mixed else network.dynamic(0.5)
    lines = [
        f"{n} ||| un un un ||| f= 0 ||| -50\n{n} ||| deux trois ||| f= 0 ||| 0\n" for n in range(3)
    ]
    (tmp_path / "lists").write_text("".join(lines))
    with pytest.warns(UserWarning, match="costs"):
        lists = kerasmt.Rescorer({"lm": model}).rescore(kerasmt.read_nbest(tmp_path / "lists"))
    chosen = [each.hypotheses[0].features["lm"] for each in lists]
    assert chosen == pytest.approx(network.dynamic(0.5).score(["deux trois"] * 3), abs=1e-4)
    assert chosen[0] < chosen[1] < chosen[2]
