import keras
import numpy as np
import pytest

import kerasmt
from kerasmt.optimizers import ScheduledAdam, ScheduledMuon
from kerasmt.training.muon import is_hidden_matrix, orthogonalized
from tests import small


def test_a_cooldown_holds_the_peak_until_the_end():
    optimizer, factors = ScheduledAdam(warmup=0.1, cooldown=0.2), []
    for progress in (0.05, 0.1, 0.5, 0.8, 0.9, 1.0):
        optimizer.progress.assign(progress)
        factors.append(float(optimizer.rate_factor()))
    assert factors == pytest.approx([0.5, 1, 1, 1, 0.5, 0], abs=1e-6)


def test_the_default_optimizer_suits_a_small_corpus_until_the_model_is_a_preset(tmp_path):
    def settings(model):
        model.compile(learning_rate=0.001)
        return model.optimizer.matrix_decay, model.optimizer.beta_2

    model, plain = small.task("attention"), (0.05, 0.98)
    model.save(tmp_path / "model.keras")
    model.save_to_preset(tmp_path / "preset")
    assert settings(model) == (0.3, 0.998)
    assert settings(keras.saving.load_model(tmp_path / "model.keras")) == (0.3, 0.998)
    assert settings(kerasmt.Translator.from_preset(tmp_path / "preset")) == plain
    assert settings(small.task("cho")) == plain
    large = kerasmt.ParallelCorpus([("one", "un " * 99)] * 11_000)
    assert settings(small.task("attention", large)) == plain


@pytest.mark.parametrize("shape", [(20, 60), (60, 20)])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_orthogonalising_keeps_the_singular_vectors_and_levels_the_values(shape, dtype):
    matrix = np.random.default_rng(0).normal(0, 1e-3, shape).astype("float32")
    u, _, vt = np.linalg.svd(matrix, full_matrices=False)
    in_its_bases = u.T @ np.array(orthogonalized(keras.ops.array(matrix), dtype)) @ vt.T
    values = np.diag(in_its_bases)
    assert 0.6 < values.min() <= values.max() < 1.25
    np.testing.assert_allclose(in_its_bases, np.diag(values), atol=0.05)


def test_muon_moves_hidden_matrices_orthogonally_and_the_rest_as_adam_does():
    random = np.random.default_rng(0)
    shapes = {"kernel": (32, 64), "table": (32, 64), "bias": (64,)}
    gradients = [
        keras.ops.array(random.normal(0, 0.01, shape), "float32") for shape in shapes.values()
    ]
    moved = []
    for optimizer in (ScheduledMuon(0.1), ScheduledAdam(0.1)):
        weights = [keras.Variable(np.zeros(s), dtype="float32", name=n) for n, s in shapes.items()]
        optimizer.apply(gradients, weights)
        moved.append([weight.numpy() for weight in weights])
    small.assert_same_weights(moved[0][1:], moved[1][1:])
    u, _, vt = np.linalg.svd(gradients[0], full_matrices=False)
    assert np.corrcoef(moved[0][0].ravel(), -(u @ vt).ravel())[0, 1] > 0.95
    assert moved[0][0].std() == pytest.approx(0.1 * 0.2, rel=0.25)


def test_muon_leaves_word_vectors_and_the_output_to_adam():
    model = small.backbone("transformer", 50, embedding_dim=32, hidden_dim=32, tie_embeddings=False)
    left = [
        w
        for w in model.weights
        if len(w.shape) > 1 and "kernel" in w.name and not is_hidden_matrix(w)
    ]
    assert [w.path for w in left] == [model.output_layer.kernel.path]


@pytest.mark.slow
def test_a_model_trains_with_muon_and_stores_it(tmp_path):
    corpus, model = small.counting(200), small.task("rctm1", hidden_dim=32)
    model.compile(ScheduledMuon(0.02, cooldown=0.3))
    before = model.perplexity(corpus)
    model.fit(corpus, epochs=4, verbose=0)
    assert model.perplexity(corpus) < 0.7 * before
    model.save(tmp_path / "a.keras")
    opened = keras.saving.load_model(tmp_path / "a.keras").optimizer
    assert (type(opened), opened.cooldown) == (kerasmt.optimizers.ScheduledMuon, 0.3)
    small.assert_same_weights(opened.variables, model.optimizer.variables)
