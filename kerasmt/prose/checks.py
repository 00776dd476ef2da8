"""Signs that a translation of one sentence has gone wrong."""

import re
from collections import Counter
from collections.abc import Iterator

from kerasmt.corpora.errors import excerpt
from kerasmt.prose.keeping import NUMBER, number_pattern
from kerasmt.prose.results import Draft

_STUTTER = re.compile(r"(\S{1,8}?)\1{3}|\b(\w+)\W+\2\W+\2\b")
_PHRASE = 3
_LENGTH_RATIO = 2.2
_SLACK = 12  # bytes, so that "Hi." may become "Bonjour à tous."


def _repeats(text: str) -> int:
    words = re.findall(r"\w+", text.lower())
    phrases = Counter(zip(*(words[at:] for at in range(_PHRASE)), strict=False))
    return sum(count - 1 for count in phrases.values()) + 3 * len(_STUTTER.findall(text.lower()))


def doubts(source: str, draft: Draft) -> Iterator[str]:
    if not draft.finished:
        yield "unfinished: the translation was stopped at the length limit."
    if _repeats(draft.text) > 2 + len(source.split()) // 8 + 2 * _repeats(source):
        yield "repeating: the translation repeats itself."
    # Bytes compare better than characters between scripts.
    ratio = (len(draft.text.encode()) + _SLACK) / (len(source.encode()) + _SLACK)
    if ratio < 1 / _LENGTH_RATIO or (source.strip() and not draft.text.strip()):
        yield "too short: the translation is far shorter than its source."
    elif ratio > _LENGTH_RATIO:
        yield "too long: the translation is far longer than its source."


def lost_numbers(source: str, translation: str) -> Iterator[str]:
    for number in NUMBER.findall(source):
        if not re.search(number_pattern(number), translation):
            yield f"number lost: {excerpt(number)} is not in the translation."
