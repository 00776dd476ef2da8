"""Bytes into lines, strictly. Only LF or CRLF ends a line, so aligned files stay aligned."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import BLOCK_BYTES, Document, PathLike, find_document

MAX_LINE_BYTES = 1_000_000

# UTF-16 with no byte-order mark can be valid UTF-8, with a NUL beside each plain character.
_WIDE_CHARACTERS = re.compile(r"\n\0|\0\n|\0.\0")
_ENCODING_REMEDY = (
    "Save it as UTF-8, or name its encoding with encoding= or --encoding "
    "(spreadsheets often write cp1252 or utf-16)."
)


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


def decode(blocks: Iterable[bytes], name: str, encoding: str) -> Iterator[str]:
    """The text of `blocks`, piece by piece, without a byte-order mark."""
    decoder = _decoder(encoding)
    line, at_start = 1, True
    for block in chain(blocks, [b""]):
        state = decoder.getstate()
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError:
            decoder.setstate(state)
            text = _text_before_fault(decoder, block)
            if whole_lines := text[: text.rfind("\n") + 1]:
                yield whole_lines.removeprefix("\ufeff") if at_start else whole_lines
            line += text.count("\n")
            raise CorpusError(
                f"{name}, line {line:,}: not valid {encoding.upper()}. {_ENCODING_REMEDY}"
            ) from None
        if at_start and text:
            text, at_start = text.removeprefix("\ufeff"), False
            if _WIDE_CHARACTERS.search(text, 0, text.find("\n") + 2 if "\n" in text else len(text)):
                raise CorpusError(
                    f"{name}, line 1: NUL characters suggest utf-16-le, not {encoding.upper()}. "
                    "Name its encoding with encoding= or --encoding, or remove them."
                )
        if stray := _WIDE_CHARACTERS.search(text):
            before = text[: text.index("\0", stray.start())]
            yield before[: before.rfind("\n") + 1]
            line += before.count("\n")
            raise CorpusError(
                f"{name}, line {line:,}: a NUL character, which is not text. Remove it."
            )
        line += text.count("\n")
        yield text


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # unlike `codecs`, this refuses "hex" and "zip"
    except LookupError:
        raise CorpusError(
            f"There is no encoding {encoding!r}. Usual ones are utf-8, cp1252 and utf-16."
        ) from None
    return codecs.getincrementaldecoder(encoding)()


def _text_before_fault(decoder: codecs.IncrementalDecoder, block: bytes) -> str:
    text = io.StringIO()
    with suppress(UnicodeError):
        for byte in block:
            text.write(decoder.decode(bytes([byte])))
    return text.getvalue()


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
