"""LoRA, quantizing, freezing, summaries and word vectors."""

import keras
import numpy as np
import pytest

import kerasmt
from kerasmt.models import outline
from tests import small

pytestmark = pytest.mark.slow

CORPUS = small.counting(120)


def opened_both_ways(model, folder):
    model.save(folder / "a.keras")
    model.save_to_preset(folder / "preset")
    return keras.saving.load_model(folder / "a.keras"), type(model).from_preset(folder / "preset")


@pytest.mark.parametrize("name", ["rctm1", "transformer", "rnn"])
def test_lora_learns_with_the_weights_frozen_and_is_stored(name, tmp_path):
    model, text = small.task(name), CORPUS if name != "rnn" else CORPUS.targets
    frozen, before = (
        [(w, w.numpy()) for w in model.weights if w.ndim > 1 and "bias" not in w.name],
        model.perplexity(text),
    )
    model.backbone.enable_lora(2)
    model.compile(learning_rate=0.05)
    model.fit(text, epochs=3, batch_size=4, verbose=0)
    after = model.perplexity(text)
    assert after < 0.9 * before
    small.assert_same_weights(*zip(*frozen, strict=True))

    stored, merged = opened_both_ways(model, tmp_path)
    assert len(stored.trainable_weights) == len(model.trainable_weights)
    assert all(w.numpy().any() for w in stored.weights if w.name.endswith("_a"))
    model.backbone.save_lora_weights(tmp_path / "a.lora.h5")
    original = small.task(name)
    original.backbone.load_lora_weights(tmp_path / "a.lora.h5")
    for each in (stored, merged, original):
        assert each.perplexity(text) == pytest.approx(after, rel=1e-4)


def test_a_quantized_model_opens_either_way_at_about_a_quarter_of_the_size(tmp_path):
    def sizes():
        return np.array(
            [(tmp_path / name).stat().st_size for name in ("a.keras", "preset/model.weights.h5")]
        )

    model = small.task("attention", embedding_dim=256, hidden_dim=256)
    opened_both_ways(model, tmp_path)
    wide, before = sizes(), model.perplexity(CORPUS)
    model.quantize("int8")
    for opened in opened_both_ways(model, tmp_path):
        small.assert_same_weights(opened.get_weights(), model.get_weights(), 1e-3)
    assert (sizes() < 0.3 * wide).all()
    assert model.perplexity(CORPUS) == pytest.approx(before, rel=0.02)
    assert not small.disturbed(model).backbone.is_quantized


def test_a_frozen_encoder_stays_frozen_and_keeps_its_optimiser(tmp_path):
    model = small.task("cho", cell="rnn")
    model.fit(CORPUS, verbose=0)
    model.backbone.encoder.trainable = False
    before = model.backbone.encoder.get_weights()
    model.fit(CORPUS, verbose=0)
    opened, _ = opened_both_ways(model, tmp_path)
    assert not opened.backbone.encoder.trainable
    small.assert_same_weights(opened.optimizer.variables, model.optimizer.variables)
    opened.fit(CORPUS, verbose=0)
    small.assert_same_weights(opened.backbone.encoder.get_weights(), before)
    model.trainable = False
    with pytest.raises(ValueError, match="nothing to train"):
        model.fit(CORPUS)


@pytest.mark.parametrize("name", small.BACKBONES)
def test_the_summary_names_each_part_with_its_shape(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    model, lines = small.task(name), []
    model.summary(print_fn=lambda text, **_: lines.append(text), line_length=200)
    text = "".join(lines)
    assert "output_layer (SoftmaxOutput)" in text
    assert f"(None, None, {model.backbone.output_layer.vocabulary_size})" in text
    assert f"Total params: {model.count_params():,}" in text
    assert "?" not in text
    assert "dense" not in text


def test_the_plot_has_a_box_for_each_part_and_the_paper_s_links():
    model = small.task("cho")
    reads = {part.layer.name: part.reads for part in outline.parts(model.backbone)}
    assert reads["summary_to_context"] == ["encoder"]
    assert {"context_to_state", "summary_to_context", "target_embedding"} == set(reads["decoder"])
    drawn = keras.utils.model_to_dot(model.backbone.diagram(), show_layer_names=True).to_string()
    assert all(f"<b>{name}</b>" in drawn for name in reads)
    assert keras.utils.model_to_dot.__code__.co_name == "model_to_dot"  # it is not patched


@pytest.mark.parametrize("name", ["cho", "attention", "rctm1", "transformer"])
def test_a_functional_model_is_built_on_the_encoder(name, tmp_path):
    backbone, ids = small.backbone(name), small.padded([[1, 2, 3], [4]])
    inputs = keras.Input((None,), dtype="int32")
    encoder = keras.Model(inputs, keras.tree.flatten(backbone.encode(inputs))[0])
    np.testing.assert_allclose(encoder(ids), keras.tree.flatten(backbone.encode(ids))[0], atol=1e-6)
    classifier = keras.Model(inputs, keras.layers.Dense(2)(backbone.sentence_vectors(inputs)))
    classifier.save(tmp_path / "a.keras")
    np.testing.assert_allclose(
        keras.saving.load_model(tmp_path / "a.keras")(ids), classifier(ids), atol=1e-6
    )


def test_pretrained_word_vectors_come_out_as_they_went_in():
    embedding = kerasmt.layers.TokenEmbedding(5, 9)
    vectors = np.random.default_rng(0).normal(size=(5, 9))
    embedding.set_weights([vectors])
    np.testing.assert_allclose(
        [embedding(np.arange(5)), *embedding.get_weights()], [vectors] * 2, 1e-5
    )
