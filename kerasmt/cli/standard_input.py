"""Lines from standard input: in large batches from a file, and at once from someone typing."""

import queue
import sys
import threading
from collections.abc import Iterator

from kerasmt.corpora.lines import stream_lines

_LARGEST_BATCH = 4096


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
