"""Writing under a temporary name, so that a crash never leaves half a file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STAGING_PREFIX = ".partial-"


@contextmanager
def _staging_folder(parent: Path | None, destination: Path) -> Iterator[Path]:
    """An error in writing names `destination`, since the temporary name means nothing to a user."""
    try:
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=parent) as folder:
            yield Path(folder)
    except OSError as error:
        if error.errno and STAGING_PREFIX in str(error.filename or STAGING_PREFIX):
            raise OSError(error.errno, os.strerror(error.errno), str(destination)) from error
        raise


def _flush(file: Path) -> None:
    with file.open("rb") as handle:
        os.fsync(handle.fileno())


def _is_stream(path: Path) -> bool:
    """A pipe or a device is written to, never replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def replacing_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, whose content goes to `path` if the block succeeds."""
    path = Path(path)
    is_stream, real = _is_stream(path), path.resolve()
    with _staging_folder(None if is_stream else real.parent, path) as staging:
        written = staging / path.name
        yield written
        if is_stream:
            with written.open("rb") as source, path.open("wb") as stream:
                shutil.copyfileobj(source, stream)
        else:
            _flush(written)
            written.replace(real)


@contextmanager
def replacing_files(folder: str | os.PathLike[str], first: str = "") -> Iterator[Path]:
    """Yield an empty folder. Once all are written, its files join the others in `folder`.

    The file named `first` arrives first.
    """
    folder = Path(folder)
    with _staging_folder(folder.resolve(), folder) as staging:
        yield staging
        files = [path.relative_to(staging) for path in staging.rglob("*") if path.is_file()]
        files.sort(key=lambda file: (file.name != first, file))
        for file in files:
            _flush(staging / file)
        try:
            _move(files, staging, folder.resolve())
        except KeyboardInterrupt:  # old and new files do not work together
            _move([file for file in files if (staging / file).exists()], staging, folder.resolve())
            raise


def _move(files: list[Path], staging: Path, folder: Path) -> None:
    for file in files:
        target = folder / file
        if target.resolve() == target and not _is_stream(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            (staging / file).replace(target)
        else:  # a link may lead to another disk, where a rename cannot reach
            with replacing_file(target) as copy:
                shutil.copyfile(staging / file, copy)


def entries(folder: Path) -> list[Path]:
    """What a folder holds, apart from what a killed writer left behind."""
    return [entry for entry in folder.glob("*") if not entry.name.startswith(STAGING_PREFIX)]


def remove_leftovers(folder: Path) -> None:
    """Delete what a killed writer left behind. The caller must be the folder's only writer."""
    for leftover in folder.glob(f"{STAGING_PREFIX}*"):
        shutil.rmtree(leftover)
