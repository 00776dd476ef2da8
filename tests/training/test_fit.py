import subprocess
import sys

import keras
import numpy as np
import pytest

import kerasmt
from kerasmt.cli.application import run
from kerasmt.training import backend
from tests import small
from tests.small import tf

pytestmark = pytest.mark.slow

CORPUS, VALIDATION = small.counting(60), small.counting(20, seed=1)


def test_every_form_of_input_and_the_same_seed_give_the_same_model():
    sources, targets = CORPUS.sources, CORPUS.targets
    pipeline = (
        tf.data.Dataset.from_tensor_slices((sources, targets)).batch(7) if tf else iter(CORPUS)
    )
    weights = []
    for arguments in [(CORPUS,), (sources, targets), (pipeline,)]:
        model = small.task("cho", cell="rnn", dropout=0.3)
        model.run_eagerly = True  # two steps are quicker than a trace
        model.fit(*arguments, batch_size=30, verbose=0)
        weights.append(model.get_weights())
    small.assert_same_weights(weights[0] + weights[0], weights[1] + weights[2])
    assert not np.allclose(weights[0][0], small.task("cho", cell="rnn").get_weights()[0])


def test_history_callbacks_skipping_and_time_budget(tmp_path):
    model, best = small.task("cho", cell="rnn"), tmp_path / "best.keras"
    watch = {"monitor": "val_bleu", "mode": "max"}
    callbacks = [
        keras.callbacks.EarlyStopping(patience=1, min_delta=200, **watch),
        keras.callbacks.ModelCheckpoint(best, save_best_only=True, **watch),
        kerasmt.callbacks.Bleu(VALIDATION),
    ]
    spoilt = CORPUS + kerasmt.ParallelCorpus([("one", " "), ("one " * 101, "un")])
    with pytest.warns(UserWarning, match="Skipped 2 of 62.*1 blank and 1 longer"):
        history = model.fit(spoilt, validation_data=VALIDATION, epochs=9, callbacks=callbacks)
    logs = history.history
    assert set(logs) == {"loss", "perplexity", "val_loss", "val_perplexity", "val_bleu"}
    assert len(logs["loss"]) == 2
    assert logs["val_perplexity"][-1] == pytest.approx(model.perplexity(VALIDATION), rel=1e-4)
    assert isinstance(keras.saving.load_model(best), kerasmt.Translator)

    model.fit(CORPUS, minutes=0.01, verbose=0)
    assert float(model.optimizer.progress) > 0.2


def test_bleu_in_training_equals_the_sacrebleu_command(preset, tmp_path):
    model, pairs = kerasmt.Translator.from_preset(preset), small.counting(50, longest=7)
    (tmp_path / "references").write_text("\n".join(pairs.targets) + "\n")
    bleu = kerasmt.callbacks.Bleu(pairs, output=tmp_path / "output")
    logged = model.fit(CORPUS, callbacks=[bleu], verbose=0).history["val_bleu"][0]
    command = [sys.executable, "-m", "sacrebleu", "references", "-i", "output", "-b", "-w", "4"]
    assert 0 < logged < 100
    assert logged == pytest.approx(float(subprocess.check_output(command, cwd=tmp_path)), abs=1e-3)


def test_fine_tuning_starts_from_the_presets_own_loss(translator, preset):
    model = kerasmt.Translator.from_preset(preset, dtype="float32")
    new = kerasmt.ParallelCorpus([("six one", "six un"), ("two", "deux !")])
    first = model.fit(new, batch_size=2, verbose=0).history["perplexity"][0]
    assert first == pytest.approx(translator.perplexity(new), rel=1e-4)
    assert model.target_tokenizer.fingerprint() == translator.target_tokenizer.fingerprint()
    assert model.perplexity(new) < first


