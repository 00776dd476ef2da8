"""The fused and compiled paths against stock Keras and autodiff."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from kerasmt import layers
from kerasmt.kernels import xla
from kerasmt.kernels.top_k import top_k
from kerasmt.layers.cells import CELLS
from kerasmt.training.steps import computing_in
from tests import small

pytestmark = pytest.mark.slow

WIDTHS = pytest.mark.parametrize("width", [5, xla.SMALLEST_WORTH_COMPILING])


def noise(*shape):
    return tf.constant(np.random.default_rng(shape).normal(size=shape), "float32")


def with_gradients(function, tensors):
    @tf.function(autograph=False)
    def run():
        with tf.GradientTape() as tape:
            tape.watch(tensors)
            outputs = tf.nest.flatten(function())
            loss = sum(tf.reduce_sum(tf.sin(output)) for output in outputs)
        return [*outputs, *map(tf.convert_to_tensor, tape.gradient(loss, tensors))]

    return run.get_concrete_function()()


@WIDTHS
@pytest.mark.parametrize("cell", CELLS)
def test_the_fused_recurrence_equals_the_stock_layer_with_its_gradients(cell, width):
    layer = layers.Recurrence(3, width, cell, context_dim=2)
    layer.stock.cell.bias.assign(noise(*layer.stock.cell.bias.shape))
    inputs, context = noise(2, 6, 3), noise(2, 2)
    state = tuple(noise(2, width) * (1 + i) / 4 for i in range(len(layer.initial_state(2))))
    tensors = [inputs, context, *state, *(weight.value for weight in layer.trainable_weights)]

    def fused():
        return layer(inputs, state=state, context=layer.project_context(context), training=True)

    def stock():
        joined = tf.concat([inputs, tf.tile(context[:, None], (1, 6, 1))], axis=-1)
        return layer.stock(joined, initial_state=list(state))

    small.assert_same_weights(with_gradients(fused, tensors), with_gradients(stock, tensors), 1e-4)


@pytest.mark.parametrize("cell", ["gru", "gru_reset_after"])
def test_lanes_of_any_sizes_give_the_plain_loop_from_one_trace(cell):
    layer = layers.Recurrence(3, xla.SMALLEST_WORTH_COMPILING, cell)
    weights = [weight.value for weight in layer.trainable_weights]

    def results(inputs, training=True):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            outputs, (last,) = layer(inputs, training=training)
            loss = tf.reduce_sum(tf.sin(outputs)) + tf.reduce_sum(last)
        return [outputs, last, *tape.gradient(loss, [inputs, *weights])]

    fused = tf.function(results, [tf.TensorSpec((None, None, 3))], autograph=False)
    for inputs in (noise(1, 4, 3), noise(3, 1, 3), noise(5, 7, 3)):
        small.assert_same_weights(fused(inputs), results(inputs, training=False), 1e-4)


@pytest.mark.parametrize("cell", ["gru", "gru_reset_after"])
def test_in_bfloat16_the_fused_paths_stay_close_to_plain_float32(cell):
    width = xla.SMALLEST_WORTH_COMPILING
    model = keras.Sequential([layers.Recurrence(3, width, cell), layers.SoftmaxOutput(300, width)])
    recurrence, output = model.layers
    output.bias.assign(3 * noise(300))
    weights = [weight.value for layer in model.layers for weight in layer.trainable_weights]

    def losses(training):
        states = tf.reshape(recurrence(noise(16, 20, 3), training=training)[0], (-1, width))
        return output.target_losses(states, tf.range(320) % 300, 0.1, training)[1] / 20

    expected = with_gradients(lambda: losses(False), weights)
    with computing_in(model, "mixed_bfloat16"):
        found = with_gradients(lambda: losses(True), weights)
    for ours, plain in zip(found, expected, strict=True):
        assert 0 < np.linalg.norm(ours - plain) < 0.02 * np.linalg.norm(plain)


@pytest.mark.parametrize("cell", ["lstm", "gru_reset_after"])
def test_with_a_gpu_training_takes_the_stock_layer_that_calls_cudnn(cell, monkeypatch):
    layer, inputs, calls = layers.Recurrence(3, 4, cell), noise(2, 5, 3), []
    expected, call = layer(inputs), layer._call_stock
    monkeypatch.setattr(xla, "has_gpu", lambda: True)
    monkeypatch.setattr(layer, "_call_stock", lambda *given: calls.append(1) or call(*given))
    found = layer(inputs, training=True)
    assert calls
    small.assert_same_weights(tf.nest.flatten(found), tf.nest.flatten(expected), 1e-6)


@WIDTHS
@pytest.mark.parametrize("smoothing", [0.0, 0.2])
def test_the_fused_loss_equals_tensorflows_with_its_gradients(smoothing, width):
    layer = small.disturbed(layers.SoftmaxOutput(130, width))
    features, targets = noise(70, width), tf.range(70)
    tensors = [features, layer.kernel.value, layer.bias.value]

    def stock():
        labels = tf.one_hot(targets, 130) * (1 - smoothing) + smoothing / 130
        logits = features @ tf.transpose(layer.kernel) + layer.bias
        return tf.nn.softmax_cross_entropy_with_logits(labels, logits)

    fused = with_gradients(
        lambda: layer.target_losses(features, targets, smoothing, True)[1], tensors
    )
    small.assert_same_weights(fused, with_gradients(stock, tensors), 2e-4)


def test_the_fused_loss_holds_for_large_logits_whose_product_and_bias_disagree():
    layer = layers.SoftmaxOutput(3, 1)
    layer.kernel.assign([[200.0], [0.0], [-5.0]])
    layer.bias.assign([-200.0, 0.0, 1.0])
    features, targets = tf.ones((3, 1)), tf.range(3)
    fused, plain = (layer.target_losses(features, targets, 0.1, t) for t in (True, False))
    small.assert_same_weights(fused, plain, 1e-4)


def test_the_class_factored_output_is_normalised_and_scores_a_target_as_it_ranks_it():
    layer, features = small.disturbed(layers.ClassFactoredOutput(9000, 4)), noise(10, 4)
    targets = np.array([0, 1, 561, 562, 563, 1124, 1125, 4499, 4500, 8999], np.int32)
    every = layer(features).numpy()
    np.testing.assert_allclose(np.exp(every).sum(axis=1), 1, rtol=1e-4)
    for training in (False, True):
        found = layer.target_losses(features, targets, training=training)[0]
        np.testing.assert_allclose(found, every[range(10), targets], rtol=1e-5)


@given(st.integers(1, 700), st.floats(0, 1), st.sampled_from([2, 30, 10**6]), st.integers(0, 3))
def test_top_k_by_blocks_equals_a_stable_sort(size, share, levels, count):
    rows = np.random.default_rng(size).integers(levels, size=(count, size)).astype("float32")
    rows[rows == 0] = -np.inf
    k = max(round(share**3 * size), 1)
    expected = np.argsort(-rows, axis=1, kind="stable")[:, :k]
    values, indices = top_k(tf.constant(rows), tf.constant(k))
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(rows, expected, 1))
