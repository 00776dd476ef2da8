"""What a sentence's translation must hold: spans, glossary terms, numbers and names."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from kerasmt.prose.form import RARE, WORD, follows_title
from kerasmt.prose.glossary import Glossary
from kerasmt.prose.results import Vocabulary
from kerasmt.prose.spans import MARKUP, MASK

NUMBER = re.compile(
    r"(?:(?<![^\s(])[-−])?(?:\d{1,3}(?:[ \xa0\u202f]\d{3})+(?!\d)|\d+)(?:[.,:/]\d+)*"
)


class Kind(Enum):
    VALUE = auto()
    MARKUP = auto()
    TERM = auto()
    NUMBER = auto()
    NAME = auto()


@dataclass(eq=False)
class Kept:
    """A part of a sentence, and the `text` that must stand for it in the translation."""

    start: int
    end: int
    kind: Kind
    text: str
    is_ordered: bool = False
    is_hidden: bool = False  # whether the model is shown something else in its place


def parts_to_keep(
    sentence: str, spans: Iterable[tuple[str, bool]], glossary: Glossary, vocabulary: Vocabulary
) -> list[Kept]:
    """In order. `spans` has the text of each mask in `sentence`, and whether it keeps its order."""
    parts = []
    for mask, (text, is_ordered) in zip(MASK.finditer(sentence), spans, strict=True):
        kind = Kind.MARKUP if mask[0] == MARKUP else Kind.VALUE
        parts.append(Kept(*mask.span(), kind, text, is_ordered, True))
    parts += [
        Kept(start, end, Kind.TERM, term, is_hidden=not vocabulary.knows_marks)
        for start, end, term in glossary.matches(sentence)
    ]
    numbers = (Kept(*match.span(), Kind.NUMBER, match[0]) for match in NUMBER.finditer(sentence))
    for part in (*numbers, *_names(sentence, vocabulary)):
        if all(part.end <= other.start or other.end <= part.start for other in parts):
            parts.append(part)
    return sorted(parts, key=lambda part: part.start)


def _names(sentence: str, vocabulary: Vocabulary) -> Iterator[Kept]:
    """Capitalised words that the model can hardly have learned, in either case."""
    tokens = vocabulary.source_tokens
    for match in WORD.finditer(sentence):
        is_new = (word := match[0]).istitle() and word not in vocabulary.familiar
        if is_new and min(tokens(word), tokens(word.lower())) >= RARE:
            is_hidden = not vocabulary.knows_marks and follows_title(sentence, match.start())
            yield Kept(*match.span(), Kind.NAME, word, is_hidden=is_hidden)


def number_pattern(number: str) -> str:
    """The same digits, with any language's separators: `2 500,5` for `2,500.5`, or `9h30`."""
    pattern = "[-−–]" * (not number[0].isdecimal())
    for separator, digits in re.findall(r"(\D?)(\d+)", number.lstrip("-−")):
        if separator:
            pattern += (
                r"[.,\s']?"
                if len(digits) == 3 and separator not in ".:/"
                else r"(?:[.,:/\s]| ?h ?)"
            )
        groups = [digits[max(end - 3, 0) : end] for end in range(len(digits), 0, -3)]
        pattern += (r"[,\s]?" if not separator else "").join(reversed(groups))
    return rf"(?<!\d)(?<!\d[.,]){pattern}(?![.,]?\d)"
