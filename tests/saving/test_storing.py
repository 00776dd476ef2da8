"""Every backbone learns, and its `.keras` file, preset and SavedModel agree in a new process."""

import importlib
import json
import shutil

import keras
import numpy as np
import pytest

import kerasmt
from kerasmt._support.registry import STORED_CLASSES
from kerasmt.models import LANGUAGE_BACKBONES, TRANSLATION_BACKBONES
from tests import small

pytestmark = pytest.mark.slow

TEST = small.counting(40, seed=9, longest=2)
SOURCES, TARGETS = [*TEST.sources[:4], "", "ÉCOLE one"], [*TEST.targets[:4], "", "un ÜBER"]
OPTIONS = {"attention": {"tokenizer": "subword"}, "rctm2": {"length_model": "logistic"}}


@pytest.fixture(scope="module")
def models():
    words = {"tokenizer": "word", "lowercase": True, "longest": 2, "epochs": 5}
    return {name: small.learned(name, **words | OPTIONS.get(name, {})) for name in small.BACKBONES}


@pytest.fixture(scope="module")
def stored(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    for name, model in models.items():
        model.save(folder / f"{name}.keras")
        model.save_to_preset(folder / name)
        model.export(folder / f"{name}.export")
    (folder / "text.json").write_text(json.dumps([list(models), SOURCES, TARGETS]))
    return folder


def scores(model):
    return model.score(SOURCES, TARGETS) if hasattr(model, "translate") else model.score(TARGETS)


@pytest.mark.parametrize("name", TRANSLATION_BACKBONES)
def test_a_translator_learns_a_small_task(models, name):
    assert np.mean(np.array(models[name].translate(TEST.sources)) == TEST.targets) >= 0.9


@pytest.mark.parametrize("name", LANGUAGE_BACKBONES)
def test_a_language_model_nears_the_entropy_of_its_text(models, name):
    entropy = sum(np.log(2) + len(text.split()) * np.log(5) for text in TEST.targets)
    assert -models[name].score(TEST.targets).sum() == pytest.approx(entropy, rel=0.05)


def test_files_and_presets_open_in_a_new_process(models, stored):
    program = """
        import json
        import keras
        import kerasmt

        names, sources, targets = json.load(open("text.json"))
        found = {}
        for name in names:
            model = keras.saving.load_model(f"{name}.keras")
            twin = type(model).from_preset(name)
            sides = (sources, targets) if hasattr(model, "translate") else (targets,)
            found[name] = [each.score(*sides).tolist() for each in (model, twin)]
        print(json.dumps(found))
    """
    found = json.loads(small.in_new_process(program, cwd=stored, LC_ALL="C"))
    for name, model in models.items():
        np.testing.assert_allclose(found[name], [scores(model)] * 2, atol=1e-4)


def test_saved_models_need_only_tensorflow(models, stored):
    program = """
        import json, sys
        import tensorflow as tf
        import tensorflow_text

        def run(signature, **inputs):
            texts = {k: v if k == "seed" else tf.constant(v, tf.string) for k, v in inputs.items()}
            return {key: value.numpy().tolist() for key, value in signature(**texts).items()}

        names, sources, targets = json.load(open("text.json"))
        found = {}
        for name in names:
            model = tf.saved_model.load(f"{name}.export")
            serve, score = model.signatures["serving_default"], model.signatures["score"]
            if "generate" in model.signatures:
                found[name] = run(model.signatures["generate"], prompt=["un"], seed=tf.constant(1))
                found[name]["score"] = run(score, text=targets)["log_prob"]
            else:
                assert run(serve, source=[])["translation"] == []
                found[name] = run(serve, source=[*sources, "one " * 2000])
                found[name]["score"] = run(score, source=sources, target=targets)["log_prob"]
        assert "kerasmt" not in sys.modules
        print(json.dumps(found, default=bytes.decode))
    """
    found = json.loads(small.in_new_process(program, cwd=stored, LC_ALL="C"))
    for name, model in models.items():
        np.testing.assert_allclose(found[name]["score"], scores(model), atol=1e-3)
        if name in LANGUAGE_BACKBONES:
            assert found[name]["text"][0].startswith("un")
        else:
            assert found[name]["translation"] == [*model.translate(SOURCES), ""]
            assert found[name]["finished"][:5] == [True] * 5
            assert not found[name]["finished"][-1]


def test_a_keras_file_keeps_the_optimiser(models, stored):
    opened = keras.saving.load_model(stored / "cho.keras").optimizer
    small.assert_same_weights(opened.variables, models["cho"].optimizer.variables)


def test_half_precision_weights_round_the_model(translator, tmp_path):
    translator.save_to_preset(tmp_path, weights_dtype="float16")
    rounded = [weight.astype("float16") for weight in translator.get_weights()]
    small.assert_same_weights(kerasmt.Translator.from_preset(tmp_path).get_weights(), rounded)


def test_int8_weights_are_within_half_a_step_and_a_quarter_of_the_size(tmp_path):
    model, sizes = small.task("attention", embedding_dim=128, hidden_dim=256), {}
    for dtype in ("float32", "int8"):
        model.save_to_preset(tmp_path / dtype, weights_dtype=dtype)
        sizes[dtype] = (tmp_path / dtype / "model.weights.h5").stat().st_size
    assert sizes["int8"] < 0.28 * sizes["float32"]
    opened = kerasmt.Translator.from_preset(tmp_path / "int8")
    for found, exact in zip(opened.get_weights(), model.get_weights(), strict=True):
        np.testing.assert_allclose(found, exact, rtol=0, atol=np.abs(exact).max() / 253)


def test_every_registered_class_has_a_stand_in():
    stored = STORED_CLASSES | dict.fromkeys(kerasmt.models.MODULES, "models")
    for name, module in stored.items():
        found = getattr(importlib.import_module(f"kerasmt.{module}"), name)
        assert keras.saving.get_registered_object(f"kerasmt>{name}") is found
    ours = [name for name in keras.saving.get_custom_objects() if name.startswith("kerasmt>")]
    assert len(ours) == len(stored)


def edit(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


LAMBDA = {"module": "keras.layers", "class_name": "Lambda", "config": {}}
FUNCTION = {"module": "builtins", "class_name": "function", "config": "print"}


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.weights.h5", lambda path: path.unlink(), "missing"),
        ("model.weights.h5", lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        ("config.json", lambda path: path.write_text("{"), "damaged"),
        ("config.json", lambda path: edit(path, lambda _: LAMBDA), "does not load"),
        ("preprocessor.json", lambda p: edit(p, lambda c: c | {"config": FUNCTION}), "not load"),
        ("metadata.json", lambda p: edit(p, lambda c: c | {"format_version": 99}), "Upgrade"),
    ],
)
def test_a_damaged_or_foreign_preset_is_refused_by_file(preset, tmp_path, file, damage, message):
    damage(shutil.copytree(preset, tmp_path / "copy") / file)
    with pytest.raises((ValueError, FileNotFoundError), match=f"{file}.*{message}"):
        kerasmt.Translator.from_preset(tmp_path / "copy")


def test_a_misspelt_preset_gets_the_nearest_name(preset):
    with pytest.raises(ValueError, match=r"Did you mean .*counting"):
        kerasmt.Translator.from_preset(preset.with_name("countin"))
