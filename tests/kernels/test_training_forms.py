"""The forms that stand in for Keras's layers in training, against those layers."""

import keras
import keras_hub
import numpy as np
import pytest
import tensorflow as tf

from kerasmt.kernels import xla
from kerasmt.kernels.training_forms import in_training_forms
from kerasmt.training.steps import computing_in
from tests import small
from tests.kernels.test_fast_paths import noise, with_gradients

KEEP = tf.sequence_mask([5, 2, 1], 5)


def encoder(**options):
    return keras_hub.layers.TransformerEncoder(12, 2, **options)


def built(layer, inputs):
    layer(inputs)
    for at, weight in enumerate(layer.trainable_weights):
        weight.assign(np.random.default_rng(at).normal(0, 0.5, weight.shape))
    return [inputs, *(weight.value for weight in layer.trainable_weights)]


def operations(layer, inputs, **options):
    with in_training_forms(layer):
        traced = tf.function(lambda: layer(inputs, **options), autograph=False)
        return {each.type for each in traced.get_concrete_function().graph.get_operations()}


@pytest.mark.parametrize(
    ("make", "shape", "options"),
    [
        (lambda: keras.layers.Dense(4, "tanh"), (3, 5, 8), {}),
        (lambda: keras.layers.Dense(4, use_bias=False), (3, 8), {}),
        (lambda: keras.layers.Dense(4, lambda x: keras.ops.softmax(x, 1)), (3, 5, 8), {}),
        (lambda: keras.layers.Dense(4, lora_rank=2), (3, 5, 8), {}),
        (keras.layers.LayerNormalization, (3, 5, 8), {}),
        (lambda: keras.layers.LayerNormalization(axis=1), (3, 5, 8), {}),
        (lambda: keras.layers.LayerNormalization(center=False), (3, 8), {}),
        (encoder, (3, 5, 8), {}),
        (lambda: encoder(normalize_first=True), (3, 5, 8), {"padding_mask": KEEP}),
        (encoder, (3, 5, 8), {"return_attention_scores": True}),
    ],
)
def test_values_and_gradients_are_those_of_keras(make, shape, options):
    layer, inputs = make(), 3 + noise(*shape)
    tensors = built(layer, inputs)
    expected = with_gradients(lambda: layer(inputs, **options), tensors)
    with in_training_forms(layer):
        found = with_gradients(lambda: layer(inputs, **options), tensors)
    small.assert_same_weights(found, expected, 2e-4)


def test_in_bfloat16_an_encoder_stays_close_to_float32():
    layer, inputs = encoder(normalize_first=True, activation="gelu"), noise(3, 5, 8)
    tensors = built(layer, inputs)

    def results():
        found = with_gradients(lambda: layer(inputs, padding_mask=KEEP) / 8, tensors)
        return np.concatenate([tf.cast(each, "float32") for each in found], None)

    expected = results()
    with computing_in(layer, "mixed_bfloat16"), in_training_forms(layer):
        assert 0 < np.linalg.norm(results() - expected) < 0.05 * np.linalg.norm(expected)


def test_the_forms_reach_inside_an_encoder_and_leave_it_as_it_was(monkeypatch):
    layer, inputs = encoder(dropout=0.1), noise(1, 64, 64)
    layer(inputs)
    stock = {"SelectV2", "StatelessRandomUniformV2"}
    assert not stock & operations(layer, inputs, training=True)
    monkeypatch.setattr(xla, "has_gpu", lambda: True)
    assert stock <= operations(layer, inputs, training=True)


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.05, 0.4, 0.999])
def test_dropout_has_its_rate_keeps_the_mean_and_draws_afresh(rate):
    layer, ones = keras.layers.Dropout(rate, seed=0), tf.ones((999, 1001))
    with in_training_forms(layer):
        first, second = (layer(ones, training=True).numpy() for _ in range(2))
        assert (layer(ones).numpy() == 1).all()
    share = (first == 0).mean()
    assert share == pytest.approx(rate, abs=min(0.003, rate / 4, (1 - rate) / 4))
    assert first.mean() == pytest.approx(1, abs=4 * np.sqrt(rate / (1 - rate) / first.size))
    for other in (second, np.roll(first, 1)):
        assert ((first == 0) & (other == 0)).mean() == pytest.approx(share**2, abs=0.002)
