import errno
import os
import random
import signal
import subprocess
import sys
import time

import keras
import pytest

import kerasmt
from kerasmt.callbacks import BestPreset, Resume
from kerasmt.optimizers import ScheduledAdam
from kerasmt.training.checkpoint import Checkpoint
from tests import small

pytestmark = pytest.mark.slow

CORPUS = small.counting(60)
EPOCHS = 12


def run(folder, *callbacks, epochs=EPOCHS, every_minutes=4.0, corpus=CORPUS, **options):
    model = small.task(**{"name": "feedforward", "dropout": 0.2} | options)
    text, callbacks = small.text_for(model, corpus), [*callbacks, Resume(folder, every_minutes)]
    model.fit(text, epochs=epochs, batch_size=4, callbacks=callbacks, verbose=0)
    return model


def at_step(step, action):
    def hook(batch, logs):
        if int(callback.model.optimizer.iterations) == step:
            action()

    callback = keras.callbacks.LambdaCallback(on_train_batch_end=hook)
    return callback


def signal_at(step, number=signal.SIGTERM):
    return at_step(step, lambda: signal.raise_signal(number))


def stored(folder):
    return Checkpoint.parse((folder / "state.npz").read_bytes(), "state").header


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return run(tmp_path_factory.mktemp("unbroken"))


def test_a_run_stopped_by_signals_ends_as_an_unbroken_one(unbroken, tmp_path):
    for step, number in [(20, signal.SIGINT), (45, signal.SIGTERM)]:  # mid-epoch, and at an end
        with pytest.raises(KeyboardInterrupt):
            run(tmp_path, signal_at(step, number))
    resumed = run(tmp_path)
    small.assert_same_weights(resumed.get_weights(), unbroken.get_weights())
    assert resumed.history.history == unbroken.history.history
    small.assert_same_weights(run(tmp_path).get_weights(), unbroken.get_weights())


def test_a_float16_run_resumes_exactly(tmp_path):
    options = {"dtype": "mixed_float16", "epochs": 3}
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "a", signal_at(20), **options)
    small.assert_same_weights(*(run(tmp_path / name, **options).get_weights() for name in "ab"))


def test_running_text_resumes_with_its_carried_state(tmp_path):
    options = {"name": "rnn", "cell": "rnn", "running_text": True, "epochs": 3}
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "a", signal_at(2), **options)
    models = [run(tmp_path / name, **options) for name in "ab"]
    small.assert_same_weights(*(model.get_weights() for model in models))


def test_sigkill_at_any_moment_leaves_a_state_that_resumes(unbroken, tmp_path):
    program = (
        "import sys; from tests.training.test_resume import run; run(sys.argv[1], every_minutes=0)"
    )
    state, draw = tmp_path / "state.npz", random.Random(0)
    for during_a_save in (False, True):
        before = state.exists() and state.stat().st_mtime_ns
        child = subprocess.Popen([sys.executable, "-c", program, tmp_path], env=small.environment())
        try:
            while not state.exists() or state.stat().st_mtime_ns == before:
                assert child.poll() is None
                time.sleep(0.002)
            time.sleep(draw.uniform(0, 0.1))
            child.send_signal(signal.SIGSTOP)
            while during_a_save and not list(tmp_path.glob(".partial-*/*")):
                child.send_signal(signal.SIGCONT)
                time.sleep(0.001)
                child.send_signal(signal.SIGSTOP)
                assert child.poll() is None
            with pytest.raises(ValueError, match="Another run is using"):
                run(tmp_path)
        finally:
            child.kill()
            child.wait()
        assert stored(tmp_path)["epoch"] < EPOCHS
    small.assert_same_weights(run(tmp_path).get_weights(), unbroken.get_weights())
    assert not list(tmp_path.glob(".partial-*"))


