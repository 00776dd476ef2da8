"""Writing under a temporary name, so that a crash never leaves half a file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STAGING_PREFIX = ".partial-"


@contextmanager
def _staging_folder(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=parent) as folder:
        yield Path(folder)


def _flush(file: Path) -> None:
    with file.open("rb") as handle:
        os.fsync(handle.fileno())


@contextmanager
def replacing_files(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder. Once all are written, its files move into `folder`."""
    with _staging_folder(Path(folder)) as staging:
        yield staging
        files = sorted(staging.iterdir())
        for file in files:
            _flush(file)
        for file in files:
            file.replace(Path(folder, file.name))


@contextmanager
def replacing_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    with replacing_files(Path(path).parent) as staging:
        yield staging / Path(path).name


@contextmanager
def replacing_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a folder to fill, which takes the place of `path` and all that it holds."""
    target = Path(path).resolve()
    with _staging_folder(target.parent) as staging:
        (staging / "new").mkdir()
        yield staging / "new"
        try:
            if target.exists():
                target.rename(staging / "old")
            (staging / "new").rename(target)
        finally:  # the staging folder is about to go, so the old one must not be left in it
            if not target.exists() and (staging / "old").exists():
                (staging / "old").rename(target)


def remove_leftovers(folder: Path) -> None:
    """Delete what a killed writer left behind. The caller must be the folder's only writer."""
    for leftover in folder.glob(f"{STAGING_PREFIX}*"):
        shutil.rmtree(leftover)
