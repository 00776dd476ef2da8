"""Finding the bytes that a path names, through compression and archives, in place."""

import bz2
import gzip
import lzma
import os
import re
import shutil
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from kerasmt.corpora.errors import CorpusError, listing

PathLike = str | os.PathLike[str]

BLOCK_BYTES = 1 << 16
# Prose packs three to ten times, so only a hostile or a broken file comes near these.
UNPACKING_ALLOWANCE = 50_000_000
UNPACKING_RATIO = 200

ZIPPED_DOCUMENTS = (".xlsx", ".xlsm", ".ods", ".numbers", ".docx", ".pptx", ".odt", ".ott", ".epub")

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
_PACKED_SUFFIXES = (*_COMPRESSED_SUFFIXES, ".zip", ".tgz", ".tar", ".xlsx")
_PACKAGING = re.compile(
    r"(^|/)(__MACOSX/|\.[^./]|(_about|readme|licen[cs]e|copying|citation)(\.(txt|md|cff))?$"
    r"|thumbs\.db$|desktop\.ini$)",
    re.IGNORECASE,
)
_DAMAGE = (
    EOFError,
    OSError,
    RuntimeError,  # zipfile's word for a password, or for a method that it lacks
    ValueError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


def format_suffix(path: PathLike) -> str:
    """The ending that tells the format: `.tsv` for `pairs.TSV.gz`."""
    name = PurePosixPath(Path(path).name.lower())
    return (name.with_suffix("") if name.suffix in _COMPRESSED_SUFFIXES else name).suffix


def check_unpacked_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > UNPACKING_ALLOWANCE + UNPACKING_RATIO * packed:
        raise CorpusError(
            f"{name} unpacks to more than the limit of {UNPACKING_ALLOWANCE // 10**6} MB plus "
            f"{UNPACKING_RATIO} times its size. If you trust it, unpack it yourself."
        )


class _File:
    """A file on disk, as it was when first seen."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self.path = self._copy_of_pipe(path) if path.is_fifo() else path.absolute()
        self._stamp = self._current_stamp()

    def _copy_of_pipe(self, path: Path) -> Path:
        """A pipe can be read once only, and a corpus is read many times."""
        descriptor, copy = tempfile.mkstemp(prefix="kerasmt-")
        weakref.finalize(self, Path(copy).unlink, missing_ok=True)
        with path.open("rb") as pipe, os.fdopen(descriptor, "wb") as spool:
            shutil.copyfileobj(pipe, spool)
        return Path(copy)

    def _current_stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_size, status.st_mtime_ns

    def check_unchanged(self) -> None:
        if self._current_stamp() != self._stamp:
            raise CorpusError(
                f"{self.name} was changed or removed after it was first read. "
                "Read it again, and leave it as it is while the corpus is in use."
            )

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        self.check_unchanged()
        try:
            with self.path.open("rb") as raw:
                yield raw
        except CorpusError:
            raise
        except PermissionError as error:
            raise CorpusError(f"{self.name} cannot be read: {error.strerror}.") from None
        except _DAMAGE as error:
            self.check_unchanged()
            raise CorpusError(
                f"{self.name} is damaged, cut short or locked ({error}). Fetch or pack it again."
            ) from None


@dataclass(frozen=True)
class Document:
    """One stream of bytes that can be read again and again: a file, or a member of an archive."""

    file: _File
    member: str | None = None
    archive: str | None = None  # "zip" or "tar"
    sheet: str | None = None

    @property
    def name(self) -> str:
        """What to call it in a message, which is also a path that names it."""
        return "/".join(part for part in (self.file.name, self.member, self.sheet) if part)

    @property
    def suffix(self) -> str:
        return format_suffix(self.member or self.file.name)

    @property
    def language(self) -> str:
        """The ending that tells the language: `fr` for `train.fr` or `train.fr.txt.gz`."""
        *parts, last = PurePosixPath(self.member or Path(self.file.name).name).name.split(".")
        while parts and f".{last.lower()}" in (*_COMPRESSED_SUFFIXES, ".txt", ".sgm", ".sgml"):
            last = parts.pop()
        return last

    def blocks(self) -> Iterator[bytes]:
        """The unpacked content."""
        with self.file.open() as raw, ExitStack() as stack:
            stream = _decompressed(self._open_member(raw, stack), stack)
            unpacked = 0
            while block := stream.read(BLOCK_BYTES):
                unpacked += len(block)
                check_unpacked_size(self.file.name, unpacked, raw.tell())
                self.file.check_unchanged()
                yield block
            self.file.check_unchanged()

    def _open_member(self, raw: IO[bytes], stack: ExitStack) -> Any:
        if self.member is None:
            return raw
        if self.archive == "zip":
            return stack.enter_context(stack.enter_context(zipfile.ZipFile(raw)).open(self.member))
        archive = stack.enter_context(tarfile.TarFile.open(fileobj=raw))
        return archive.extractfile(next(one for one in archive if one.name == self.member))


def _decompressed(stream: Any, stack: ExitStack) -> Any:
    start = stream.peek(16)
    for signature, decompressor in _DECOMPRESSORS.items():
        if re.match(signature, start):
            return stack.enter_context(decompressor(stream))
    return stream


def _zip_members(name: str, raw: IO[bytes]) -> list[str]:
    with zipfile.ZipFile(raw) as archive:
        members = archive.infolist()
    # zipfile unpacks a whole block of bzip2 or LZMA at once, before `blocks` can count it.
    unpacked = sum(member.file_size for member in members)
    check_unpacked_size(name, unpacked, os.fstat(raw.fileno()).st_size)
    return [member.filename for member in members if not member.is_dir()]


def _tar_members(name: str, raw: IO[bytes]) -> Iterator[str]:
    size = os.fstat(raw.fileno()).st_size
    raw.seek(0)
    with tarfile.open(fileobj=raw) as archive:
        for member in archive:
            check_unpacked_size(name, member.offset_data + member.size, size)
            if member.isfile():
                yield member.name


def _contents(file: _File) -> list[Document]:
    suffix = Path(file.name).suffix.lower()
    with file.open() as raw, ExitStack() as stack:
        stream = _decompressed(raw, stack)
        start = stream.read(512)
        if stream is raw and start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            if suffix in ZIPPED_DOCUMENTS:
                return [Document(file)]
            return [Document(file, name, "zip") for name in _zip_members(file.name, raw)]
        if start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
            return [Document(file, name, "tar") for name in _tar_members(file.name, raw)]
    is_tarahumara = suffix == ".tar" and start and b"\0" not in start  # as in train.tar
    if stream is raw and suffix in _PACKED_SUFFIXES and not is_tarahumara:
        raise CorpusError(
            f"{file.name} is not the {suffix} file that its name promises. "
            "Fetch or save it again, or rename it if it is plain text."
        )
    return [Document(file)]


def find_documents(path: PathLike) -> list[Document]:
    """The file at `path`, or the members that matter if it is an archive.

    A path may go on into an archive or a workbook: `news.tgz/train.en`, `terms.xlsx/Sheet2`.
    """
    path = Path(path).expanduser()
    if path.is_dir():
        raise CorpusError(
            f"{path} is a folder. Name a file in it. Only PO and MO files are read by the folder."
        )
    outer = path if path.exists() else next((one for one in path.parents if one.is_file()), None)
    if outer is None:
        raise CorpusError(f"{path} does not exist. Check the name and the folder.")
    contents = _contents(_File(outer))
    if outer != path:
        return _named(contents, outer, path.relative_to(outer).as_posix())
    documents = [one for one in contents if not _PACKAGING.search(one.member or "")]
    if not documents:
        raise CorpusError(f"{path} is an archive with no corpus in it.")
    return documents


def _named(contents: list[Document], outer: Path, inner: str) -> list[Document]:
    if outer.suffix.lower() == ".xlsx":
        return [replace(contents[0], sheet=inner)]
    members = {PurePosixPath(one.member).as_posix(): one for one in contents if one.member}
    if inner in members:
        return [members[inner]]
    if found := [one for name, one in members.items() if name.endswith(f"/{inner}")]:
        return found
    raise CorpusError(f"{outer} has no member {inner!r}. It holds {listing(members) or 'none'}.")


def find_document(path: PathLike) -> Document:
    """The one file or member that `path` names."""
    first, *others = documents = find_documents(path)
    if others:
        raise CorpusError(
            f"{path} holds several files: {listing(one.member for one in documents)}. "
            f"Name one, as in {first.name}."
        )
    return first
