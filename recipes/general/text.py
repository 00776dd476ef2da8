"""People's pairs, and the sets that the general presets are chosen and tested on.

`KERASMT_DATA` must hold `tatoeba`, `newstest` and `general`, the last as `NAME.{en,fr}.bz2`.
"""

import functools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import filelock
import polib

import kerasmt
from kerasmt import ParallelCorpus
from kerasmt._support import atomic
from kerasmt.corpora.storage import Pair
from recipes.general.folders import FOLDER

NEWS_YEARS = range(2008, 2013)
# No training pair comes from these. Debian has them as thunar-data, geany-common, vlc-l10n,
# audacity-data and filezilla-common.
PROGRAMS = {"validation": ("thunar", "geany"), "test": ("vlc", "audacity", "filezilla")}
CATALOGUES = Path("/usr/share/locale/fr/LC_MESSAGES")

_LANGUAGE_TAG = re.compile(r"^[-\s.]*(\([A-Z]{2}\)[-\s.]*)?")  # as in "- (SK) Mr President"
_WORD = re.compile(r"[^\W_]+")
_ENOUGH_WORDS = 9
_MNEMONIC = re.compile(r"[_&](?=\w)")


def data_folder() -> Path:
    if "KERASMT_DATA" not in os.environ:
        raise SystemExit(__doc__)
    return Path(os.environ["KERASMT_DATA"])


def news(year: int, source: str = "en", target: str = "fr") -> ParallelCorpus:
    return kerasmt.read_parallel(
        *(data_folder() / f"newstest/newstest{year}.{side}.gz" for side in (source, target))
    )


def match_keys(sentence: str) -> list[str]:
    """Sentences match if their words do, or their first or last nine, whatever the case."""
    words = _WORD.findall(sentence.casefold())
    return ["".join(words), "".join(words[:_ENOUGH_WORDS]), "".join(words[-_ENOUGH_WORDS:])]


def without_matches(pairs: Iterable[Pair], held_out: Iterable[Pair]) -> Iterator[Pair]:
    keys = {key for pair in held_out for sentence in pair for key in match_keys(sentence)}
    return (pair for pair in pairs if keys.isdisjoint(match_keys(pair[0]) + match_keys(pair[1])))


@functools.cache
def held_out() -> list[Pair]:
    tatoeba = kerasmt.datasets.tatoeba()
    return list(sum(map(news, NEWS_YEARS), tatoeba.validation + tatoeba.test))


def stored(name: str, pairs: Callable[[], Iterable[Pair]]) -> ParallelCorpus:
    """Made once, without any pair that matches a validation or test sentence on either side."""
    path = FOLDER / "text" / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_suffix(".lock")):  # the two directions may train side by side
        if not path.exists():
            with atomic.replacing_file(path) as staged, staged.open("w", encoding="utf-8") as file:
                for e, f in without_matches(pairs(), held_out()):
                    if e.strip() and f.strip():
                        print(json.dumps({"en": e, "fr": f}, ensure_ascii=False), file=file)
    return kerasmt.read_parallel(path)


def _published(name: str) -> Iterable[Pair]:
    if name == "tatoeba":
        return kerasmt.datasets.tatoeba().train
    (english,) = (data_folder() / "general").rglob(f"{name}.en.bz2")
    pairs = kerasmt.read_parallel(english, english.with_name(f"{name}.fr.bz2"))
    if name != "europarl":
        return pairs
    return ((_LANGUAGE_TAG.sub("", e), _LANGUAGE_TAG.sub("", f)) for e, f in pairs)


def prepared(name: str) -> ParallelCorpus:
    return stored(name, functools.partial(_published, name))


def messages(part: str) -> ParallelCorpus:
    """Programs' one-line messages, apart from those that the training pairs have too."""
    paths = [CATALOGUES / f"{program}.mo" for program in PROGRAMS[part]]
    if missing := [path.stem for path in paths if not path.exists()]:
        raise SystemExit(f"Install the French messages of {', '.join(missing)} in {CATALOGUES}.")
    found = {
        _MNEMONIC.sub("", entry.msgid): _MNEMONIC.sub("", entry.msgstr)
        for path in paths
        for entry in polib.mofile(str(path))
        if entry.msgstr and entry.msgstr != entry.msgid and "\n" not in entry.msgid + entry.msgstr
    }
    return ParallelCorpus(list(without_matches(found.items(), prepared("software"))))
