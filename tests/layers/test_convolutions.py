import keras
import numpy as np
import pytest

from kerasmt import layers
from tests import equations, small


def built(layer):
    layer.build((None, None, 3))
    return small.disturbed(layer)


def words(lengths):
    """The padding holds noise too, which no result may depend on."""
    return np.random.default_rng(0).normal(size=(len(lengths), max(lengths), 3)).astype("float32")


def test_each_sentence_of_a_batch_follows_the_kernels_of_its_own_length():
    layer, lengths = built(layers.ConvolutionalSentenceModel()), [*range(1, 68), 90]
    batch = words(lengths)
    expected = [equations.csm(layer, row[:k]) for row, k in zip(batch, lengths, strict=True)]
    np.testing.assert_allclose(layer(batch, np.array(lengths)), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("length", "path"),
    [
        (3, "K2 L2"),
        (4, "K2 K3"),
        (5, "K2 K3 L2"),
        (7, "K2 K3 K4"),
        (40, "K2 K3 K4 K5 K6 K7 K8 K9 L4"),
    ],
)
def test_a_sentence_takes_the_path_of_the_paper(length, path):
    layer, (columns,) = built(layers.ConvolutionalSentenceModel()), words([length])
    found = layer(columns[None])
    for kind, width in path.split():
        kernels = layer.kernels if kind == "K" else layer.top_kernels
        columns = equations.convolve(columns, kernels[int(width) - 2])
    np.testing.assert_allclose(found, columns, atol=1e-5)


def test_the_truncated_model_gives_one_column_for_each_four_gram():
    layer, lengths = built(layers.ConvolutionalNGramModel()), list(range(1, 61))
    batch = words(lengths)
    for found, row, k in zip(layer(batch, np.array(lengths)), batch, lengths, strict=True):
        count = max(k - 3, 1)
        np.testing.assert_allclose(found[:count], equations.cgm(layer, row[:k]), atol=1e-5)
        assert not np.any(found[count:])


def test_the_inverse_model_unfolds_to_any_length():
    layer, lengths = built(layers.InverseConvolutionalNGramModel()), np.arange(1, 61)
    counts = np.random.default_rng(0).integers(1, 20, len(lengths))
    batch = words(counts)
    rows = zip(layer(batch, counts, lengths), batch, counts, lengths, strict=True)
    for found, row, count, m in rows:
        np.testing.assert_allclose(found[:m], equations.icgm(layer, row[:count], m), atol=1e-4)


def test_the_sentence_model_is_a_keras_layer_that_trains_and_saves(tmp_path):
    model = keras.Sequential([keras.Input((5, 3)), layers.ConvolutionalSentenceModel(max_width=3)])
    batch = words([5] * 8)
    model.compile("adam", "mse")
    losses = model.fit(batch, np.zeros((8, 3)), epochs=3, verbose=0).history["loss"]
    model.save(tmp_path / "model.keras")
    assert losses[-1] < losses[0]
    np.testing.assert_array_equal(
        keras.saving.load_model(tmp_path / "model.keras")(batch), model(batch)
    )
