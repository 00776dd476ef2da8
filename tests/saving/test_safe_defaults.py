"""What would give a wrong model, lose one or leak its text is refused or done right."""

import random
import unicodedata

import keras
import numpy as np
import pytest
import tensorflow as tf

import kerasmt
from kerasmt.callbacks import BestPreset
from kerasmt.cli.application import run
from kerasmt.models import AttentionEncoderDecoder, ChoEncoderDecoder
from kerasmt.training.noise import ProseNoise
from tests import small

pytestmark = pytest.mark.slow

CORPUS = small.counting(60)
SIZES = {"embedding_dim": 8, "hidden_dim": 8, "tokenizer": "whitespace", "dtype": "float32"}


@pytest.fixture(scope="module")
def model():
    return small.task("rctm1")


def test_compile_changes_only_what_it_is_given(preset):
    model = kerasmt.Translator.from_preset(preset)
    before = model.optimizer.get_config()
    model.compile(label_smoothing=0.0)
    assert model.optimizer.get_config() | {"name": ""} == before | {"name": ""}
    assert before["learning_rate"] == pytest.approx(model.backbone.peak_learning_rate / 2)


def test_a_subclass_inherits_its_parents_settings():
    class Mine(AttentionEncoderDecoder):
        pass

    assert kerasmt.Translator.from_corpus(CORPUS, Mine, **SIZES).optimizer.matrix_decay == 0.3


def test_a_subclass_that_changes_only_its_step_is_not_trained():
    class Mine(ChoEncoderDecoder):
        def step(self, token_ids, state, memory):
            features, state = super().step(token_ids, state, memory)
            return 2 * features, state

    with pytest.raises(ValueError, match="Mine overrides step but not call"):
        kerasmt.Translator.from_corpus(CORPUS, Mine, **SIZES).fit(CORPUS)


def test_weights_of_another_vocabulary_are_refused(model, tmp_path):
    other, twin = small.task("rctm1", CORPUS.reversed()), small.task("rctm1", seed=1)
    model.save_weights(tmp_path / "task.weights.h5")
    model.save(tmp_path / "task.keras")
    model.save_to_preset(tmp_path / "preset")
    for name, part in [
        ("task.weights.h5", lambda task: task),
        ("task.keras", lambda task: task),
        ("preset/model.weights.h5", lambda task: task.backbone),
    ]:
        with pytest.raises(ValueError, match="another vocabulary"):
            part(other).load_weights(tmp_path / name)
        part(twin).load_weights(tmp_path / name)
    small.assert_same_weights(twin.get_weights(), model.get_weights())


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_preset_with_damaged_weights_is_refused_or_unharmed(tmp_path, dtype):
    model = small.task("rctm1", hidden_dim=96)
    model.save_to_preset(tmp_path, weights_dtype=dtype)
    path, sound = tmp_path / "model.weights.h5", kerasmt.Translator.from_preset(tmp_path)
    whole, refusals = path.read_bytes(), 0
    for start in random.Random(0).sample(range(len(whole) - 4096), 8):
        path.write_bytes(whole[:start] + bytes(4096) + whole[start + 4096 :])
        try:
            opened = kerasmt.Translator.from_preset(tmp_path)
        except ValueError:
            refusals += 1
        else:
            small.assert_same_weights(opened.get_weights(), sound.get_weights())
    assert refusals


def test_best_preset_refuses_a_folder_with_another_model(model, tmp_path):
    def fit(task, folder):
        task.fit(CORPUS, validation_data=CORPUS, callbacks=[BestPreset(folder)], verbose=0)

    first = small.task("rctm1")
    first.save_to_preset(tmp_path / "unscored")
    for _ in range(2):
        fit(first, tmp_path / "scored")
    for task, name in [(first, "unscored"), (small.task("rctm1", seed=1), "scored")]:
        with pytest.raises(FileExistsError, match="not from this run"):
            fit(task, tmp_path / name)


@pytest.mark.parametrize("swap_on_epoch", [False, True])
def test_best_preset_saves_the_averaged_weights_that_it_scored(tmp_path, swap_on_epoch):
    model = small.task("rctm1")
    model.compile(keras.optimizers.Adam(0.05, use_ema=True, ema_momentum=0.9))
    callbacks = [BestPreset(tmp_path), keras.callbacks.SwapEMAWeights(swap_on_epoch)]
    options = {"epochs": 2, "batch_size": 8, "callbacks": callbacks, "verbose": 0}
    best = min(model.fit(CORPUS, validation_data=CORPUS, **options).history["val_perplexity"])
    assert kerasmt.Translator.from_preset(tmp_path).perplexity(CORPUS) == pytest.approx(best, 1e-4)


def test_a_runs_folder_keeps_its_paths_out_of_an_upload(tmp_path):
    pairs = small.write_pairs(tmp_path / "pairs.tsv", CORPUS)
    line = (
        f"train --model rctm1 --train {pairs} --output {tmp_path}/run --epochs 1 --set hidden_dim=8"
    )
    assert run(line.split()) == 0
    assert (tmp_path / "run/.gitignore").read_text() == "training/\n"
    shared = [file for file in (tmp_path / "run").iterdir() if file.name != "training"]
    assert not any(str(tmp_path).encode() in file.read_bytes() for file in shared)


@pytest.mark.parametrize("is_batched", [False, True])
def test_a_pipeline_gets_the_noise_that_a_corpus_does(monkeypatch, is_batched):
    seeds = []
    monkeypatch.setattr(ProseNoise, "__call__", lambda *given: seeds.append(given[-1]))
    pipeline = CORPUS.to_dataset().batch(20) if is_batched else CORPUS.to_dataset()
    model = small.task("rctm1", tokenizer="subword", prose=True)
    model.fit(pipeline, batch_size=None if is_batched else 20, verbose=0)
    assert len(set(seeds)) == 3
    model.evaluate(pipeline, verbose=0)
    assert len(seeds) == 3


def test_no_option_is_ignored(model, monkeypatch, capsys):
    for option in ({"loss_weights": [2.0]}, {"steps_per_execution": 4}):
        with pytest.raises(ValueError, match=next(iter(option))):
            model.compile(**option)
    monkeypatch.setattr(type(model), "translate", lambda _, batch: [len(batch)] * len(batch))
    assert model.predict(["one"] * 5, batch_size=2) == [2, 2, 2, 2, 1]
    command = "export --model rnn_tatoeba_fr --output nowhere --beam-size 2"
    assert run(command.split()) == 1
    assert "for a translator" in capsys.readouterr().err


def test_running_out_of_memory_names_the_device_and_the_remedy(model):
    def exhausted(batch, logs=None):
        raise tf.errors.ResourceExhaustedError(None, None, "OOM")

    stop = keras.callbacks.LambdaCallback(on_train_batch_begin=exhausted)
    with pytest.raises(MemoryError, match=r"CPU ran out of memory.*batch_tokens"):
        model.fit(CORPUS, callbacks=[stop], verbose=0)


def test_decomposed_references_score_as_composed_ones_do():
    composed = unicodedata.normalize("NFC", "Ẹ káàárọ̀ o, ẹ ṣé púpọ̀ gan-an.")
    decomposed = unicodedata.normalize("NFD", composed)
    systems = {"a": [composed], "b": [composed]}
    found = kerasmt.compare(systems, [("Hello.", decomposed)], resamples=10)
    np.testing.assert_allclose([found["a"].bleu, found["a"].chrf], 100)
    assert found.signature.endswith("unicode:NFC")
