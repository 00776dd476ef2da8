"""Bytes into lines, strictly. Only LF or CRLF ends a line, so aligned files stay aligned."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import BLOCK_BYTES, Document, PathLike, find_document

MAX_LINE_BYTES = 1_000_000

_UNDECODABLE = "\udc00"  # half a character, which no sound text holds
codecs.register_error("kerasmt.mark", lambda error: (_UNDECODABLE, error.end))
# UTF-16 with no byte-order mark can be valid UTF-8, with a NUL beside each plain character.
_NOT_TEXT = re.compile(rf"{_UNDECODABLE}|\0(?:(?<=\n\0)|\n|.\0)")


def read_lines(path: PathLike, *, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a plain or compressed file, without their endings."""
    return document_lines(find_document(path), encoding)


def stream_lines(binary_file: IO[bytes], name: str, *, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of an open binary stream, each as soon as it has arrived."""
    read = getattr(binary_file, "read1", binary_file.read)
    return _lines(iter(lambda: read(BLOCK_BYTES), b""), name, encoding)


def document_lines(document: Document, encoding: str) -> Iterator[str]:
    return _lines(document.blocks(), document.name, encoding)


def check_length(text: str, name: str, line: int) -> None:
    """Refuse a line, or a sentence that spans lines, if it is over the limit."""
    if len(text) > MAX_LINE_BYTES // 4 and len(text.encode(errors="replace")) > MAX_LINE_BYTES:
        raise CorpusError(
            f"{name}, line {line:,}: longer than the limit of 1 MB. Put one sentence on each line."
        )


def is_utf8(encoding: str) -> bool:
    return bool(re.fullmatch("(?i)utf[-_]?8", encoding))


def decode(blocks: Iterable[bytes], name: str, encoding: str) -> Iterator[str]:
    """The text of `blocks`, piece by piece, without a byte-order mark."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # unlike `codecs`, this refuses "hex" and "zip"
    except LookupError:
        raise CorpusError(
            f"There is no encoding {encoding!r}. Usual ones are utf-8, cp1252 and utf-16."
        ) from None
    line = 1
    try:
        for index, text in enumerate(codecs.iterdecode(blocks, encoding, "kerasmt.mark")):
            text = text if index else text.removeprefix("\ufeff")
            is_suspect = "\0" in text or _UNDECODABLE in text  # far quicker than the pattern
            if is_suspect and (fault := _NOT_TEXT.search(text)):
                yield text[: text.rfind("\n", 0, fault.start()) + 1]
                line += text.count("\n", 0, fault.start())
                if fault[0] == _UNDECODABLE:
                    raise UnicodeError
                raise CorpusError(
                    f"{name}, line {line:,}: a NUL character, which is not text. Remove it, or if "
                    "the file is utf-16-le, name that encoding with encoding= or --encoding."
                )
            line += text.count("\n")
            yield text
    except UnicodeError:  # also the decoder's own, for UTF-16 with no byte-order mark
        raise CorpusError(
            f"{name}, line {line:,}: not valid {encoding.upper()}. Save it as UTF-8, or name its "
            "encoding with encoding= or --encoding (spreadsheets often write cp1252 or utf-16)."
        ) from None


def _lines(blocks: Iterable[bytes], name: str, encoding: str) -> Iterator[str]:
    count, unfinished = 0, ""
    for text in decode(blocks, name, encoding):
        *lines, unfinished = (unfinished + text).replace("\r\n", "\n").split("\n")
        if lines:
            check_length(lines[0], name, count + 1)  # the others lie within one small block
            yield from lines
            count += len(lines)
        elif len(unfinished) > MAX_LINE_BYTES:
            if unfinished.count("\r") > 1:
                break
            check_length(unfinished.removesuffix("\r"), name, count + 1)
    if "\r" in unfinished and (count == 0 or len(unfinished) > MAX_LINE_BYTES):
        raise CorpusError(
            f"{name}, line {count + 1:,}: lines end in carriage returns alone, as on old Macs. "
            "Save the file with LF or CRLF line endings."
        )
    if unfinished:
        check_length(unfinished, name, count + 1)
        yield unfinished
