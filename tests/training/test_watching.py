"""What a run prints and logs is true."""

import json
import re

import keras
import numpy as np
import pytest

import kerasmt
from kerasmt.training import callback_order, progress
from tests import small

pytestmark = pytest.mark.slow

TEXT = small.counting(60).targets


def test_the_logged_rate_is_the_one_applied():
    def moved_and_logged(callback):
        model = small.task("feedforward")
        bias = model.backbone.output_layer.bias
        logs = model.fit(TEXT, batch_size=60, callbacks=[callback], verbose=0).history
        return np.abs(bias.numpy()).max(), logs["learning_rate"][0]  # Adam's first step is its rate

    fixed = keras.callbacks.LearningRateScheduler(lambda _: 0.01)
    assert moved_and_logged(fixed) == pytest.approx((0.01, 0.01), rel=1e-3)
    moved, logged = moved_and_logged(keras.callbacks.ReduceLROnPlateau("loss"))
    assert logged == pytest.approx(moved, rel=1e-3)


def test_a_run_that_ends_on_its_minutes_shows_the_steps_that_it_took(capsys):
    model = small.task("feedforward")
    model.fit(TEXT * 100, batch_size=1, minutes=0.002, verbose=2)
    assert f"{int(model.optimizer.iterations)}/6000 " in capsys.readouterr().out


def test_a_long_epoch_prints_logs_and_validates_as_it_goes(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.0)
    model, unwatched = (
        small.task("feedforward", dropout=0.2),
        small.task("feedforward", dropout=0.2),
    )
    for each in (model, unwatched):
        each.compile(metrics=["accuracy"])
    callbacks = [
        kerasmt.callbacks.RunLog(tmp_path),
        kerasmt.callbacks.BestPreset(tmp_path / "best"),
    ]
    options = {"validation_data": TEXT, "validation_minutes": 1e-9, "verbose": 2}
    model.fit(TEXT, batch_size=15, callbacks=keras.callbacks.CallbackList(callbacks), **options)
    assert re.search(
        r"Step 3/4 .*- loss: [\d.]+ .* - rate: [\d.]+ - 0 min left", capsys.readouterr().out
    )
    records = list(map(json.loads, (tmp_path / "log.jsonl").read_text().splitlines()))
    assert [each["step"] for each in records if "val_loss" in each] == [2, 3, 4]
    lines = kerasmt.plots.learning_curves(tmp_path).lines
    assert [list(line.get_xdata()) for line in lines] == [[0.25, 0.5, 0.75, 1], [0.5, 0.75, 1]]
    assert list((tmp_path / "tensorboard").glob("events.*"))
    assert (
        unwatched.fit(TEXT, batch_size=15, verbose=0).history["accuracy"]
        == model.history.history["accuracy"]
    )
    small.assert_same_weights(model.get_weights(), unwatched.get_weights())


@pytest.mark.tensorflow
def test_tensorboard_works_or_its_extra_is_named(tmp_path, monkeypatch):
    model, board = (
        small.task("feedforward"),
        keras.callbacks.TensorBoard(tmp_path, histogram_freq=1),
    )
    model.fit(TEXT, validation_data=TEXT, callbacks=[board], verbose=0)
    assert {path.parent.name for path in tmp_path.rglob("events.*")} == {"train", "validation"}
    monkeypatch.setattr(callback_order, "has_tensorboard", lambda: False)
    with pytest.raises(ImportError, match=r"kerasmt\[tensorboard\]"):
        model.fit(TEXT, callbacks=[board])
