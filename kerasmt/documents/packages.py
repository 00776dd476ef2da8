"""Documents that are zip archives of parts: office files and books."""

import io
import zipfile
import zlib
from collections.abc import Callable

from kerasmt._support.options import MAX_UNPACKED_BYTES
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import BLOCK_BYTES, check_unpacked_size
from kerasmt.corpora.formats.markup import Element, parse_xml
from kerasmt.documents import elements
from kerasmt.documents.job import File, Writer

# zipfile raises RuntimeError for a password, and for a method that it lacks.
_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


class Package:
    """A part that nobody writes goes into the copy byte for byte."""

    def __init__(self, file: File) -> None:
        self.name, content = file.name, b"".join(file.document.blocks())
        self.writers: dict[str, Writer] = {}
        self.changes: list[Callable[[], object]] = []  # to make before the writers are called
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                self._members = archive.infolist()
                self._check(len(content))
                self.parts = {one.filename: archive.read(one) for one in self._members}
        except CorpusError:
            raise
        except _DAMAGE as error:
            raise CorpusError(
                f"{self.name} is damaged, or has a password ({error}). Save it again."
            ) from None

    def _check(self, packed: int) -> None:
        """Before anything is unpacked. zipfile holds a deflated part to the size that it states."""
        unpacked = sum(member.file_size for member in self._members)
        check_unpacked_size(self.name, unpacked, packed)
        if unpacked > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES // 10**6} MB"
            raise CorpusError(f"{self.name} unpacks to more than the limit of {limit}. Split it.")
        if {one.compress_type for one in self._members} - {
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        }:
            raise ValueError("it is packed by a method that its format does not allow")

    def part(self, name: str) -> bytes:
        if name not in self.parts:
            raise CorpusError(f"{self.name} is damaged: it lacks {name}. Save it again.")
        return self.parts[name]

    def xml(self, name: str) -> Element:
        content = self.part(name)  # lxml takes at most 10 MB at once
        blocks = (content[at : at + BLOCK_BYTES] for at in range(0, len(content), BLOCK_BYTES))
        return parse_xml(blocks, f"{self.name}/{name}")

    def rewrite(self, name: str, root: Element) -> None:
        self.writers[name] = lambda: elements.as_bytes(root)

    def write(self) -> bytes:
        for change in self.changes:
            change()
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for member in self._members:
                writer = self.writers.get(name := member.filename)
                copy = zipfile.ZipInfo(name, member.date_time)
                archive.writestr(
                    copy, writer() if writer else self.parts[name], member.compress_type
                )
        return packed.getvalue()
