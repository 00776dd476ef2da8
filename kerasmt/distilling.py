"""Pairs from plain text and a teacher, in shards that survive a restart. It needs no Keras."""

import itertools
import json
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from kerasmt._support import atomic
from kerasmt._support.trust import naming_damage
from kerasmt.corpora import ParallelCorpus, TextCorpus
from kerasmt.corpora.storage import Pair
from kerasmt.prose.checks import doubts
from kerasmt.prose.results import Draft

Teacher = Callable[[list[str]], Iterable[str]]

SENTENCES_IN_A_SHARD = 2000


def _paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]" * 5 + ".json"))


def read_shards(folder: Path) -> Iterator[Pair]:
    """As the teacher wrote them, so that a better filter needs no new translations."""
    for path in _paths(folder):
        with naming_damage(path):
            shard = dict(json.loads(path.read_text(encoding="utf-8")))
        yield from shard.items()


def new_shards(folder: Path, teacher: Teacher, sentences: Iterable[str]) -> Iterator[list[str]]:
    """Translate and store the `sentences` that `folder` lacks. Yield those of each shard."""
    done = {source for source, _ in read_shards(folder)}
    waiting = (sentence for sentence in dict.fromkeys(sentences) if sentence not in done)
    while sources := list(itertools.islice(waiting, SENTENCES_IN_A_SHARD)):
        found = list(teacher(sources))
        if len(found) != len(sources) or not all(isinstance(each, str) for each in found):
            raise ValueError(f"The teacher must return a string for each of {len(sources):,}.")
        shard = json.dumps(dict(zip(sources, found, strict=True)), ensure_ascii=False, indent=0)
        number = max((int(path.stem) for path in _paths(folder)), default=-1) + 1
        atomic.write_text(folder / f"{number:05}.json", shard)
        yield sources


def distil(
    teacher: Any,
    text: Iterable[str],
    folder: str | os.PathLike[str] | None = None,
    minutes: float = math.inf,
) -> ParallelCorpus:
    """Pairs of each sentence and its translation, for a smaller model to learn from.

        pairs = kerasmt.distil(kerasmt.runtime.load("general_en_fr"), sentences, "shards")

    A translation is left out if it is blank, repeats itself, copies its source or is out of size.

    Args:
        teacher: A translator, or any function from a list of sentences to their translations.
        text: The sentences.
        folder: Keeps this teacher's work, so that the same call resumes.
        minutes: Begin no further shard after this long.
    """
    if folder is None:
        with tempfile.TemporaryDirectory() as own:
            return distil(teacher, text, own, minutes)

    def translate(sources: list[str]) -> list[str]:
        return [each.text for each in teacher.translate(sources, details=True)]

    sentences, end = (
        dict.fromkeys(filter(str.strip, TextCorpus(text))),
        time.monotonic() + 60 * minutes,
    )
    function = translate if hasattr(teacher, "translate") else teacher
    for _ in new_shards(Path(folder), function, sentences):
        if time.monotonic() >= end:
            break
    return ParallelCorpus(
        (source, target)
        for source, target in read_shards(Path(folder))
        if source in sentences and target != source and not any(doubts(source, Draft(target)))
    )
