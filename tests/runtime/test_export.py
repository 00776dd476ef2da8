import json
import os
import pickle
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import onnx
import onnxruntime
import pytest
import tensorflow as tf
import tf2onnx
from hypothesis import given
from hypothesis import strategies as st

import kerasmt
from kerasmt._support.internals import all_layers
from kerasmt.cli.application import run
from kerasmt.exports.onnx import folder as onnx_folder
from kerasmt.exports.onnx.graphs import converted
from kerasmt.exports.onnx.loops import with_bodies
from kerasmt.tokens.kinds import as_file, from_file, learn_tokenizer
from tests import small

SOURCES = [*small.counting(12, seed=3, longest=9).sources, "", "six  One"]
MODELS = {
    "attention": ("attention", {"tokenizer": "subword", "shared_vocabulary": True, "prose": True}),
    "additive": ("attention", {"score": "additive", "cell": "lstm", "num_layers": 2}),
    "hybrid": ("attention", {"encoder": "transformer", "output": "class_factored"}),
    "cho": ("cho", {"tokenizer": "character", "lowercase": True}),
    "own cell": ("cho", {"cell": keras.layers.GRUCell(8)}),
    "rctm1": ("rctm1", {"tokenizer": "word"}),
    "rctm2": ("rctm2", {}),
    "transformer": ("transformer", {"num_heads": 2}),
    "ssru": ("transformer", {"num_heads": 2, "decoder": "recurrent"}),
}


def untrained(name):
    model = small.task(MODELS[name][0], **MODELS[name][1])
    small.disturbed(model.backbone)
    return model


