"""The general presets, as the light install runs them."""

import shutil

import pytest

import kerasmt
from kerasmt.runtime import folder
from tests import small

pytestmark = pytest.mark.filterwarnings("ignore::kerasmt.TranslationWarning")

PARTS = ["The committee met in the spring", "few people came", "nobody had read the long report"]
SOURCES = [f"{a}, and {b}{end}" for a in PARTS for b in PARTS for end in (".", " at all, sadly.")]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["general_en_fr", "general_fr_en"])
def test_a_preset_by_name_is_its_int8_export(name, tmp_path):
    kerasmt.Translator.from_preset(name).export(tmp_path, format="onnx", quantization="int8")
    named, exported = kerasmt.runtime.load(name), kerasmt.runtime.load(tmp_path)
    assert named.languages == tuple(name.split("_")[1:])
    assert named.translate(SOURCES) == exported.translate(SOURCES)
    assert not list((folder.ZOO / name).rglob(folder.WEIGHTS_FILE))


def test_in_int8_a_sentence_does_not_depend_on_its_batch():
    model = kerasmt.runtime.load("general_en_fr")
    together = model.translate(SOURCES, details=True)
    for source, found in zip(SOURCES, together, strict=True):
        alone = model.translate(source, details=True)
        assert (alone.text, alone.confidence) == (found.text, pytest.approx(found.confidence))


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
