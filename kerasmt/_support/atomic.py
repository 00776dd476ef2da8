"""Writing under a temporary name, so that a crash never leaves half a file or half a model."""

import bz2
import gzip
import lzma
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import filelock

STAGING_PREFIX = ".partial-"

# A staging folder has a lock, which its writer holds, and the files under one of two names.
_LOCK, _UNFINISHED, _WHOLE = "kerasmt.lock", "unfinished", "whole"
_COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


@contextmanager
def _staging_folder(parent: Path | None, destination: Path) -> Iterator[Path]:
    """An error in writing names `destination`, since the temporary name means nothing to a user."""
    try:
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
            recover(parent)
        with (
            tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=parent) as folder,
            filelock.FileLock(Path(folder, _LOCK)),
        ):
            Path(folder, _UNFINISHED).mkdir()
            yield Path(folder, _UNFINISHED)
    except OSError as error:
        if error.errno and STAGING_PREFIX in str(error.filename or STAGING_PREFIX):
            raise OSError(error.errno, os.strerror(error.errno), str(destination)) from error
        raise


def recover(folder: Path) -> None:
    """Finish the renames of a writer that was killed, or delete what it had not yet written."""
    folder = folder.resolve()
    for stage in (_UNFINISHED, _WHOLE):
        for files in list(folder.glob(f"{STAGING_PREFIX}*/{stage}")):
            if any(path.resolve() != path for path in (files, files.with_name(_LOCK))):
                continue
            # Its writer may be alive, or the folder may be read-only.
            with suppress(OSError), filelock.FileLock(files.with_name(_LOCK), blocking=False):
                if stage == _WHOLE:
                    _move(files, folder, through_links=False)
                shutil.rmtree(files.parent)


def _flush(file: Path) -> None:
    with file.open("rb") as handle:
        os.fsync(handle.fileno())


def _is_stream(path: Path) -> bool:
    """A pipe or a device is written to, never replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


def _replace(new: Path, old: Path) -> None:
    """A private file stays private."""
    if old.is_file():
        shutil.copymode(old, new)
    new.replace(old)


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
            _replace(written, real)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing_file(path) as staged:
        staged.write_bytes(text.encode())


def write_lines(path: str | os.PathLike[str], lines: Iterable[str]) -> None:
    """In UTF-8, and compressed if the name says so."""
    opener = _COMPRESSORS.get(Path(path).suffix.lower(), open)
    with replacing_file(path) as staged, opener(staged, "wt", encoding="utf-8", newline="") as file:
        file.writelines(f"{line}\n" for line in lines)


@contextmanager
def replacing_files(folder: str | os.PathLike[str], first: str = "") -> Iterator[Path]:
    """Yield an empty folder. Once all are written, its files join the others in `folder`.

    The file named `first` arrives first. After a kill, `recover` moves the rest.
    """
    folder = Path(folder)
    with _staging_folder(folder.resolve(), folder) as staging:
        yield staging
        for file in _files(staging):
            _flush(file)
        whole = staging.rename(staging.with_name(_WHOLE))
        try:
            _move(whole, folder, first)
        except KeyboardInterrupt:  # old and new files do not work together
            _move(whole, folder)
            raise


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _move(staging: Path, folder: Path, first: str = "", through_links: bool = True) -> None:
    """Only a live writer follows links, or a folder from elsewhere could aim a write anywhere."""
    for file in sorted(_files(staging), key=lambda file: (file.name != first, file)):
        target = folder.resolve() / file.relative_to(staging)
        if file.resolve() == file and target.resolve() == target and not _is_stream(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            _replace(file, target)
        elif through_links:  # a link may lead to another disk, where a rename cannot reach
            with replacing_file(target) as copy:
                shutil.copyfile(file, copy)


def entries(folder: Path) -> list[Path]:
    """What a folder holds, apart from what a killed writer left behind."""
    return [entry for entry in folder.glob("*") if not entry.name.startswith(STAGING_PREFIX)]


def remove_leftovers(folder: Path) -> None:
    """Leave no staging folder at all. The caller must be the folder's only writer."""
    recover(folder)
    for leftover in folder.glob(f"{STAGING_PREFIX}*"):
        shutil.rmtree(leftover)
