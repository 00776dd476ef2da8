"""A teacher's translations, in shards that survive a restart."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from kerasmt._support import atomic
from kerasmt.corpora.storage import Pair

SENTENCES_IN_A_SHARD = 8000


def _paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"))


def read_shards(folder: Path) -> Iterator[Pair]:
    """As the teacher wrote them, so that a better filter needs no new translations."""
    for path in _paths(folder):
        yield from json.loads(path.read_text(encoding="utf-8")).items()


def extend_shards(
    folder: Path, teacher: Callable[[list[str]], list[str]], sentences: Iterable[str], words: int
) -> None:
    """Translate the first `sentences` that `folder` lacks, until it holds this many words."""
    done = {source for source, _ in read_shards(folder)}
    count = sum(len(source.split()) for source in done)
    waiting = [sentence for sentence in sentences if sentence not in done]
    for start in range(0, len(waiting), SENTENCES_IN_A_SHARD):
        if count >= words:
            return
        sources = waiting[start : start + SENTENCES_IN_A_SHARD]
        shard = dict(zip(sources, teacher(sources), strict=True))
        with atomic.replacing_file(folder / f"{len(_paths(folder)):05}.json") as staged:
            staged.write_text(json.dumps(shard, ensure_ascii=False, indent=0), encoding="utf-8")
        count += sum(len(source.split()) for source in sources)
        print(f"{count:,} of {words:,} words are translated.", flush=True)
