import shutil

import numpy as np
import pytest
from scipy.special import log_softmax

import kerasmt
from kerasmt.runtime.graphs import DecoderGraphs
from tests import small
from tests.runtime.test_export import assert_same_translations, untrained

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    options = {"tokenizer": "subword", "shared_vocabulary": True, "embedding_dim": 64}
    return small.learned("attention", **options | {"hidden_dim": 64})


@pytest.fixture(scope="module", params=["float32", "int8"])
def folder(model, request, tmp_path_factory):
    path = tmp_path_factory.mktemp("shortlist")
    model.export(path, format="onnx", quantization=request.param, shortlist=24)
    return path


def test_a_short_step_is_the_whole_one_among_fewer_tokens(model, folder):
    weights = (folder / "weights.bin").read_bytes()
    whole, short = (
        DecoderGraphs(*((folder / f"{name}.onnx").read_bytes() for name in names), weights=weights)
        for names in (("encode", "step"), ("encode", "short_step", "shortlist"))
    )
    source_ids = model.source_tokenizer.encode(["one two", "six"]).padded(np.arange(2))
    layer = short.output_layer(source_ids, np.array([0, 77], np.int32))
    tensors = whole.encode(source_ids) | {"token_ids": np.zeros(2, np.int32)}
    expected = log_softmax(whole.step(tensors)["log_probs"][:, layer["shortlist"]], axis=1)
    assert {0, 77} < set(layer["shortlist"]) and len(layer["shortlist"]) <= 26
    tolerance = 0.15 if "output_scales" in layer else 1e-4
    np.testing.assert_allclose(short.step(tensors | layer)["log_probs"], expected, atol=tolerance)


def test_it_holds_the_translations_and_whatever_a_prefix_needs(model, folder):
    exported, sources = kerasmt.runtime.load(folder), small.counting(30, seed=5, longest=3).sources
    assert [exported.translate(source) for source in sources] == model.translate(sources)
    assert exported.translate("one", prefix="猫 Zq").startswith("猫 Zq")
    words = exported.translate("two two two two", no_repeat_ngram_size=1).split()
    assert words.count("deux") == 1


def test_the_output_table_is_still_stored_once(model, folder):
    bytes_a_weight = (folder / "weights.bin").stat().st_size / model.backbone.count_params()
    assert bytes_a_weight < (1.1 if "int8" in (folder / "translator.json").read_text() else 4.1)


@pytest.mark.parametrize("name", ["shortlist.onnx", "short_step.onnx"])
def test_a_damaged_graph_is_named(folder, tmp_path, name):
    (shutil.copytree(folder, tmp_path / "copy") / name).write_bytes(b"damaged")
    with pytest.raises(ValueError, match=name):
        kerasmt.runtime.load(tmp_path / "copy")


@pytest.mark.parametrize("name", ["cho", "rctm1", "rctm2", "transformer"])
def test_a_shortlist_of_every_token_changes_nothing(name, tmp_path):
    model = untrained(name)
    size = model.target_tokenizer.vocabulary_size()
    model.export(tmp_path, format="onnx", quantization="float32", shortlist=size)
    options = {"beam_size": 3, "no_repeat_ngram_size": 2}
    assert_same_translations(model, kerasmt.runtime.load(tmp_path), **options)


def test_what_cannot_have_one_is_refused(model, tmp_path):
    for one, options, message in (
        (model, {"shortlist": 5}, "shortlist needs format"),
        (model, {"shortlist": 0, "format": "onnx"}, "whole number from 1"),
        (model, {"shortlist": True, "format": "onnx"}, "whole number from 1"),
        (untrained("hybrid"), {"shortlist": 5, "format": "onnx"}, "one softmax"),
        (kerasmt.Ensemble([model, model]), {"shortlist": 5, "format": "onnx"}, "one softmax"),
    ):
        with pytest.raises(ValueError, match=message):
            one.export(tmp_path / "new", **options)
    assert not list(tmp_path.iterdir())


def test_exporting_again_removes_only_our_own_outdated_files(model, folder, tmp_path):
    again = shutil.copytree(folder, tmp_path / "again")
    (again / "notes.txt").write_text("mine")
    (again / "shortlist.onnx").write_text("changed by hand")
    model.export(again, format="onnx")
    assert not (again / "short_step.onnx").exists()
    assert (again / "notes.txt").exists() and (again / "shortlist.onnx").exists()
    assert kerasmt.runtime.load(again).translate("one two") == model.translate("one two")


def test_it_works_beside_fixed_scales(tmp_path):
    model = small.task("transformer", embedding_dim=64, hidden_dim=64, num_layers=1)
    small.disturbed(model.backbone)
    size = model.target_tokenizer.vocabulary_size()
    model.export(tmp_path, format="onnx", shortlist=size)
    pairs = model.preprocessor.encode(["one two", "six"], ["un deux", "six"]).values()
    ours, theirs = (one._token_log_probs(*pairs) for one in (kerasmt.runtime.load(tmp_path), model))
    np.testing.assert_allclose(np.concatenate(ours), np.concatenate(theirs), rtol=0.05, atol=0.1)
