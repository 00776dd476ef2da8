"""However a batch is divided, the update is that of the whole batch on one device."""

import functools

import keras
import numpy as np
import pytest

import kerasmt
from tests import small
from tests.small import tf

pytestmark = pytest.mark.slow

CORPUS = small.counting(17, longest=9)  # batches of 8, 8 and 1


def three_steps(name, optimizer, replicas=1, parts=1, dtype="float32"):
    with small.replicas(replicas):
        model = small.task(name, CORPUS, dtype=dtype)
        chosen = keras.optimizers.SGD(1.0, global_clipnorm=0.05) if optimizer == "sgd" else "auto"
        model.compile(
            chosen,
            gradient_accumulation_steps=parts,
            run_eagerly=bool(tf) and replicas * parts == 1,
        )
    before, text = model.get_weights(), small.text_for(model, CORPUS)
    validation = text if name == "feedforward" else None
    logs = model.fit(text, validation_data=validation, batch_size=8 // parts, verbose=0).history
    moved = np.sqrt(
        sum(np.sum((a - b) ** 2) for a, b in zip(before, model.get_weights(), strict=True))
    )
    assert optimizer != "sgd" or 0.05 < moved <= 0.1501  # clipping is active
    return model, logs


on_one_device = functools.cache(three_steps)


@pytest.mark.parametrize(
    ("name", "optimizer", "replicas", "parts"),
    [
        *((name, "sgd", 2, 1) for name in small.BACKBONES if name != "feedforward"),
        ("feedforward", "sgd", 4, 1),
        ("rctm2", "sgd", 1, 4),
        ("feedforward", "sgd", 2, 2),
        ("feedforward", "auto", 2, 1),
    ],
)
def test_replicas_and_accumulation_give_the_one_device_weights(name, optimizer, replicas, parts):
    expected, expected_logs = on_one_device(name, optimizer)
    model, logs = three_steps(name, optimizer, replicas, parts)
    small.assert_same_weights(model.get_weights(), expected.get_weights(), 1e-5)
    for key, values in expected_logs.items():
        assert logs[key] == pytest.approx(values, rel=1e-5)


def test_replicas_in_float16_stay_close_to_one_device_in_float32():
    model, _ = three_steps("rctm1", "sgd", 2, dtype="mixed_float16")
    small.assert_same_weights(
        model.get_weights(), on_one_device("rctm1", "sgd")[0].get_weights(), 2e-3
    )


def test_a_model_from_a_strategy_opens_translates_and_exports_without_one(tmp_path):
    with small.replicas(2):
        model = small.task("cho", CORPUS, cell="rnn", dropout=0.2)
    callbacks = [kerasmt.callbacks.Bleu(CORPUS), kerasmt.callbacks.Resume(tmp_path / "run")]
    model.fit(CORPUS, callbacks=callbacks, verbose=0)
    model.save(tmp_path / "model.keras")
    expected = model.translate(CORPUS.sources)
    assert keras.saving.load_model(tmp_path / "model.keras").translate(CORPUS.sources) == expected
    if not tf:
        with pytest.raises(ImportError, match="Exporting needs TensorFlow"):
            model.export(tmp_path / "export")
        return
    model.export(tmp_path / "export")
    loaded = tf.saved_model.load(tmp_path / "export")
    served = loaded.serve(tf.constant(CORPUS.sources))
    assert [text.decode() for text in served["translation"].numpy()] == expected
