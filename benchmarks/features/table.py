"""What a row of the table is, how it is timed, and how it is printed."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import psutil

Job: TypeAlias = Callable[[], object]
Way: TypeAlias = Callable[[Any], Job]  # prepares the job for one input, which is not timed
Clock: TypeAlias = Callable[[], float]

PYTHON, SCRIPT, COMMAND = "Python", "Python, a new process", "Command"
LIGHT, SAVED_MODEL, SERVER = "Light runtime", "SavedModel", "Server"
HEADER = (
    "| Feature | Through | Small, s | Large, s | Growth | Our speed against the peer |\n"
    "|---|---|---:|---:|---:|---:|"
)


class MissingPeerError(Exception):
    pass


class Peer(NamedTuple):
    against: str  # the way of ours that does the same work
    way: Way


@dataclass(frozen=True)
class Feature:
    title: str
    inputs: tuple[Any, Any]  # the small and the large
    ways: Mapping[str, Way]
    peers: Mapping[str, Peer] = field(default_factory=dict)
    warms_up: bool = True  # false for work that a user does once


class Program:
    """A job in a process of its own, which nothing can warm up."""

    def __init__(self, *command: object, stdin: os.PathLike[str] | str = os.devnull) -> None:
        self._command, self._stdin = list(map(str, command)), stdin

    def __call__(self) -> None:
        with open(self._stdin, "rb") as stdin:  # noqa: PTH123
            ran = subprocess.run(self._command, stdin=stdin, capture_output=True)
        if ran.returncode:
            sys.exit(f"{' '.join(self._command)} failed:\n{ran.stderr.decode(errors='replace')}")


def command(*arguments: object, **options: Any) -> Program:
    return Program(sys.executable, "-m", "kerasmt", *arguments, **options)


def script(code: str, *arguments: object) -> Program:
    return Program(
        sys.executable, "-c", f"import kerasmt; from sys import argv; {code}", *arguments
    )


def cpu_seconds() -> float:
    """Of this process, the programs that it has run, and its servers."""
    servers = sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children())
    return time.process_time() + sum(os.times()[2:4]) + servers


def in_turns(
    jobs: Mapping[Any, Job], clock: Clock, rounds: int, seconds: float
) -> dict[Any, float]:
    """Each job's median time. One that has used up its `seconds` sits out the later rounds."""
    times: dict[Any, list[float]] = {key: [] for key in jobs}
    for _ in range(rounds):
        for key, job in jobs.items():
            if not times[key] or sum(times[key]) < seconds:
                start = clock()
                job()
                times[key].append(clock() - start)
    return {key: statistics.median(each) for key, each in times.items()}


def rows(feature: Feature, clock: Clock, rounds: int, seconds: float) -> Iterator[str]:
    ways = {**feature.ways, **{name: peer.way for name, peer in feature.peers.items()}}
    jobs: dict[tuple[str, int], Job] = {}
    for name, way in ways.items():
        try:
            jobs |= {(name, size): way(each) for size, each in enumerate(feature.inputs)}
        except MissingPeerError as error:
            print(f"{name} is missing: {error}", file=sys.stderr)
            continue
        if feature.warms_up and not isinstance(jobs[name, 0], Program):
            jobs[name, 0]()
    times = in_turns(jobs, clock, rounds, seconds)
    for index, name in enumerate(ways):
        cells = ["missing", "missing", "", ""]
        if (name, 0) in times:
            small, large = times[name, 0], times[name, 1]
            cells = [_figure(small), _figure(large), _figure(large / small), ""]
            if peer := feature.peers.get(name):
                cells[-1] = ", ".join(
                    _figure(times[name, size] / times[peer.against, size]) for size in (0, 1)
                )
        through = f"*{name}*" if name in feature.peers else name
        yield f"| {' | '.join([feature.title if index == 0 else '', through, *cells])} |"


def _figure(value: float) -> str:
    """Two digits, which is all that a timing holds."""
    return f"{value:.0f}" if value >= 9.95 else f"{value:#.2g}"
