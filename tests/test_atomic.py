from pathlib import Path

import pytest

from kerasmt import atomic


def test_a_folder_survives_an_interrupt_between_the_two_renames(tmp_path, monkeypatch):
    target, rename = tmp_path / "model", Path.rename
    target.mkdir()
    (target / "weights").write_text("old")

    def interrupted(path, destination):
        if path.name == "new":
            raise KeyboardInterrupt
        return rename(path, destination)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), atomic.replacing_folder(target) as staging:
        (staging / "weights").write_text("new")
    assert (target / "weights").read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]
