"""Prints the least CPU time of a few translations of a file, and the process's peak memory."""

import re
import sys
import time
from pathlib import Path

import kerasmt
from benchmarks.documents.stand_ins import SWAPPING

ROUNDS = 5


def main(name: str, preset: str) -> None:
    model = kerasmt.runtime.load(preset, threads=1) if preset else SWAPPING
    source, times = Path(name), []
    output = source.with_stem("output")
    columns = ["text"] if source.suffix in (".csv", ".tsv", ".xlsx") else None
    for _ in range(1 if preset else ROUNDS):
        output.unlink(missing_ok=True)
        start = time.process_time()
        kerasmt.translate_file(model, source, output, columns=columns, progress=False)
        times.append(time.process_time() - start)
    # `getrusage` would count the parent's peak.
    print(min(times), re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
