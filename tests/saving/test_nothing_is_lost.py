"""Writing keeps users' files, and a file that is damaged or out of place is named in one line."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import kerasmt
from kerasmt.callbacks import BestPreset
from kerasmt.saving.keras_file import read_keras_file
from tests import small

pytestmark = pytest.mark.slow

CORPUS = small.counting(60)


@pytest.fixture(scope="module")
def model():
    return small.task("feedforward")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_export_keeps_all_but_its_own_files_and_the_working_folder(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.export(".")
    exported = contents(Path())
    Path("assets.extra").mkdir()
    for name in ("NOTES.txt", "assets.extra/warmup", "variables/mine"):
        Path(name).write_text("mine")
    model.save_to_preset(".")
    others = {path: data for path, data in contents(Path()).items() if path not in exported}
    newer = small.task("feedforward", seed=1)
    newer.export(".")
    assert others.items() <= contents(Path()).items()
    served = tf.saved_model.load(".")
    np.testing.assert_allclose(
        served.score(tf.constant(["un"]))["log_prob"], newer.score(["un"]), rtol=1e-5
    )


def test_export_refuses_a_folder_of_other_files(model, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="not a SavedModel"):
        model.export(tmp_path)
    assert list(contents(tmp_path).values()) == [b"mine"]


@pytest.mark.parametrize(
    "names",
    [["model.weights.h5"], ["config.json"], ["config.json", "metadata.json", "preprocessor.json"]],
)
def test_a_preset_does_not_replace_another_program_s_files(model, tmp_path, names):
    for name in names:
        (tmp_path / name).write_text("{}")
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match=names[0]):
        model.save_to_preset(tmp_path)
    with pytest.raises(FileExistsError, match=names[0]):
        model.fit(CORPUS.targets, callbacks=[BestPreset(tmp_path)], verbose=0)
    assert contents(tmp_path) == before
    assert model.optimizer.iterations == 0


@pytest.mark.parametrize(
    ("file", "other"),
    [
        ("model.weights.h5", {"seed": 1}),
        ("model.weights.h5", {"corpus": CORPUS.reversed()}),
        ("preprocessor.json", {"corpus": CORPUS.reversed()}),
        ("config.json", {"activation": "relu"}),
    ],
)
def test_a_file_from_another_model_of_the_same_shapes_is_refused(tmp_path, file, other):
    small.task("rctm1").save_to_preset(tmp_path / "one")
    small.task("rctm1", **other).save_to_preset(tmp_path / "other")
    shutil.copy(tmp_path / "other" / file, tmp_path / "one")
    with pytest.raises(ValueError, match=f"{file}.*Copy the whole preset"):
        kerasmt.Translator.from_preset(tmp_path / "one")


def test_a_preset_s_dropout_may_be_edited(model, tmp_path):
    model.save_to_preset(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    config["config"]["dropout"] = 0.25
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert kerasmt.LanguageModel.from_preset(tmp_path).backbone.dropout.rate == 0.25


@pytest.mark.parametrize("place", ["config.json", "preprocessor.json", "metadata.json"])
def test_a_json_file_in_another_s_place_is_named(model, tmp_path, place):
    model.save_to_preset(tmp_path)
    others = [file.read_text() for file in tmp_path.glob("*.json") if file.name != place]
    for text in [*others, "[]", "null", "{}"]:
        (tmp_path / place).write_text(text)
        with pytest.raises(ValueError, match=rf"\A.*{place} is damaged.*\Z"):
            kerasmt.LanguageModel.from_preset(tmp_path)


@pytest.mark.parametrize("member", ["config.json", "model.weights.h5"])
@pytest.mark.parametrize("content", [None, b"", b"{}", b"[1]"])
def test_a_damaged_keras_file_is_named(model, tmp_path, member, content):
    model.save(tmp_path / "whole.keras")
    with (
        zipfile.ZipFile(tmp_path / "whole.keras") as old,
        zipfile.ZipFile(tmp_path / "a.keras", "w") as new,
    ):
        for name in old.namelist():
            if (data := content if name == member else old.read(name)) is not None:
                new.writestr(name, data)
    with pytest.raises(ValueError, match=r"\A.*a\.keras .*\Z") as caught:
        read_keras_file(tmp_path / "a.keras")
    assert "safe_mode" not in str(caught.value)


def test_a_disk_that_takes_no_more_is_one_line_and_the_old_model_stays(model, tmp_path):
    model.save_to_preset(tmp_path / "preset")
    model.export(tmp_path / "served")
    (tmp_path / "text").write_text("un deux\n" * 9)
    before = contents(tmp_path)
    program = """
        import contextlib, resource, sys
        import kerasmt
        from kerasmt.cli.application import run

        model = kerasmt.LanguageModel.from_preset("preset")
        sys.dont_write_bytecode = True  # the limit would cut Python's own cache files short
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        with contextlib.redirect_stderr(sys.stdout):
            assert run("export --model preset --output served".split())
            assert run("train --from preset --train text --output run".split())
        try:
            model.save_to_preset("preset")
        except OSError as error:
            print(error.filename)
    """
    lines = small.in_new_process(program, cwd=tmp_path).splitlines()
    assert lines == [
        "Error: served: File too large.",
        "Error: run/training/initial.keras: File too large.",
        "preset",
    ]
    assert before.items() <= contents(tmp_path).items()


def test_one_long_text_does_not_multiply_the_saved_model_s_memory(tmp_path):
    words = kerasmt.ParallelCorpus((f"e{n}", f"f{n}") for n in range(3000))
    small.task("rctm1", words).export(tmp_path)
    program = """
        import resource, sys
        import tensorflow as tf, tensorflow_text

        served = tf.saved_model.load(sys.argv[1])
        for texts in (["f1 " * 1000], ["f1"] * 299 + ["f1 " * 1000]):
            served.score(tf.constant(texts), tf.constant(texts))
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    """
    alone, among_others = map(int, small.in_new_process(program, tmp_path).split())
    assert among_others < 1.5 * alone  # in one batch, the logits alone would take 3.6 GB


def test_a_forked_child_is_told_to_spawn(preset):
    program = """
        import multiprocessing, sys
        import kerasmt

        def translate(text):
            return model.translate(text)

        model = kerasmt.Translator.from_preset(sys.argv[1])
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                pool.apply_async(translate, ["one"]).get(60)
            except RuntimeError as error:
                print(error)
    """
    assert 'get_context("spawn")' in small.in_new_process(program, preset)
