from types import SimpleNamespace

import pytest

import kerasmt
from kerasmt.evaluation.report import quality_report
from kerasmt.evaluation.search_tuning import tune_search

PAIRS = kerasmt.datasets.phrasebook().validation.sample(90)
TARGETS = dict(PAIRS)


def test_tuning_bars_loops_and_finds_the_penalty_that_gives_the_right_length():
    def translate(sources, length_penalty, no_repeat_ngram_size):
        """Its length is right at a penalty of 1.15, and without a bar it loops."""
        share = 1 + 2 * (length_penalty - 1.15) if no_repeat_ngram_size else 3
        rows = [TARGETS[source].split() for source in sources]
        return [" ".join((row * 4)[: round(share * len(row))]) for row in rows]

    model = SimpleNamespace(translate=translate, target_tokenizer=SimpleNamespace(lowercase=False))
    tune_search(model, PAIRS)
    assert (model.no_repeat_ngram_size, model.length_penalty) == (4, pytest.approx(1.15, abs=0.03))


@pytest.mark.parametrize(
    ("translate", "verdict"),
    [
        (lambda source: source, "no better than copying"),
        (lambda source: " ".join(TARGETS[source].split()[::-1]), "wrong meaning"),
        (TARGETS.get, "These scores hold"),
    ],
)
def test_the_report_says_when_a_model_is_too_weak(translate, verdict):
    report = quality_report(SimpleNamespace(translate=lambda s: list(map(translate, s))), PAIRS)
    assert verdict in report.splitlines()[-1]
    assert report.count("Reference:") == 3
