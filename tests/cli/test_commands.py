import io
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import kerasmt
from kerasmt.callbacks import Resume
from kerasmt.cli.application import run
from kerasmt.cli.training_run import TrainingRun
from kerasmt.prose.results import Draft
from tests import small

pytestmark = pytest.mark.slow

PAIRS = small.counting(40, seed=3, longest=6)
TINY = "--set hidden_dim=8 embedding_dim=8 tokenizer=word --seed 1"


@pytest.fixture
def command(capsys, monkeypatch, tmp_path, preset):
    """Runs in a folder that has `pairs.tsv`, `a.en`, `a.fr` and the preset `counting`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "counting").symlink_to(preset)
    small.write_pairs(tmp_path / "pairs.tsv", PAIRS)
    (tmp_path / "a.en").write_text("\n".join(PAIRS.sources) + "\n")
    (tmp_path / "a.fr").write_text("\n".join(PAIRS.targets) + "\n")

    def call(line, *more, stdin="", status=0):
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode(errors="surrogateescape")))
        )
        found, printed = run([*line.split(), *more]), capsys.readouterr()
        assert bool(found) == bool(status), printed.err
        return printed

    return call


@pytest.fixture
def loaded(translator, monkeypatch):
    """Spares each command the tracing of a new model."""
    monkeypatch.setattr(kerasmt.Translator, "from_preset", lambda _: translator)


def test_translate_writes_a_line_for_each_line(command, loaded):
    assert command("translate --model counting", "one two", "five").out == "un deux\ncinq\n"
    piped = command("translate --model counting", stdin="\ufeffone\r\n\r\ntwo\u2028two\nfive").out
    assert [piped.split("\n")[line] for line in (0, 1, 3, 4)] == ["un", "", "cinq", ""]


@pytest.mark.parametrize("method", ["", "--sample --seed 0"])
def test_n_best_output_reads_back(command, loaded, tmp_path, method):
    printed = command(f"translate --model counting --n-best 3 {method} one two").out
    (tmp_path / "list").write_text(printed, encoding="utf-8")
    lists = kerasmt.read_nbest(tmp_path / "list")
    assert len(lists) == 2
    assert [line.split(" ||| ")[:2] for line in printed.split("\n")[:4:3]] == [
        ["0", "un"],
        ["1", "deux"],
    ]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("one " * 1100, "Line 101 has"),
        ("caf\udce9", "line 101: not valid"),
        ("a" * 1_100_000, "line 101: longer"),
    ],
    ids=["many tokens", "not UTF-8", "many bytes"],
)
def test_the_lines_before_a_bad_one_are_translated(command, loaded, bad, message):
    printed = command("translate --model counting", stdin="one\n" * 100 + f"{bad}\ntwo\n", status=1)
    assert printed.out == "un\n" * 100
    assert message in printed.err


def test_translate_takes_an_ensemble_and_constraints(command, loaded):
    line = "translate --model counting --model counting --prefix cinq --no-repeat-ngram-size 2"
    assert [text[:4] for text in command(line, "one two", "one").out.splitlines()] == ["cinq"] * 2
    assert command("translate --model counting --sample --top-p 0.1 two").out == "deux\n"


def test_a_translation_with_breaks_stays_one_record(command, loaded, translator, monkeypatch):
    monkeypatch.setattr(translator, "_drafts", lambda *_: [[Draft("a\nb\tc \x1b[2J [red]")]])
    assert command("translate --model counting x").out == "a b c \\x1b[2J [red]\n"


def test_score_prints_the_models_scores(command, loaded, translator):
    printed = np.array(command("score --model counting a.en a.fr").out.split(), float)
    np.testing.assert_allclose(printed, translator.score(PAIRS.sources, PAIRS.targets), atol=1e-5)


@pytest.mark.parametrize("line", ["score --model counting", "evaluate --model counting --test"])
def test_a_table_is_read_in_the_models_direction(command, loaded, translator, monkeypatch, line):
    monkeypatch.setattr(translator, "languages", ("en", "fr-CA"))
    small.write_pairs(Path("turned.tsv"), [("French", "English"), *PAIRS.reversed()])
    right, turned = command(f"{line} a.en a.fr"), command(f"{line} turned.tsv")
    assert turned.out == right.out
    assert "the source in turned.tsv is English" in turned.err
    assert "Warning" not in right.err
    wrong = command(f"{line} a.fr a.en")
    assert "a.fr is given as the source" in wrong.err
    assert command(f"{line} turned.tsv --columns 0 1").out == wrong.out != right.out


@pytest.mark.parametrize("start", ["--languages fr en", "--from general_fr_en"])
def test_training_reads_a_table_in_the_models_direction(command, monkeypatch, start):
    runs = []
    monkeypatch.setattr(TrainingRun, "start_or_resume", lambda run, *_, **__: runs.append(run))
    small.write_pairs(Path("named.tsv"), [("en", "fr"), *PAIRS])
    command(f"train {start} --train named.tsv --validation named.tsv --output run")
    assert runs[0].corpus == runs[0].validation == PAIRS.reversed()


def test_evaluate_equals_sacrebleu_with_two_references(command, loaded, translator, tmp_path):
    (tmp_path / "b.fr").write_text("".join(f"{text} un un\n" for text in PAIRS.targets))
    (tmp_path / "out").write_text("\n".join(translator.translate(PAIRS.sources)) + "\n")
    line = "evaluate --model counting --test a.en a.fr b.fr --json --permuted --by-length"
    found = json.loads(command(line).out)
    theirs = [
        sys.executable,
        *["-m", "sacrebleu", "a.fr", "b.fr", "-i", "out", "-m", "bleu", "chrf", "-w", "4"],
    ]
    bleu, chrf = json.loads(subprocess.check_output(theirs))
    assert [found["bleu"], found["chrf"]] == pytest.approx([bleu["score"], chrf["score"]], abs=1e-3)
    assert found["signature"] == bleu["signature"]
    assert found["permuted_perplexity"] > found["perplexity"]
    assert sum(bucket["sentences"] for bucket in found["by_length"]) == len(PAIRS)


def test_evaluate_compares_two_models(command, loaded):
    printed = command("evaluate --model counting --model counting --test pairs.tsv --json").out
    assert [figures["bleu_p_value"] for figures in json.loads(printed).values()] == [None, 1.0]
    lines = command("evaluate --model counting --model counting --test pairs.tsv --by-length").out
    second = lines[lines.index("counting (2)") :].splitlines()[1:]
    assert all(line.startswith("  ") for line in second)
    assert "bleu_p_value" in "".join(second).partition("source words")[0]


def test_evaluate_refuses_a_bare_backbone(command, translator):
    translator.backbone.save("backbone.keras")
    refusal = command("evaluate --model backbone.keras --test pairs.tsv", status=1).err
    assert f"a bare {type(translator.backbone).__name__}, with no tokenizers" in refusal


def test_train_leaves_a_preset_resumes_and_refuses_other_settings(command, tmp_path):
    line = "train --model cho --set cell=rnn --train a.en a.fr --validation pairs.tsv --output run"
    line += f" {TINY}"
    first = command(f"{line} --epochs 1")
    assert first.out == ""
    assert "40 of 40 validation sources also occur" in first.err
    second = command(f"{line} --epochs 2").err
    assert "Epoch 2/2" in second
    assert "Epoch 1/2" not in second
    assert "over already" not in second
    assert "over already" in command(f"{line} --epochs 2").err
    assert "other settings: dropout" in command(f"{line} --set dropout=0.1", status=1).err
    command("export --model run --output served")
    assert "score" in tf.saved_model.load(tmp_path / "served").signatures


def test_a_run_that_stopped_before_its_first_checkpoint_starts_afresh(command, monkeypatch):
    line = f"train --model feedforward --train a.fr --epochs 1 {TINY} --set dropout=0.3 --output"
    command(line, "unbroken")
    with monkeypatch.context() as patch:
        patch.setattr(Resume, "_save", lambda *_, **__: signal.default_int_handler(0, None))
        command(line, "killed", status=130)
    command(line, "killed")
    models = map(kerasmt.LanguageModel.from_preset, ("unbroken", "killed"))
    small.assert_same_weights(*(model.get_weights() for model in models))


def test_a_run_that_failed_before_any_step_takes_other_settings(command, tmp_path):
    (tmp_path / "long").write_text("un deux trois\n" * 9)
    line = f"train --model feedforward --train long --epochs 1 --output run {TINY} --set"
    assert "max_length=2" in command(line, "max_length=2", status=1).err
    command(line, "max_length=3")


def test_a_run_stores_a_configuration_that_repeats_and_resumes_it(command, tmp_path):
    config = 'Model = "feedforward"\ntrain = "a.fr"\noutput = "one"\nepochs = 9\n'
    config += '[set]\nhidden_dim = 8\nembedding_dim = 8\ntokenizer = "word"\nlowercase = true\n'
    (tmp_path / "run.toml").write_text(config)
    command("train --config run.toml --epochs 1 --set hidden_dim=4")
    command("train --config one/training/run.toml --output two")
    one, two = map(kerasmt.LanguageModel.from_preset, ("one", "two"))
    assert (one.backbone.options["hidden_dim"], one.tokenizer.lowercase) == (4, True)
    small.assert_same_weights(one.get_weights(), two.get_weights())
    assert "Resuming" in command("train --config one/training/run.toml --epochs 2").err
    assert list(kerasmt.plots.learning_curves("one").lines[0].get_xdata()) == [1, 2]
    for text, message in [("epoch = 3", "Did you mean 'epochs'"), ("epochs 3", "not valid TOML")]:
        (tmp_path / "run.toml").write_text(text)
        assert message in command("train --config run.toml", status=1).err


def test_train_fine_tunes_a_preset(command, translator):
    command("train --from counting --train pairs.tsv --output run --epochs 8")
    tuned = kerasmt.Translator.from_preset("run")
    assert tuned.target_tokenizer.fingerprint() == translator.target_tokenizer.fingerprint()
    assert tuned.perplexity(PAIRS) < translator.perplexity(PAIRS)


def test_train_starts_and_resumes_under_a_strategy(command):
    line = f"train --model feedforward --train a.fr --output lm --strategy mirrored {TINY}"
    command(f"{line} --epochs 1")
    assert "Epoch 2/2" in command(f"{line} --epochs 2").err


def test_the_commands_take_language_models(command):
    command(f"train --model feedforward --train a.fr --output lm --epochs 1 {TINY}")
    assert command("generate --model lm -n 3 --seed 0 un").out.count("\n") == 3
    scores = np.array(command("score --model lm a.fr").out.split(), float)
    expected = np.exp(-scores.sum() / sum(len(text.split()) + 1 for text in PAIRS.targets))
    found = json.loads(command("evaluate --model lm --test a.fr --json").out)
    assert found["word_perplexity"] == pytest.approx(expected, rel=1e-4)
    assert "cannot translate" in command("translate --model lm one", status=1).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train --train a.en short --output run", "40"),
        ("train --train a.en absent --output run", "absent"),
        ("train --train empty empty --output run", "empty"),
        ("train --train pairs.tsv --output run --set hiden_dim=3", "hidden_dim"),
        ("train --train pairs.tsv --output run --model chow", "Did you mean 'cho'"),
        ("train --train pairs.tsv --output .", "holds other files"),
        ("train --train pairs.tsv --output run --strategy multi-worker", "TF_CONFIG"),
        ("translate --model countin one", "Did you mean counting"),
        ("translate --model counting --beam-size 1001 one", "1000"),
        ("translate --bogus", "--bogus"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(command, tmp_path, monkeypatch, line, message):
    monkeypatch.delenv("TF_CONFIG", raising=False)
    (tmp_path / "short").write_text("un\n")
    (tmp_path / "empty").touch()
    printed = command(line, status=1)
    assert printed.err.count("\n") == 1
    assert message in printed.err
    assert not (tmp_path / "run").exists()


def test_help_list_and_corpus_do_not_import_tensorflow(command):
    program = """
        import sys
        from kerasmt.cli.application import run

        assert not any(map(run, [["--help"], ["list"], ["corpus", "pairs.tsv"]]))
        assert not {"tensorflow", "keras"} & set(sys.modules)
    """
    assert "translate" in small.in_new_process(program)


@pytest.mark.parametrize("ending", ["interrupt", "closed pipe"])
def test_a_terminal_is_answered_at_once_and_the_exit_is_quiet(preset, ending):
    keyboard, terminal = pty.openpty()
    environment = {k: v for k, v in small.environment().items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    with subprocess.Popen(
        [sys.executable, "-m", "kerasmt", "translate", "--model", preset],
        stdin=terminal,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        try:
            os.write(keyboard, b"one two\n")
            assert child.stdout.readline() == b"un deux\n"
            if ending == "interrupt":
                child.send_signal(signal.SIGINT)
            else:
                child.stdout.close()
                os.write(keyboard, b"five\n")
            assert child.wait(120) == (130 if ending == "interrupt" else 1)
            assert child.stderr.read() == b""
        finally:
            child.kill()
            os.close(keyboard)
            os.close(terminal)


def test_evaluate_saves_its_translations_and_lists_the_worst(command, translator, tmp_path):
    (tmp_path / "b.en").write_text("one\ntwo\n")
    (tmp_path / "b.fr").write_text("un\nsept\n")
    printed = command(
        "evaluate --model counting --test b.en b.fr --output out.txt --worst 1 --json"
    )
    assert (tmp_path / "out.txt").read_text() == "un\ndeux\n"
    assert [(one["number"], one["reference"]) for one in json.loads(printed.out)["worst"]] == [
        (2, "sept")
    ]
    refused = command("evaluate --model counting --test b.en b.fr --output b.fr", status=1)
    assert "b.fr is given twice, and writing would replace it" in refused.err
    assert (tmp_path / "b.fr").read_text() == "un\nsept\n"


def test_train_cleans_first_and_its_file_of_options_says_so(command, tmp_path):
    small.write_pairs(tmp_path / "dirty.tsv", [*dict.fromkeys(PAIRS), ("one", "one"), PAIRS[0]])
    kept = f"kept {len(set(PAIRS))} of {len(set(PAIRS)) + 2}"
    assert kept in command(f"train --train dirty.tsv --clean --epochs 1 --output run {TINY}").err
    assert kept in command("train --config run/training/run.toml").err


def test_the_light_install_takes_a_mistyped_name_for_one(monkeypatch, capsys):
    monkeypatch.setattr("kerasmt._support.startup._is_light_install", lambda: True)
    assert run(["translate", "--model", "genral_fr_en", "Bonjour."]) == 1
    assert "Did you mean general_fr_en" in capsys.readouterr().err
