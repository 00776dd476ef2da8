from benchmarks.speed.against_joeynmt import Result, training_figures


def test_a_run_that_missed_the_bleu_gets_no_ratio():
    ours = {"passed": Result(1, 4.0, 40.0), "missed": Result(1, 2.0, 39.9)}
    figures = training_figures(Result(1, 40.0, 40.0), ours)
    ratios = {name: row["median"] for name, row in figures.items() if name.startswith("Times")}
    assert ratios == {"Times sooner to JoeyNMT's BLEU: passed": 10.0}
    assert figures["Validation BLEU: missed"] == {"median": 39.9}
