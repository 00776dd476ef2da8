"""Standard input: as one page, or as lines, which come at once from someone typing."""

import queue
import sys
import threading
from collections.abc import Iterator

from kerasmt._support.options import MAX_DOCUMENT_BYTES
from kerasmt.corpora.lines import decode, stream_lines

_LARGEST_BATCH = 4096


def whole_page(encoding: str) -> str:
    """All of the input, less the last line break, which printing puts back."""
    content = sys.stdin.buffer.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise ValueError(
            f"Standard input is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. Split it."
        )
    text = "".join(decode([content], "Standard input", encoding))
    return text.replace("\r\n", "\n").removesuffix("\n")


def arriving_batches(encoding: str) -> Iterator[list[str]]:
    """Each batch is whatever has arrived since the last. Reading starts at this call."""
    arrived: queue.Queue[str | Exception | None] = queue.Queue(_LARGEST_BATCH)
    # A thread that waits inside a buffered reader would crash the interpreter's exit.
    stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)

    def read() -> None:
        try:
            for line in stream_lines(stream, "Standard input", encoding=encoding):
                arrived.put(line)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    def batches() -> Iterator[list[str]]:
        batch: list[str] = []
        while isinstance(item := arrived.get(), str):
            batch.append(item)
            if arrived.empty() or len(batch) == _LARGEST_BATCH:
                yield batch
                batch = []
        if batch:
            yield batch
        if item is not None:
            raise item

    threading.Thread(target=read, daemon=True).start()
    return batches()