def assert_same_translations(model, exported, **options):
    ours, theirs = (one.translate(SOURCES, details=True, **options) for one in (exported, model))
    assert [one.text for one in ours] == [one.text for one in theirs]
    confidences = ([one.confidence for one in found] for found in (ours, theirs))
    np.testing.assert_allclose(*confidences, rtol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_float32_gives_the_keras_models_translations(name, tmp_path):
    model = untrained(name)
    model.export(tmp_path, format="onnx", quantization="float32")
    exported = kerasmt.runtime.load(tmp_path)
    for beam_size in (1, 4):
        assert_same_translations(model, exported, beam_size=beam_size)
    sources = SOURCES[:6]
    pairs = model.preprocessor.encode(sources, [model.candidates(s, 1)[0].text for s in sources])
    scores = (one._token_log_probs(*pairs.values()) for one in (exported, model))
    for ours, theirs in zip(*scores, strict=True):
        np.testing.assert_allclose(ours[:-1], theirs[:-1], atol=1e-3)


@pytest.mark.slow
def test_an_ensemble_exports_with_its_settings(tmp_path):
    both = kerasmt.Ensemble([untrained("additive"), untrained("rctm2")])
    both.export(tmp_path, 2, max_length=3, format="onnx", quantization="float32")
    assert kerasmt.runtime.load(tmp_path).translate(SOURCES) == both.translate(
        SOURCES, 2, max_length=3
    )


@pytest.fixture(scope="module")
def exported(translator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports") / "counting"
    translator.export(folder, format="onnx", quantization="float32")
    return folder


def test_every_option_of_translate_works_in_the_export(translator, exported):
    options = {"prefix": ["deux"] * len(SOURCES), "no_repeat_ngram_size": 2, "length_penalty": 0.5}
    assert_same_translations(translator, kerasmt.runtime.load(exported), **options)
    assert_same_translations(
        translator, kerasmt.runtime.load(exported), prose=True, glossary={"two": "II"}
    )


@pytest.mark.slow
def test_int8_stores_a_shared_table_once_and_changes_little(tmp_path):
    options = {"tokenizer": "subword", "shared_vocabulary": True, "embedding_dim": 64}
    model = small.learned("attention", **options | {"hidden_dim": 64})
    model.export(tmp_path, format="onnx")
    assert 0.9 < (tmp_path / "weights.bin").stat().st_size / model.backbone.count_params() < 1.1
    assert [path.name for path in tmp_path.glob("*.spm")] == ["source.spm"]
    encoder = onnx.load(tmp_path / "encode.onnx").graph
    in_loops = {node.op_type for body in list(with_bodies(encoder))[1:] for node in body.node}
    assert in_loops & {"MatMulInteger", "MatMul", "Gemm"} == {"MatMulInteger"}
    sources = small.counting(30, seed=5, longest=3).sources
    assert kerasmt.runtime.load(tmp_path).translate(sources) == model.translate(sources)


@pytest.mark.slow
def test_a_transformer_is_in_int8_by_default_and_is_fused_and_cannot_overflow(tmp_path):
    model = small.task("transformer", embedding_dim=64, hidden_dim=64, num_layers=1)
    small.disturbed(model.backbone)
    model.export(tmp_path, format="onnx")
    assert not any("call" in vars(layer) for layer in all_layers(model.backbone))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    onnxruntime.InferenceSession(tmp_path / "encode.onnx", options)
    counts = Counter(node.op_type for node in onnx.load(tmp_path / "fused.onnx").graph.node)
    assert counts["LayerNormalization"] + counts["SkipLayerNormalization"] == 3
    # An encoder layer has six matrices, and a decoder layer's keys and values have two.
    assert counts["DynamicQuantizeMatMul"] + counts["MatMulIntegerToFloat"] == 6 + 2
    # Only what attention has read needs a scale for each vector, and no ReLU is left to do.
    assert (counts["Abs"], counts["Relu"]) == (1, 0)
    weights = map(onnx.numpy_helper.to_array, onnx.load(tmp_path / "encode.onnx").graph.initializer)
    assert {np.abs(each).max() for each in weights if each.dtype == np.int8} == {63}


@pytest.fixture(scope="module", params=["subword", "prose", "word", "whitespace", "character"])
def tokenizers(request):
    kind = {"prose": True} if request.param == "prose" else {"tokenizer": request.param}
    texts = ["L'été, (Σ) a-b ¿x? ▁ İ 12 .", "a b c é"]
    learned = learn_tokenizer(texts, lowercase=request.param == "word", **kind)
    exported = from_file(as_file(learned)[1], learned.kind, learned.lowercase, learned.prose)
    return exported, kerasmt.text.Tokenizer.of(learned)


@given(text=st.text("abcxL'’é e\u0301(,.)-¿?Σİ▁\ue000\xa0\xad\u2003\t\n…12猫🙂").filter(str.strip))
def test_the_tokenizers_agree_with_tensorflows(tokenizers, text):
    ours, theirs = tokenizers
    ids = theirs.tokenize(text).numpy()
    assert ours.encode([text]).values.tolist() == ids.tolist()
    assert (
        ours.text_of(ids[::-1].tolist()) == theirs.detokenize(ids[::-1].tolist()).numpy().decode()
    )


def test_an_export_is_evaluated_without_a_perplexity(translator, exported, tmp_path, capsys):
    test = small.counting(12, seed=3, longest=9)
    small.write_pairs(tmp_path / "test.tsv", test)
    command = ["evaluate", "--model", str(exported), "--test", str(tmp_path / "test.tsv")]
    assert run([*command, "--json", "--no-group"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["chrf"] == pytest.approx(kerasmt.evaluate(translator, test).chrf)
    assert "perplexity" not in found
    assert np.isnan(kerasmt.evaluate(kerasmt.runtime.load(exported), test).word_perplexity)
    for refused in ([*command, "--permuted"], ["translate", *command[1:3], "--n-best", "2", "one"]):
        assert run(refused) == 1
        assert "Use the model that it was made from" in capsys.readouterr().err


def test_threads_give_the_same_results(exported):
    model, sources = kerasmt.runtime.load(exported, threads=3), SOURCES * 9
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(model.translate, [sources] * 4))
    assert found == [kerasmt.runtime.load(exported, threads=1).translate(sources)] * 4


def test_a_loaded_export_is_free_of_its_files_and_may_be_linked_or_pickled(exported, tmp_path):
    for file in exported.iterdir():  # as in the cache of the Hugging Face Hub
        (tmp_path / file.name).symlink_to(file)
    assert pickle.loads(pickle.dumps(kerasmt.runtime.load(tmp_path))).translate("one") == "un"
    model = kerasmt.runtime.load(copy := shutil.copytree(exported, tmp_path / "copy"))
    (copy / "weights.bin").write_bytes(b"")
    assert model.translate("one") == "un"


def test_it_needs_no_tensorflow_and_survives_a_fork(exported):
    code = """
        import multiprocessing, sys
        import kerasmt
        model = kerasmt.runtime.load(sys.argv[1])
        def count(_): return model.translate(["one two"] * 99)[0]
        print(count(0), *multiprocessing.get_context("fork").Pool(2).map(count, [0]), sep="|")
        assert not {"tensorflow", "keras", "scipy"} & sys.modules.keys()
    """
    assert small.in_new_process(code, exported) == "un deux|un deux\n"


@pytest.mark.parametrize("name", ["translator.json", "weights.bin", "step.onnx", "source.spm"])
@pytest.mark.parametrize("is_missing", [False, True])
def test_a_damaged_folder_is_one_line_that_names_the_file(
    exported, tmp_path, capsys, name, is_missing
):
    path = shutil.copytree(exported, tmp_path / "copy") / name
    path.unlink() if is_missing else path.write_bytes(path.read_bytes()[:-9] + b"damaged")
    assert run(["translate", "--model", str(path.parent), "one"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert str(path) in line


def test_a_later_format_is_refused(exported, tmp_path):
    path = shutil.copytree(exported, tmp_path / "copy") / "translator.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    with pytest.raises(ValueError, match="Upgrade"):
        kerasmt.runtime.load(path.parent)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("model.onnx", {}, 'format="onnx"'),
        ("new", {"format": "litert"}, "Choose from: tf_saved_model, onnx"),
        ("new", {"quantization": "int8"}, "needs format"),
        ("new", {"format": "onnx", "quantization": "int4"}, "Choose from: int8, float32"),
        (".", {"format": "onnx"}, "holds other files"),
    ],
)
def test_a_wrong_request_writes_nothing(translator, tmp_path, name, options, message):
    (tmp_path / "README.md").write_text("Mine.")
    with pytest.raises((ValueError, FileExistsError), match=message):
        translator.export(tmp_path / name, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["README.md"]


@pytest.mark.slow
def test_graphs_that_convert_wrongly_are_refused(translator, tmp_path, monkeypatch):
    def wrongly(function, convert=onnx_folder.converted):
        model = convert(function)
        for node in model.graph.node:
            node.op_type = node.op_type.replace("Tanh", "Sigmoid")
        return model

    monkeypatch.setattr(onnx_folder, "converted", wrongly)
    with pytest.raises(ValueError, match="other probabilities"):
        translator.export(tmp_path, format="onnx")


def test_an_optimiser_that_fails_is_skipped_at_a_second_try(monkeypatch):
    catches, optimize = [], tf2onnx.optimizer.optimize_graph

    def with_a_broken_one(graph, catch_errors, optimizers):
        catches.append(catch_errors)
        return optimize(graph, catch_errors, {"broken": None})

    monkeypatch.setattr(tf2onnx.optimizer, "optimize_graph", with_a_broken_one)
    model = converted(tf.function(lambda x: tf.tanh(x), [tf.TensorSpec([None], name="x")]))
    assert "Tanh" in [node.op_type for node in model.graph.node]
    assert catches == [False, True]
    assert "TF2ONNX_CATCH_ERRORS" not in os.environ
