"""Pairs from English text and a teacher."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import kerasmt
from kerasmt import ParallelCorpus
from kerasmt._support import atomic
from kerasmt.corpora.storage import Pair
from kerasmt.distilling import new_shards, read_shards
from kerasmt.tokens.folding import folded
from recipes.general import text
from recipes.general.folders import FOLDER
from recipes.general.repairs import Repairs, fault
from recipes.general.selection import by_novelty

SHARDS = FOLDER / "shards"

_PEOPLES = ("software", "docs", "books", "law", "dialogue", "web", "wiktionary", "geneval")
_EUROPARL_STRIDE = 4  # the student reads only a sample of it
_LONGEST = 60  # words
_UNKNOWN_TO_THE_TEACHER = re.compile(r"[{}<>~^\\`]")


def _peoples(side: int) -> Iterator[str]:
    speeches = itertools.islice(text.prepared("europarl"), None, None, _EUROPARL_STRIDE)
    return (folded(pair[side]) for pair in itertools.chain(speeches, *map(text.prepared, _PEOPLES)))


def default_english() -> list[Path]:
    folder = text.data_folder() / "general"
    return [*sorted((folder / "english").iterdir()), folder / "commonvoice.en.bz2"]


def _in_order(files: Sequence[Path]) -> list[str]:
    corpora = list(map(kerasmt.read_text, files))
    path = FOLDER / f"english-{'-'.join(each.fingerprint()[:6] for each in corpora)[:99]}.txt"
    if not path.exists():
        usable = [
            sentence
            for sentence in dict.fromkeys(map(folded, itertools.chain(*corpora)))
            if 1 < len(sentence.split()) <= _LONGEST
            and not _UNKNOWN_TO_THE_TEACHER.search(sentence)
        ]
        with atomic.replacing_file(path) as staged:
            staged.write_text("\n".join(by_novelty(usable, _peoples(0))), encoding="utf-8")
    return path.read_text(encoding="utf-8").splitlines()


def distil(files: Sequence[Path], words: int, teacher_name: str) -> None:
    """Translate the most useful sentences, until the shards hold this many words."""
    if (count := sum(len(source.split()) for source, _ in read_shards(SHARDS))) >= words:
        return
    from recipes.general.teacher import Teacher  # only this step needs its libraries

    teacher = Teacher(f"google-t5/{teacher_name}", FOLDER / teacher_name / "model", _peoples(1))
    for sources in new_shards(SHARDS, teacher, _in_order(files)):
        count += sum(len(source.split()) for source in sources)
        print(f"{count:,} of {words:,} words are translated.", flush=True)
        if count >= words:
            return


def _sound_pairs(words: int) -> Iterator[Pair]:
    repaired, verdicts, count = Repairs(_peoples(1)), Counter[str](), 0
    for english, raw in read_shards(SHARDS):
        if (count := count + len(english.split())) > words:
            break
        french = repaired(english, raw)
        verdicts[(found := fault(english, french)) or "kept"] += 1
        if not found:
            yield english, french
    print("The teacher's sentences:", ", ".join(f"{k} {n:,}" for k, n in verdicts.most_common()))


def distilled(words: int) -> ParallelCorpus:
    """The first words of the shards, repaired and filtered."""
    return text.stored(f"distilled-{words}", lambda: _sound_pairs(words))
