"""The peak memory of `kerasmt train` on 300,000 and on 3 million generated pairs.

    python -m benchmarks.large_corpus

The model is tiny and the run short, so that the corpus's share of the memory shows.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import kerasmt
from benchmarks import children
from benchmarks.runs import markdown


def write_corpus(folder: Path, count: int) -> list[Path]:
    """Each pair joins two of the phrasebook's."""
    pairs, files = list(kerasmt.datasets.phrasebook().train), [folder / "a.en", folder / "a.fr"]
    for side, path in enumerate(files):
        draw = random.Random(0).choice
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{draw(pairs)[side]} {draw(pairs)[side]}\n" for _ in range(count))
    return files


def measure(count: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        files, start = write_corpus(Path(name), count), time.monotonic()
        options = ["--minutes", "0.2", "--set", "hidden_dim=32", "embedding_dim=32"]
        command = ["-m", "kerasmt", "train", "--train", *files, "--output", f"{name}/run", *options]
        cost = children.measure([sys.executable, *map(str, command)], KERASMT_CACHE=name)
        return {"Peak MB": cost.megabytes, "Seconds": time.monotonic() - start}


if __name__ == "__main__":
    print(markdown("Pairs", {f"{count:,}": measure(count) for count in (300_000, 3_000_000)}, 0))
