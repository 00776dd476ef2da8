import os
import threading
from pathlib import Path

import pytest

from kerasmt._support import atomic
from tests import small


def write(path, text):
    with atomic.replacing_file(path) as staged:
        staged.write_text(text)


def test_an_interrupt_between_two_renames_leaves_files_that_belong_together(tmp_path, monkeypatch):
    replace, calls = Path.replace, []

    def interrupted(path, destination):
        calls.append(path)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return replace(path, destination)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt), atomic.replacing_files(tmp_path) as staging:
        for name in "abc":
            (tmp_path / name).write_text("old")
            (staging / name).write_text("new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"] * 3


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    write(tmp_path / "kept", "old")
    with pytest.raises(OSError, match=r"No space.*kept"), atomic.replacing_file(tmp_path / "kept"):
        Path("/dev/full").write_text("new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_written_through(tmp_path, exists):
    real, folder = tmp_path / "real", tmp_path / "folder"
    folder.mkdir()
    (folder / "link").symlink_to(real)
    if exists:
        real.write_text("old")
    write(folder / "link", "one")
    assert real.read_text() == "one"
    with atomic.replacing_files(folder) as staging:
        (staging / "link").write_text("two")
    assert real.read_text() == "two"
    assert (folder / "link").is_symlink()


def test_a_pipe_is_written_through(tmp_path):
    pipe, received = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    write(pipe, "through")
    reader.join(10)
    assert received == ["through"]
    assert pipe.is_fifo()


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "secret").touch(0o600)
    write(tmp_path / "secret", "one")
    with atomic.replacing_files(tmp_path) as staging:
        (staging / "secret").write_text("two")
    assert (tmp_path / "secret").stat().st_mode & 0o777 == 0o600


KILLED = """
    import os, pathlib, sys
    from kerasmt._support import atomic

    replace, renames = pathlib.Path.replace, iter(range(int(sys.argv[2]) - 1, -1, -1))
    pathlib.Path.replace = lambda *paths: (replace(*paths), next(renames) or os._exit(0))
    with atomic.replacing_files(sys.argv[1]) as staging:
        for name in "abc":
            (staging / name).write_text("new")
        if sys.argv[2] == "0":
            os._exit(0)
"""


@pytest.mark.parametrize(("renames", "expected"), [(0, "old"), (1, "new"), (2, "new")])
def test_what_a_killed_writer_left_is_finished_or_cleared(tmp_path, renames, expected):
    for name in "abc":
        (tmp_path / name).write_text("old")
    small.in_new_process(KILLED, tmp_path, renames)
    assert list(tmp_path.glob(".partial-*"))
    atomic.recover(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == [expected] * 3


def test_a_living_writer_and_a_folder_from_elsewhere_are_left_alone(tmp_path):
    outside, folder = tmp_path / "outside", tmp_path / "folder"
    outside.write_text("mine")
    with atomic.replacing_file(folder / "slow") as staged:
        staged.write_text("slow")
        (folder / "link").symlink_to(outside)
        (folder / ".partial-x/whole").mkdir(parents=True)
        (folder / ".partial-x/whole/link").write_text("theirs")
        write(folder / "quick", "quick")
    assert ((folder / "slow").read_text(), outside.read_text()) == ("slow", "mine")
