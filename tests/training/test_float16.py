"""Float16, which is the default on a GPU, resumes, moves to a CPU and survives an overflow."""

import keras
import numpy as np
import pytest

import kerasmt
from kerasmt.callbacks import Resume
from kerasmt.cli.application import run
from kerasmt.training.backend import BackendDevices
from kerasmt.training.optimizer import innermost
from tests import small

pytestmark = pytest.mark.slow

TEXT = small.counting(60).targets
EACH_WAY = pytest.mark.parametrize(
    ("first", "then"), [("mixed_float16", "float32"), ("float32", "mixed_float16")]
)


def trained(dtype, folder, epochs):
    model = small.task("feedforward", dtype=dtype)
    model.fit(TEXT, batch_size=30, epochs=epochs, callbacks=[Resume(folder)], verbose=0)
    return model


@EACH_WAY
def test_a_checkpoint_and_a_keras_file_open_in_the_other_type(first, then, tmp_path, monkeypatch):
    model = trained(first, tmp_path, 1)
    expected = innermost(model.optimizer).variables
    small.assert_same_weights(innermost(trained(then, tmp_path, 1).optimizer).variables, expected)
    assert trained(then, tmp_path, 2).optimizer.iterations == 4

    model.save(tmp_path / "a.keras")
    monkeypatch.setattr(BackendDevices, "policy", lambda *_: then)
    opened = keras.saving.load_model(tmp_path / "a.keras")
    small.assert_same_weights(innermost(opened.optimizer).variables, expected)
    opened.fit(TEXT, batch_size=30, verbose=0)
    assert opened.optimizer.iterations == 4
    assert then == "float32" or isinstance(opened.optimizer, keras.optimizers.LossScaleOptimizer)


def test_the_command_resumes_in_float16_and_then_without_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("\n".join(TEXT))
    line = "train --model feedforward --train text --output run --set hidden_dim=4 embedding_dim=4"
    for epochs, dtype in enumerate(["mixed_float16", "mixed_float16", "float32"], 1):
        assert run(f"{line} dtype={dtype} --epochs {epochs}".split()) == 0
        printed = capsys.readouterr().err
        assert dtype in printed
        assert ("Resuming" in printed) == (epochs > 1)


def test_an_overflow_on_one_replica_skips_the_step_on_all():
    with small.replicas(2):
        model = small.task("feedforward", dtype="mixed_float16")
        model.compile(keras.optimizers.SGD(0.1))
    before = model.get_weights()
    model.fit(kerasmt.TextCorpus(TEXT[:2]), sample_weight=[1e-3, 1e9], shuffle=False, verbose=0)
    small.assert_same_weights(model.get_weights(), before)
    assert np.isclose(model.optimizer.dynamic_scale.numpy(), model.optimizer.initial_scale / 2)
