import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from kerasmt.baselines import IBMModel2, KneserNey
from kerasmt.cli import application
from kerasmt.cli.rescore import rescore
from kerasmt.rescoring.nbest import read_nbest

TRUTHS = ["the cat sat down here", "a dog ran off again"]
SOURCES = ["le chat assis bas ici", "un chien couru loin encore"]
MOSES = """\
0 ||| cat the sat down here ||| tm= -1 ||| -1
0 ||| the cat sat down here ||| tm= -2 ||| -2
1 ||| a dog ran off again ||| tm= -1 ||| -1
1 ||| a ran dog off again ||| tm= -3 ||| -3
"""
TABLE = """\
utterance,text,acoustic
b,,-1
b,a dog ran off again,-2
a,the cat sat down here,-1
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    KneserNey.from_corpus(TRUTHS * 3, order=3).to_arpa("lm.arpa")
    IBMModel2.from_corpus(zip(SOURCES, TRUTHS, strict=True)).save("ibm.npz")
    (tmp_path / "lists").write_text(MOSES)
    (tmp_path / "table.csv").write_text(TABLE)
    (tmp_path / "sources").write_text("\n".join(SOURCES))
    (tmp_path / "truths").write_text("\n".join(TRUTHS))
    (tmp_path / "keyed").write_text(f"a {TRUTHS[0]}\nb {TRUTHS[1]}\nc unheard\n")


def run(arguments):
    app = typer.Typer()
    app.command()(rescore)
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize("models", ["--model lm.arpa", "--model ibm.npz --source sources"])
def test_the_best_hypotheses_go_to_standard_output(models):
    assert run(f"{models} --n-best lists").stdout.splitlines() == TRUTHS


def test_tuned_weights_are_saved_and_used_again(tmp_path):
    common = "--model lm.arpa --n-best table.csv --weights w.json"
    tuned = run(f"{common} --references keyed --tune --metric WER")
    assert tuned.stdout.split() == [
        *("first-best", "WER", "50.00", "rescored", "WER", "0.00", "oracle", "WER", "0.00")
    ]
    assert "Left out 1 of the references" in tuned.stderr
    assert run(common).stdout == f"b\t{TRUTHS[1]}\na\t{TRUTHS[0]}\n"
    summary = json.loads(run(f"{common} --references keyed --json").stdout)
    assert (summary["metric"], summary["first_best"], summary["rescored"]) == ("wer", 50, 0)
    assert summary["weights"] == json.loads((tmp_path / "w.json").read_text())["weights"]


def test_a_doubt_is_one_plain_line(tmp_path, capsys):
    (tmp_path / "lists").write_text(MOSES.replace("tm= -2", ""))
    assert application.run(["rescore", "--model", "lm.arpa", "--n-best", "lists"]) == 0
    assert capsys.readouterr().err.startswith("Warning: lists, line 2: the feature 'tm' is missing")


def test_results_can_go_to_files(tmp_path):
    result = run("--model lm.arpa --n-best lists --output best --n-best-output sorted.gz")
    assert result.stdout == ""
    assert (tmp_path / "best").read_text().splitlines() == TRUTHS
    assert [each.hypotheses[0].text for each in read_nbest("sorted.gz")] == TRUTHS


def test_a_hypothesis_stays_one_harmless_line(tmp_path):
    (tmp_path / "lists").write_text("0 ||| [red]a&#xA;b\x1b[2J ||| ||| 0\n")
    assert run("--model lm.arpa --n-best lists").stdout == "[red]a b\\x1b[2J\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--tune", "--tune needs --references"),
        ("--feature total", "needs --tune"),
        ("--references keyed", "lists, line 3: .* 3 references for 2 lists.* from keyed"),
        ("--model ibm.npz", "--source"),
        ("--model ./lm.arpa", "Two models are called lm.arpa"),
        ("--output lists", "would replace it"),
        ("--references truths --tune --feature lm", "no feature 'lm'. They have total, tm"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        run(f"--model lm.arpa --n-best lists {arguments}")


def test_importing_the_command_loads_no_metric():
    script = (
        "import sys, kerasmt.cli.rescore; sys.exit(bool({'numpy', 'sacrebleu'} & {*sys.modules}))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
