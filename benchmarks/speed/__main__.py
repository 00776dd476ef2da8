"""Speed beside the peers, as a table or as JSON. Run it with nothing else running.

    python -m benchmarks.speed [--json] [--rounds N] [--only cho ...]

The first run installs the peers in an environment of their own, in the user's cache folder.
"""

import argparse
import json
from collections.abc import Callable

from benchmarks.runs import markdown
from benchmarks.speed import (
    against_pytorch,
    against_release,
    growth,
    training,
    translating,
)
from benchmarks.speed.rounds import Figures, processor
from kerasmt.training.backend import BackendDevices

MEASURES: dict[str, Callable[[int], Figures]] = {
    "cho": against_pytorch.cho,
    "general": against_pytorch.general,
    "models": training.models,
    "class-factored": training.class_factored,
    "pipeline": training.pipeline,
    "start": translating.start,
    "latency": translating.latency,
    "growth": growth.times,
    "memory": growth.memory,
    "release": against_release.compare,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    options = parser.parse_args()
    figures = {k: v for name in options.only for k, v in MEASURES[name](options.rounds).items()}
    machine = {"processor": processor(), "dtype": BackendDevices().fastest_policy()}
    if options.json:
        print(json.dumps(machine | {"figures": figures}, indent=2))
    else:
        print(", ".join(machine.values()), markdown("Measure", figures, digits=2), sep="\n\n")


if __name__ == "__main__":
    main()
