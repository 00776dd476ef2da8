"""Each feature's time, as one Markdown table. Run it with nothing else running.

    python -m benchmarks.features [--only cleaning ...] [--cpu]

`KERASMT_DATA` must hold `general/europarl.{en,fr}.bz2` and `nbest`. The first run installs the
peers in the user's cache folder. KenLM is built from source, with CMake and Boost.
"""

import argparse
import time
import warnings

from benchmarks.features import on_models, on_text
from benchmarks.features.table import HEADER, cpu_seconds, rows
from benchmarks.speed.rounds import processor

FEATURES = on_text.FEATURES | on_models.FEATURES


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=FEATURES, metavar="NAME")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    parser.add_argument("--rounds", type=int, default=3, help="the most runs of a cell")
    parser.add_argument("--seconds", type=float, default=2, help="a cell stops after this long")
    parser.epilog = f"The names are {', '.join(FEATURES)}."
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # doubts about a translation, and skipped pairs
    clock = cpu_seconds if options.cpu else time.perf_counter
    print(f"{processor()}, {'CPU' if options.cpu else 'wall'} time\n\n{HEADER}", flush=True)
    for name in options.only:
        print(*rows(FEATURES[name], clock, options.rounds, options.seconds), sep="\n", flush=True)


if __name__ == "__main__":
    main()
