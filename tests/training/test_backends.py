"""JAX, with no TensorFlow to import, does what TensorFlow does."""

import json

import keras
import numpy as np
import pytest

import kerasmt
from kerasmt.callbacks import Resume
from tests import small

pytestmark = pytest.mark.slow

CORPUS = small.counting(160, longest=6)
SOURCES, TARGETS = CORPUS.sources[:8], CORPUS.targets[:8]
ON_JAX = """
    import json, sys
    sys.modules.update(tensorflow=None, tensorflow_text=None)
    from pathlib import Path
    import kerasmt
    from tests.training.test_backends import twenty_steps

    print(json.dumps({folder.name: twenty_steps(folder) for folder in Path(sys.argv[1]).iterdir()}))
"""


def outputs(model):
    if isinstance(model, kerasmt.LanguageModel):
        return model.generate(["un", "deux trois"], seed=0), model.score(TARGETS).tolist()
    return model.translate(SOURCES, details=True), model.score(SOURCES, TARGETS).tolist()


def twenty_steps(folder):
    """From the model that TensorFlow stored, to files under this backend's name."""
    model, losses = keras.saving.load_model(folder / "first.keras"), []
    watch = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda _, logs: losses.append(logs["loss"])
    )
    own = folder / keras.config.backend()
    model.fit(
        small.text_for(model, CORPUS), batch_size=8, callbacks=[watch, Resume(own)], verbose=0
    )
    model.save(own / "last.keras")
    model.save_to_preset(own / "preset")
    texts, scores = outputs(model)
    return losses, [getattr(each, "text", each) for each in texts], scores


@pytest.fixture(scope="module")
def on_jax(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backends")
    for name in small.BACKBONES:
        (folder / name).mkdir()
        small.task(name, CORPUS).save(folder / name / "first.keras")
    settings = {"KERAS_BACKEND": "jax", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    return folder, json.loads(small.in_new_process(ON_JAX, folder, **settings))


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", small.BACKBONES)
def test_twenty_steps_agree_and_what_jax_stored_opens(on_jax, name):
    folder, (losses, texts, scores) = on_jax[0] / name, on_jax[1][name]
    expected = twenty_steps(folder)
    assert len(losses) == 20
    np.testing.assert_allclose(losses, expected[0], rtol=1e-4)
    assert texts == expected[1]
    np.testing.assert_allclose(scores, expected[2], rtol=1e-3)

    stored = keras.saving.load_model(folder / "jax" / "last.keras")
    preset = type(stored).from_preset(folder / "jax" / "preset")
    small.assert_same_weights(stored.get_weights(), preset.get_weights())
    assert int(stored.optimizer.iterations) == 20
    sides = [TARGETS] if isinstance(stored, kerasmt.LanguageModel) else [SOURCES, TARGETS]
    np.testing.assert_allclose(preset.score(*sides), scores, rtol=1e-4)


@pytest.mark.tensorflow
def test_a_run_that_began_on_jax_resumes_on_tensorflow(on_jax):
    folder = on_jax[0] / "rctm1"
    model = keras.saving.load_model(folder / "first.keras")
    history = model.fit(
        CORPUS, batch_size=8, epochs=2, callbacks=[Resume(folder / "jax")], verbose=0
    )
    assert history.history["loss"][0] == pytest.approx(on_jax[1]["rctm1"][0][-1])
    assert int(model.optimizer.iterations) == 40


@pytest.mark.jax
def test_each_shape_is_compiled_once_and_before_the_first_step(caplog):
    caplog.set_level("DEBUG", "jax._src.dispatch")

    def compilations(*_, **__):
        counts.append(
            sum("Finished XLA compilation of jit(_pure)" in one for one in caplog.messages)
        )

    corpus, counts = small.counting(400, longest=30), []
    watch = keras.callbacks.LambdaCallback(
        on_train_batch_begin=compilations, on_train_end=compilations
    )
    small.task("feedforward").fit(corpus.targets, batch_tokens=256, callbacks=[watch], verbose=0)
    assert len(counts) > 30
    assert 3 < counts[0] == counts[-1] <= 10


@pytest.mark.jax
def test_what_needs_tensorflow_says_so(translator):
    for call in (CORPUS.to_dataset, translator.backbone.diagram, lambda: translator.export("a")):
        with pytest.raises(ImportError, match="needs TensorFlow"):
            call()


@pytest.mark.jax
def test_a_backbone_whose_state_grows_still_translates():
    class Growing(kerasmt.models.Transformer):
        fixed_state = kerasmt.models.Backbone.fixed_state

    fixed, growing = (small.task(kind, num_layers=1) for kind in ("transformer", Growing))
    found = [each.candidates("one two", 2, beam_size=2, max_length=3) for each in (fixed, growing)]
    assert [each.token_ids for each in found[0]] == [each.token_ids for each in found[1]]
