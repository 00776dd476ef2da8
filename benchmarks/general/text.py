"""The text that the general presets train on, and that they are chosen and tested on.

`KERASMT_DATA` must hold `tatoeba`, `newstest` and `general`, the last as `NAME.{en,fr}.bz2`.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import kerasmt
from benchmarks.general.folders import FOLDER
from kerasmt import ParallelCorpus, atomic

# Each corpus's share of the pairs. Europarl comes once in an epoch.
WEIGHTS = {
    "europarl": 1178,
    "tatoeba": 410,
    "wiktionary": 60,
    "diabla": 22,
    "geneval": 18,
    "pud": 4,
    "storybooks": 4,
}
NEWS_YEARS = range(2008, 2013)

_LANGUAGE_TAG = re.compile(r"^[-\s.]*(\([A-Z]{2}\)[-\s.]*)?")  # as in "- (SK) Mr President"


def data_folder() -> Path:
    if "KERASMT_DATA" not in os.environ:
        raise SystemExit(__doc__)
    return Path(os.environ["KERASMT_DATA"])


def news(year: int, source: str = "en", target: str = "fr") -> ParallelCorpus:
    return kerasmt.read_parallel(
        *(data_folder() / f"newstest/newstest{year}.{side}.gz" for side in (source, target))
    )


def match_key(sentence: str) -> str:
    """Sentences match if their letters and digits do, whatever the case."""
    return re.sub(r"[\W_]", "", sentence.casefold())


def without_matches(
    pairs: Iterable[tuple[str, str]], held_out: Iterable[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    keys = {match_key(sentence) for pair in held_out for sentence in pair}
    return (pair for pair in pairs if keys.isdisjoint(map(match_key, pair)))


def _published(name: str) -> Iterable[tuple[str, str]]:
    if name == "tatoeba":
        return kerasmt.datasets.tatoeba().train
    pairs = kerasmt.read_parallel(
        *(data_folder() / f"general/{name}.{side}.bz2" for side in ("en", "fr"))
    )
    if name != "europarl":
        return pairs
    return ((_LANGUAGE_TAG.sub("", e), _LANGUAGE_TAG.sub("", f)) for e, f in pairs)


def prepared(name: str) -> ParallelCorpus:
    """Unpacked once, without any pair that matches a validation or test sentence on either side."""
    path = FOLDER / "text" / f"{name}.jsonl"
    if not path.exists():
        tatoeba = kerasmt.datasets.tatoeba()
        held_out = sum(map(news, NEWS_YEARS), tatoeba.validation + tatoeba.test)
        with atomic.replacing_file(path) as staged, staged.open("w", encoding="utf-8") as file:
            for e, f in without_matches(_published(name), held_out):
                if e.strip() and f.strip():
                    print(json.dumps({"en": e, "fr": f}, ensure_ascii=False), file=file)
    return kerasmt.read_parallel(path)


def training_text(**changed_weights: int) -> ParallelCorpus:
    """English to French."""
    weights = WEIGHTS | changed_weights
    return ParallelCorpus.mixed(list(map(prepared, weights)), list(weights.values()))
