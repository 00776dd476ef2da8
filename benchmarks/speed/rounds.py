"""Alternating runs, so that a noisy machine slows both sides of a ratio alike."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

Figures: TypeAlias = dict[str, dict[str, float]]


def alternate(sides: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Each side's results. A first round warms every side up, and is dropped."""
    results = [{name: run() for name, run in sides.items()} for _ in range(rounds + 1)][1:]
    return {name: [result[name] for result in results] for name in sides}


def spread(values: Sequence[float], over: Sequence[float] | None = None) -> dict[str, float]:
    """Of the values, or of each round's ratio."""
    if over is not None:
        values = [a / b for a, b in zip(values, over, strict=True)]
    return {"median": statistics.median(values), "least": min(values), "most": max(values)}


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[], float]:
    def seconds() -> float:
        start = time.perf_counter()
        call(*arguments, **options)
        return time.perf_counter() - start

    return seconds


def processor() -> str:
    """A virtual machine gives one name to several generations, so the family is added."""
    details = Path("/proc/cpuinfo")
    text = details.read_text() if details.exists() else ""
    named = re.search(r"cpu family\s*: (\d+)(?s:.*?)model name\s*: (.*)", text)
    name = f"{named[2]} (family {named[1]})" if named else platform.machine()
    return f"{name}, {os.cpu_count()} cores"
