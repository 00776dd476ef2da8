"""The papers' tables, at a tiny size."""

from types import SimpleNamespace

import numpy as np
import pytest

import kerasmt
from benchmarks.tables import Experiment, perplexity
from kerasmt.rescoring.nbest import Hypothesis, NBestList, NBestLists
from tests import quick, small

pytestmark = pytest.mark.slow

TEST = small.counting(6, seed=2) + kerasmt.ParallelCorpus([("One, seven", "Un, sept")])


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    corpora = small.counting(60), small.counting(6, seed=1), {"test": TEST}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quick.Task, "fit", quick.short_fit)
        yield Experiment(
            tmp_path_factory.mktemp("tables"), *corpora, epochs=1, hidden_dim=8, n_best=2
        )


def test_every_system_predicts_the_same_tokens(experiment):
    tokens = sum(len(text.replace(",", " ,").split()) + 1 for text in TEST.targets)
    fingerprints = set()
    for system in experiment.systems.values():
        translates = hasattr(system, "source_tokenizer")
        fingerprints.add(
            (system.target_tokenizer if translates else system.tokenizer).fingerprint()
        )
        total = system.score(*(TEST.sources, TEST.targets)[1 - translates :]).sum()
        assert perplexity(system, TEST) == pytest.approx(np.exp(-total / tokens), rel=1e-5)
    assert (len(experiment.systems), len(fingerprints)) == (8, 1)


def test_the_tables_are_written_and_a_second_run_only_reads_them(experiment, monkeypatch):
    text = experiment.write()
    assert text.count("| RCTM II |") == 2
    assert "| RCTM II and a word penalty |" in text
    monkeypatch.delitem(vars(experiment), "systems")
    monkeypatch.delattr(Experiment, "network")
    assert experiment.write() == text


def test_a_model_that_knows_nothing_cannot_borrow_the_decoders_choice(tmp_path):
    pairs = kerasmt.ParallelCorpus((f"source {n}", f"a b c d {n}") for n in range(40))
    wrong = [Hypothesis(f"v w x y {letter}", total=-2.0) for letter in "efg"]
    lists = NBestLists(
        NBestList(n, [Hypothesis(truth, total=-1.0), *wrong])
        for n, truth in enumerate(pairs.targets)
    )
    experiment = Experiment(tmp_path, pairs, pairs, {"test": pairs})
    clueless = SimpleNamespace(score=lambda sentences: np.zeros(len(sentences)))
    experiment.systems = {"RCTM I": clueless, "RCTM II": clueless}
    experiment.lists = lambda *_: lists
    bleu = {name: round(row["test"]) for name, row in experiment.rescoring().items()}
    assert bleu["Attention's first choice"] == bleu["Attention, RCTM II and a word penalty"] == 100
    assert bleu["RCTM I and a word penalty"] < 60
