"""This checkout's speed beside the last release's, each in a process of its own."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.peers.environment import answering
from benchmarks.speed.rounds import Figures, alternate, spread, timed

RELEASE = "4427191"
CHECKOUT = Path(__file__).parents[2]


@contextmanager
def released_tree(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        yield Path(folder)


def compare(rounds: int) -> Figures:
    program: list[str | Path] = [sys.executable, CHECKOUT / "benchmarks/peers/any_release.py"]
    with (
        released_tree(RELEASE) as release,
        answering([*program, release]) as then,
        answering([*program, CHECKOUT]) as now,
    ):
        figures = {}
        for job in now("").strip().split("\t"):
            seconds = alternate({"then": timed(then, job), "now": timed(now, job)}, rounds)
            figures[f"{job}: speed, times that of {RELEASE}"] = spread(*seconds.values())
        return figures