def test_a_full_disk_leaves_the_last_good_state(unbroken, tmp_path, monkeypatch):
    def half_written(self, file):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    fill = at_step(40, lambda: monkeypatch.setattr(Checkpoint, "write", half_written))
    with pytest.raises(OSError, match="No space"):
        run(tmp_path, fill)
    monkeypatch.undo()
    assert stored(tmp_path)["epoch"] == 2
    small.assert_same_weights(run(tmp_path).get_weights(), unbroken.get_weights())


def test_patience_and_the_best_score_outlive_the_process(tmp_path):
    def callbacks():
        def score(epoch, logs):
            logs["val_bleu"] = [5.0, 9.0, 8.0, 7.0, 6.0, 10.0][epoch]
            weights[epoch] = scorer.model.get_weights()

        scorer = keras.callbacks.LambdaCallback(on_epoch_end=score)
        stopper = keras.callbacks.EarlyStopping("val_bleu", patience=3, mode="max")
        return scorer, stopper, BestPreset(tmp_path / "best")

    weights = {}
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "state", *callbacks(), signal_at(50))
    assert run(tmp_path / "state", *callbacks()).history.epoch == [0, 1, 2, 3, 4]
    best = kerasmt.LanguageModel.from_preset(tmp_path / "best")
    small.assert_same_weights(best.get_weights(), weights[1])


def test_a_run_with_other_settings_is_refused(tmp_path):
    run(tmp_path, epochs=1)
    before = (tmp_path / "state.npz").read_bytes()
    with pytest.raises(ValueError, match="other settings: hidden_dim"):
        run(tmp_path, hidden_dim=4)
    with pytest.raises(ValueError, match="other settings: corpus"):
        run(tmp_path, corpus=small.counting(60, seed=1))
    assert (tmp_path / "state.npz").read_bytes() == before


def test_a_run_from_before_the_optimizer_suited_the_corpus_ends_as_it_began(tmp_path):
    def fit(folder, *callbacks, optimizer="auto"):
        model = small.task("attention", cell="rnn")
        model.compile(optimizer)
        callbacks = [*callbacks, Resume(tmp_path / folder)]
        model.fit(CORPUS, epochs=2, batch_size=10, callbacks=callbacks, verbose=0)
        return model.get_weights()

    with pytest.raises(KeyboardInterrupt):
        fit("old", signal_at(3), optimizer=ScheduledAdam())
    path = tmp_path / "old" / "state.npz"
    checkpoint = Checkpoint.parse(path.read_bytes(), "state")
    del checkpoint.header["identity"]["optimizer_options"]
    with path.open("wb") as file:
        checkpoint.write(file)
    with pytest.raises(KeyboardInterrupt):
        fit("old", signal_at(8))
    small.assert_same_weights(fit("old"), fit("unbroken", optimizer=ScheduledAdam()))

    fit("new")
    with pytest.raises(ValueError, match="other settings: optimizer_options"):
        fit("new", optimizer=ScheduledAdam())


def test_another_rate_or_smoothing_is_refused_but_a_callback_may_move_the_rate(tmp_path):
    def fit(model, epochs):
        halve = keras.callbacks.LearningRateScheduler(lambda _, rate: rate / 2)
        model.fit(CORPUS.targets, epochs=epochs, callbacks=[halve, Resume(tmp_path)], verbose=0)

    model = small.task("feedforward")
    fit(model, 1)
    fit(model, 2)
    fit(small.task("feedforward"), 3)
    for option in ("learning_rate", "label_smoothing"):
        model.compile(**{option: 0.2})
        with pytest.raises(ValueError, match=f"other settings: {option}\\."):
            fit(model, 4)


@pytest.mark.parametrize("content", [b"", b"not an archive", b"\x80\x04pickle", b"PK\x03\x04cut"])
def test_a_damaged_checkpoint_is_named_with_no_advice_to_trust_it(tmp_path, content):
    (tmp_path / "state.npz").write_bytes(content)
    with pytest.raises(ValueError, match=r"state\.npz is damaged") as caught:
        run(tmp_path)
    assert "pickle" not in str(caught.value)
