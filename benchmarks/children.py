"""What a command costs when it runs in a process of its own."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float  # the peak
    output: str


def measure(command: Sequence[str | Path], **variables: str) -> Cost:
    pipe, environment = subprocess.PIPE, os.environ | variables
    with subprocess.Popen(command, stdout=pipe, stderr=subprocess.STDOUT, env=environment) as child:
        assert child.stdout
        output = child.stdout.read().decode(errors="replace")
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed:\n{output}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, output)
