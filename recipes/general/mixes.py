"""What a run trains on: the teacher's pairs and people's, in shares."""

import re
from collections import Counter
from collections.abc import Iterable

from kerasmt import ParallelCorpus
from kerasmt.corpora.storage import Pair
from recipes.general import text
from recipes.general.distilling import distilled
from recipes.general.formulas import formulas, people
from recipes.general.repairs import in_one_style

# Of a thousand pairs.
_SHARES = {
    "distilled": 500,
    "europarl": 150,
    "tatoeba": 125,
    "software": 90,
    "docs": 30,
    "books": 25,
    "dialogue": 25,
    "wiktionary": 15,
    "law": 15,
    "web": 12,
    "formulas": 6,
    "geneval": 3,
    "diabla": 2,
    "pud": 1,
    "storybooks": 1,
}

_WORD = re.compile(r"\b[^\W\d_]{2,}")
_FEWEST_TRANSLATIONS = 2
_TIMES_COMMONER = 20


def _corpus(name: str, words: int) -> ParallelCorpus:
    if name == "formulas":
        return text.stored(f"formulas-{words}", lambda: formulas(people(distilled(words))))
    return distilled(words) if name == "distilled" else text.prepared(name)


def mixed(words: int, count: int, reverse: bool) -> ParallelCorpus:
    """About `count` pairs. A corpus too large for its share is sampled, and a small one repeats."""
    total = sum(_SHARES.values())
    parts = [
        _corpus(name, words).sample(max(count * share // total, 1), seed=words)
        for name, share in _SHARES.items()
    ]
    pairs = ParallelCorpus.mixed(parts, list(_SHARES.values()))
    if reverse:  # French is read in every style, and written in one
        return pairs.reversed()
    return ParallelCorpus((english, in_one_style(french)) for english, french in pairs)


def translated_words(pairs: Iterable[Pair]) -> str:
    """Capitalised words that are seldom names.

    Either they are more often translated than copied, as "Australia" is, or they are far commoner
    in lower case than as copies, as "Dark" is and "Mark" is not.
    """
    translated, copied, small = Counter[str](), Counter[str](), Counter[str]()
    for source, target in pairs:
        words, in_target = _WORD.findall(source), set(_WORD.findall(target))
        small.update(filter(str.islower, words))
        for word in filter(str.istitle, words):
            (copied if word in in_target else translated)[word] += 1
    found = {word for word, n in translated.items() if n - copied[word] >= _FEWEST_TRANSLATIONS}
    found |= {w.title() for w, n in small.items() if n >= _TIMES_COMMONER * (copied[w.title()] + 1)}
    return " ".join(sorted(found))
