"""Every public method that we inherit either works, or is refused at the call with a reason."""

import functools
import inspect
import json
import pickle

import keras
import keras_hub
import numpy as np
import pytest

import kerasmt
from tests import small

pytestmark = pytest.mark.slow

CORPUS = small.counting(60)
SOURCES, TARGETS = CORPUS.sources[:3], CORPUS.targets[:3]
IDS = {"source_ids": small.padded([[2, 3]]), "target_ids": small.padded([[4]])}
DATA = (IDS, IDS["target_ids"], None)
SYMBOLS = {name: keras.KerasTensor((None, None), "int32") for name in IDS}

# For the author of a layer, or for Keras to call. We leave these as they are.
AS_IN_KERAS = {
    *("add_loss", "add_metric", "add_variable", "add_weight", "build", "build_from_config"),
    *("compute_mask", "get_build_config", "load_own_variables", "save_own_variables"),
    *("quantized_build", "quantized_call", "rematerialized_call", "symbolic_call"),
    *("compiled_loss", "loss", "compute_output_shape", "load_assets", "save_assets"),
}


def same(first, second):
    small.assert_same_weights(keras.tree.flatten(first), keras.tree.flatten(second), 1e-6)
    return True


def stateless(layer, *arguments):
    return layer.stateless_call(
        layer.trainable_variables, layer.non_trainable_variables, *arguments
    )[0]


def after_zeroing(model, restore):
    before = model.get_weights()
    model.set_weights([0 * each for each in before])
    restore()
    return same(model.get_weights(), before)


def weights_round_trip(model, folder):
    model.save_weights(folder / "a.weights.h5")
    return after_zeroing(model, lambda: model.load_weights(folder / "a.weights.h5"))


def state_round_trip(model, _):
    state = model.get_state_tree("numpy_array")
    return after_zeroing(model, lambda: model.set_state_tree(state))


def keras_round_trip(model, folder):
    model.save(folder / "a.keras")
    return same(keras.saving.load_model(folder / "a.keras")(IDS), model(IDS))


def preset_round_trip(part, folder):
    part.save_to_preset(folder)
    opened = type(part).from_preset(folder)
    return opened.get_config().keys() == part.get_config().keys() and same(
        opened.weights, part.weights
    )


def each(names, check):
    return dict.fromkeys(names.split(), check)


LAYER = each(
    "get_config from_config", lambda x, _: type(x).from_config(x.get_config()).name == x.name
)
LAYER |= each("from_preset save_to_preset", preset_round_trip)
LAYER |= each("count_params", lambda x, _: x.count_params() == sum(w.size for w in x.get_weights()))
LAYER |= each("get_weights set_weights", lambda x, _: x.set_weights(x.get_weights()) is None)
MODEL = LAYER | {
    "call": lambda x, _: x(IDS).shape[:2] == (1, 2),
    "stateless_call": lambda x, _: same(stateless(x, IDS), x(IDS)),
    "compute_output_spec": lambda x, _: x(SYMBOLS).shape[-1] == x(IDS).shape[-1],
    "get_layer": lambda x, _: x.get_layer(x.layers[0].name) is x.layers[0],
    "to_json": lambda x, _: json.loads(x.to_json())["class_name"] == type(x).__name__,
    "save": keras_round_trip,
    **each("save_weights load_weights", weights_round_trip),
    **each("get_state_tree set_state_tree", state_round_trip),
}
COMPILING = "compile get_compile_config compile_from_config reset_metrics get_metrics_result"
RUNNING = (
    "fit evaluate train_on_batch test_on_batch train_step test_step compute_loss compute_metrics"
)
GRAPHS = "make_train_function make_test_function stateless_compute_loss"
PREDICTING = "predict predict_on_batch predict_step make_predict_function"


@functools.cache
def _loss_falls(backbone):
    """A backbone alone is a plain Keras model of token ids, whose outputs are its features."""
    features = np.ones(backbone(IDS).shape)
    backbone.compile("sgd", "mse", run_eagerly=True)
    first = backbone.fit(IDS, features, verbose=0).history["loss"][0]
    return backbone.evaluate(IDS, features, verbose=0) < first and same(
        backbone.predict(IDS, verbose=0), backbone(IDS)
    )


def trains_as_any_keras_model(backbone, _):
    return _loss_falls(backbone)


