"""The general presets, as the light install runs them."""

import shutil

import numpy as np
import pytest

import kerasmt
from kerasmt.runtime import folder
from tests import small

pytestmark = pytest.mark.filterwarnings("ignore::kerasmt.TranslationWarning")

PARTS = ["The committee met in the spring", "few people came", "nobody had read the long report"]
SOURCES = [f"{a}, and {b}{end}" for a in PARTS for b in PARTS for end in (".", " at all, sadly.")]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["general_en_fr", "general_fr_en"])
def test_a_preset_by_name_is_its_default_export(name, tmp_path):
    kerasmt.Translator.from_preset(name).export(tmp_path, format="onnx")
    named, exported = kerasmt.runtime.load(name), kerasmt.runtime.load(tmp_path)
    assert named.languages == tuple(name.split("_")[1:])
    assert named.translate(SOURCES) == exported.translate(SOURCES)
    assert not list((folder.ZOO / name).rglob(folder.WEIGHTS_FILE))


@pytest.mark.parametrize("beam_size", [1, 5])
def test_in_int8_a_sentence_does_not_depend_on_its_batch(beam_size):
    model, sources = kerasmt.runtime.load("general_en_fr"), ["No.", *PARTS, *SOURCES]
    alone = [model.translate(source, beam_size, details=True) for source in sources]
    assert model.translate(sources, beam_size, details=True) == alone


@pytest.mark.slow
def test_int8_gives_nearly_the_probabilities_of_keras():
    """The fixed scales come from random tokens, and must suit real text."""
    named = kerasmt.runtime.load("general_en_fr")
    model = kerasmt.Translator.from_preset("general_en_fr")
    pairs = model.preprocessor.encode(SOURCES, named.translate(SOURCES)).values()
    ours, theirs = (np.concatenate(one._token_log_probs(*pairs)) for one in (named, model))
    assert np.abs(ours - theirs).mean() < 0.02


def test_the_command_takes_the_quick_way():
    code = """
        import sys
        from kerasmt.cli.application import run
        assert run(["translate", "The cat is black."]) == 0
        assert not {"tensorflow", "keras"} & sys.modules.keys()
    """
    assert small.in_new_process(code) == "Le chat est noir.\n"


def test_graphs_beside_other_weights_are_refused(tmp_path):
    copy = shutil.copytree(folder.ZOO / "general_en_fr", tmp_path / "copy")
    shutil.copy(folder.ZOO / "general_fr_en" / folder.PRESET_WEIGHTS_FILE, copy)
    with pytest.raises(ValueError, match="not what the graphs were made for"):
        kerasmt.runtime.load(copy / folder.GRAPHS_FOLDER)
