import json
import os
import zipfile

import numpy as np
import pytest

from kerasmt.baselines import IBMModel1, IBMModel2, KneserNey, is_baseline_file, load

PAIRS = [("the house", "la maison"), ("the <unk> flower", "la fleur"), ("a house", "une maison")]
SOURCES = ["the flower", "a <unk> garden"]
TARGETS = ["la fleur", "une maison bleue"]


def rewrite(path, header=None, **arrays):
    with np.load(path) as archive:
        members = dict(archive)
    changed = json.loads(members["kerasmt_baseline"].tobytes()) | (header or {})
    members["kerasmt_baseline"] = np.frombuffer(json.dumps(changed).encode(), np.uint8)
    np.savez(path, **members | arrays)


@pytest.fixture
def saved(tmp_path):
    KneserNey.from_corpus(SOURCES, order=2).save(tmp_path / "lm.npz")
    return tmp_path / "lm.npz"


@pytest.mark.parametrize("name", ["lm.npz", "no suffix", "lm.arpa", "LM.ARPA.gz"])
def test_a_language_model_comes_back(tmp_path, name):
    model = KneserNey.from_corpus([source for source, _ in PAIRS], order=3)
    model.save(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert zipfile.is_zipfile(tmp_path / name) == ("arpa" not in name.lower())
    assert is_baseline_file(tmp_path / name)
    np.testing.assert_allclose(load(tmp_path / name).score(SOURCES), model.score(SOURCES))


@pytest.mark.parametrize("kind", [IBMModel1, IBMModel2])
def test_an_ibm_model_comes_back(tmp_path, kind):
    model = kind.from_corpus(PAIRS, smoothing=0.3)
    model.save(tmp_path / "model.npz")
    again = load(tmp_path / "model.npz")
    assert type(again) is kind
    assert again.score(SOURCES, TARGETS).tolist() == model.score(SOURCES, TARGETS).tolist()


def test_files_are_told_apart_by_content(tmp_path):
    KneserNey.from_corpus(SOURCES).to_arpa(tmp_path / "news.lm")
    (tmp_path / "text.txt").write_text("some text\n")
    with zipfile.ZipFile(tmp_path / "model.keras", "w") as archive:
        archive.writestr("config.json", "{}")
    names = ["news.lm", "text.txt", "model.keras", "absent.arpa", "."]
    assert [name for name in names if is_baseline_file(tmp_path / name)] == ["news.lm"]
    assert load(tmp_path / "news.lm").order == 5


def test_a_binary_of_kenlm_is_named(tmp_path):
    (tmp_path / "lm.bin").write_bytes(b"mmap lm \xff\x00")
    assert is_baseline_file(tmp_path / "lm.bin")
    with pytest.raises(ValueError, match="KenLM's binary format"):
        load(tmp_path / "lm.bin")


def test_a_newer_format_is_refused(saved):
    rewrite(saved, {"format_version": 2})
    with pytest.raises(ValueError, match=r"format version 2.*Upgrade"):
        load(saved)


def test_a_file_that_is_cut_short_or_damaged_is_named(saved):
    content = saved.read_bytes()
    for broken in (b"", content[: len(content) // 2], content.replace(b"flower", b"Flower")):
        saved.write_bytes(broken)
        with pytest.raises(ValueError, match=r"lm\.npz is"):
            load(saved)


def test_arrays_that_do_not_fit_together_are_refused(saved):
    rewrite(saved, keys_0=np.arange(3))
    with pytest.raises(ValueError, match="damaged"):
        load(saved)


def test_loading_runs_no_pickle(saved, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    rewrite(saved, keys_0=np.array([MakesAFolder()]))
    with pytest.raises(ValueError, match="damaged"):
        load(saved)
    assert not (tmp_path / "made").exists()