TASK = MODEL | {
    **each(
        "predict predict_on_batch", lambda x, _: x.predict_on_batch(SOURCES) == x.translate(SOURCES)
    ),
    "train_on_batch": lambda x, _: (
        x.test_on_batch(SOURCES, TARGETS)[0]
        == pytest.approx(x.train_on_batch(SOURCES, TARGETS)[0], 1e-4)
    ),
    "test_on_batch": lambda x, _: (
        x.test_on_batch(IDS) == pytest.approx(x.evaluate(iter([IDS]), verbose=0))
    ),
    "train_step": lambda x, _: x.train_step(DATA)["loss"] > x.test_step(DATA)["loss"],
    "compute_loss": lambda x, _: same(x.compute_loss(*DATA[:2], x(IDS)), x.test_step(DATA)["loss"]),
    "stateless_compute_loss": lambda x, _: same(
        x.stateless_compute_loss(
            x.trainable_variables, x.non_trainable_variables, x.metrics_variables, *DATA[:2], x(IDS)
        )[0],
        x.test_step(DATA)["loss"],
    ),
    "preprocess_samples": lambda x, _: same(x.preprocess_samples(SOURCES), x.preprocessor(SOURCES)),
    "has_task_weights": lambda x, _: not x.has_task_weights(),
}
CHECKS = {
    "task": TASK,
    "backbone": MODEL
    | each(f"{COMPILING} {RUNNING} {GRAPHS} {PREDICTING}", trains_as_any_keras_model),
    "preprocessor": LAYER | {"call": lambda x, _: x("one", "un")["target_ids"].shape == (2,)},
    "tokenizer": LAYER
    | {
        **each("call tokenize detokenize", lambda x, _: x.detokenize(x("un deux")) == b"un deux"),
        **each(
            "id_to_token token_to_id",
            lambda x, _: (
                [x.id_to_token(x.token_to_id(t)) for t in ("un", "</s>")] == ["un", "</s>"]
            ),
        ),
        **each(
            "get_vocabulary vocabulary_size",
            lambda x, _: len(x.get_vocabulary()) == x.vocabulary_size(),
        ),
    },
}
LORA = "enable_lora save_lora_weights load_lora_weights default_lora_layer_names"
TESTED_ELSEWHERE = {
    "task": f"{COMPILING} {RUNNING} {GRAPHS} export quantize summary",
    "backbone": f"{LORA} quantize summary",
    "preprocessor": "",
    "tokenizer": "",
}
PARENTS = {
    "task": keras_hub.models.Task,
    "backbone": keras_hub.models.Backbone,
    "preprocessor": keras_hub.models.Preprocessor,
    "tokenizer": keras_hub.tokenizers.Tokenizer,
}


@pytest.fixture(scope="module")
def parts():
    task = small.task("rctm1")
    task.compile(run_eagerly=True)
    return dict(
        zip(PARENTS, (task, task.backbone, task.preprocessor, task.target_tokenizer), strict=True)
    )


@pytest.mark.parametrize("kind", PARENTS)
def test_each_inherited_method_works_or_is_refused(parts, kind, tmp_path):
    part, silent = parts[kind], []
    for name in dir(PARENTS[kind]):
        found = inspect.getattr_static(PARENTS[kind], name)
        if name.startswith("_") or not (
            inspect.isfunction(found) or isinstance(found, classmethod)
        ):
            continue
        if name in CHECKS[kind]:
            (tmp_path / name).mkdir()
            assert CHECKS[kind][name](part, tmp_path / name), name
        elif name not in AS_IN_KERAS | set(TESTED_ELSEWHERE[kind].split()):
            try:
                getattr(part, name)("int8")
            except NotImplementedError as error:
                if "does not support this call. " in str(error):
                    continue
            except Exception:
                pass
            silent.append(name)
    assert not silent


def test_the_parts_of_a_task_s_preset_open_alone(translator, preset):
    assert same(kerasmt.models.Backbone.from_preset(preset).weights, translator.weights)
    assert kerasmt.models.Backbone.from_preset(preset, dropout=0.25).dropout.rate == 0.25
    opened = kerasmt.text.TranslatorPreprocessor.from_preset(preset)
    assert same(opened(SOURCES, TARGETS), translator.preprocessor(SOURCES, TARGETS))
    target = kerasmt.text.SubwordTokenizer.from_preset(preset, side="target")
    assert target.fingerprint() == translator.target_tokenizer.fingerprint()
    with pytest.raises(ValueError, match="not a RCTM1"):
        kerasmt.models.RCTM1.from_preset(preset)
    with pytest.raises(FileExistsError, match="whole model"):
        target.save_to_preset(preset)


def test_a_backbone_and_a_preprocessor_in_one_folder_open_as_a_task(parts, tmp_path):
    for name in ("backbone", "preprocessor"):
        parts[name].save_to_preset(tmp_path)
    for opened in (
        kerasmt.Translator.from_preset(tmp_path),
        pickle.loads(pickle.dumps(parts["task"])),
    ):
        np.testing.assert_allclose(opened(IDS), parts["task"](IDS), atol=1e-6)