def test_a_stock_loss_and_optimiser_give_the_update_of_the_fused_loss():
    fused, stock = (small.task("feedforward") for _ in range(2))
    fused.compile(keras.optimizers.Adadelta(1.0), label_smoothing=0.1)
    loss = keras.losses.CategoricalCrossentropy(label_smoothing=0.1)
    stock.compile(keras.optimizers.Adadelta(1.0), loss, metrics=["accuracy"])
    logs = [model.fit(CORPUS.targets, batch_size=20, verbose=0).history for model in (fused, stock)]
    small.assert_same_weights(fused.get_weights(), stock.get_weights(), 1e-5)
    assert logs[0]["loss"] == pytest.approx(logs[1]["loss"], rel=1e-5)
    assert 0 < logs[1]["accuracy"][0] < 1


def test_a_loss_of_nan_stops_training_and_keeps_the_last_good_weights():
    model, text = small.task("feedforward"), CORPUS.targets

    def spoil(batch, logs):
        if batch == 2:
            model.optimizer.learning_rate = float("nan")

    spoiler = keras.callbacks.LambdaCallback(on_train_batch_end=spoil)
    with pytest.warns(RuntimeWarning, match="NaN"):
        history = model.fit(text, epochs=5, batch_size=8, callbacks=[spoiler], verbose=0)
    assert len(history.epoch) == 1
    assert np.isfinite(model.perplexity(text))


@pytest.mark.parametrize(("name", "dtype"), [("cho", "bfloat16"), ("attention", "float16")])
def test_half_precision_trains_float32_weights_and_is_not_stored(name, dtype, tmp_path):
    model = small.task(name, dtype=dtype)
    before = model.perplexity(CORPUS)
    logs = model.fit(CORPUS, epochs=4, batch_size=8, verbose=0).history
    assert model.perplexity(CORPUS) < before
    assert logs["perplexity"][-1] == pytest.approx(model.perplexity(CORPUS), rel=0.05)
    assert isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer) == (dtype == "float16")
    assert {weight.dtype for weight in model.weights} == {"float32"}
    assert keras.config.dtype_policy().name == "float32"
    model.save(tmp_path / "model.keras")
    opened = keras.saving.load_model(tmp_path / "model.keras")
    assert opened.training_dtype == backend.BackendDevices().fastest_policy()


@pytest.mark.parametrize("optimizer", ["auto", "sgd"])
@pytest.mark.tensorflow
def test_the_compiled_update_equals_the_plain_one(optimizer, monkeypatch):
    compiled, function = [], tf.function

    def watched(*arguments, **options):
        compiled.append(options.get("jit_compile", False))
        return function(*arguments, **options)

    def trained():
        model = small.task("feedforward")
        model.compile(optimizer)
        model.fit(small.counting(60).targets, batch_size=10, verbose=0)
        return model.get_weights()

    monkeypatch.setattr(tf, "function", watched)
    plain = trained()
    assert not any(compiled)
    monkeypatch.setattr("kerasmt.training.tensorflow_step._FEWEST_WEIGHTS_TO_FUSE", 0)
    small.assert_same_weights(trained(), plain, tolerance=1e-5)
    assert any(compiled)


def test_automatic_epochs_are_those_of_the_command(tmp_path, capsys):
    (tmp_path / "text").write_text("\n".join(CORPUS.targets))
    line = f"train --model feedforward --train {tmp_path}/text --output {tmp_path}/run"
    assert run([*line.split(), "--set", "hidden_dim=4"]) == 0
    epochs = len(small.task("feedforward").fit(CORPUS.targets, epochs="auto", verbose=0).epoch)
    assert f"Epoch {epochs}/{epochs}" in capsys.readouterr().err
    assert epochs == 40


def test_fine_tuning_on_a_few_pairs_ends_early_and_leaves_other_words_alone(preset):
    tuned, pairs = (
        kerasmt.Translator.from_preset(preset),
        kerasmt.ParallelCorpus([("one", "un")] * 8),
    )
    bias, unseen = tuned.backbone.output_layer.bias, tuned.target_tokenizer.token_to_id("<0x00>")
    tuned.compile(learning_rate=0.01, label_smoothing=0.0)
    before = bias.numpy()[unseen]
    assert len(tuned.fit(pairs, minutes=10, verbose=0).epoch) == 6
    assert abs(bias.numpy()[unseen] - before) < 0.01  # the usual epsilon would move it by 0.03
