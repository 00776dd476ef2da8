"""Putting the kept parts into a draft, in which a private character holds the place of each."""

import math
import re
from collections.abc import Mapping, Sequence

from kerasmt.prose.keeping import Kept, Kind
from kerasmt.prose.spans import MARKUP

PRIVATE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")

_FIRST = 0xF0000
_SLOT = re.compile("( *)([\U000f0000-\U000fffff])( *)")
_WORD_OR_SLOT = re.compile(r"(?:[^\s.,;:!?]|[.,](?=\d))+")


def slot(index: int) -> str:
    return chr(_FIRST + index)


def with_every_slot(draft: str, sentence: str, parts: Sequence[Kept], lost: list[Kept]) -> str:
    """Give each lost part the place that it had in `sentence`, in proportion."""
    words = list(_WORD_OR_SLOT.finditer(draft))
    if not words:
        return " ".join(slot(parts.index(part)) for part in lost) + draft
    for part in reversed(lost):
        before, after = (
            len(_WORD_OR_SLOT.findall(side.replace(MARKUP, "")))
            for side in (sentence[: part.start], sentence[part.end :])
        )
        # Rounding outwards leaves a word between a pair of tags.
        left, right = _neighbours(sentence, part) if part.kind is Kind.MARKUP else (0, 0)
        rounded = math.ceil if left > right else math.floor if right > left else round
        count = rounded(len(words) * before / max(before + after, 1))
        at = words[count - 1].end() if count else words[0].start()
        mark = slot(parts.index(part))
        draft = draft[:at] + (f" {mark}" if count else f"{mark} ") + draft[at:]
    return draft


def _neighbours(sentence: str, part: Kept) -> list[int]:
    """What touches a part on its left and on its right: 2 for a word, 1 for a mark, 0 for none."""
    sides = sentence[: part.start][-1:], sentence[part.end :][:1]
    return [2 if side.isalnum() else 1 if side.strip() else 0 for side in sides]


def filled(
    draft: str, sentence: str, parts: Sequence[Kept], texts: Mapping[Kept, str], keeps_glue: bool
) -> str:
    """Tags and unnumbered codes take their slots in the source's order, whichever they were.

    With `keeps_glue`, a placeholder touches a word wherever it did in the source.
    """
    ordered = (part for part in parts if part.is_ordered)
    pieces: list[str] = []
    position, opens = 0, False
    for match in _SLOT.finditer(draft):
        part = parts[ord(match[2]) - _FIRST]
        part = next(ordered) if part.is_ordered else part
        left, right = _neighbours(sentence, part)
        between, following = draft[position : match.start()], draft[match.end() :][:1]
        is_spaced = pieces and not between and pieces.pop()
        touches_left = _is_wordlike((between or "".join(pieces[-1:]))[-1:]) or (
            bool(pieces) and not between
        )
        before = bool(match[1] or is_spaced or (touches_left and not left))
        after = bool(match[3] or (_is_wordlike(following) and not right))
        is_markup = part.kind is Kind.MARKUP
        if part.kind is Kind.VALUE and keeps_glue:
            before, after = before and left < 2, after and right < 2
        if (is_markup and left > right) or (opens and not between):
            before, after = False, after or (is_markup and _is_wordlike(following))
        opens = is_markup and right > left
        pieces += [between, " " * before, texts[part], " " * (after and not opens)]
        position = match.end()
    return "".join(pieces) + draft[position:]


def _is_wordlike(character: str) -> bool:
    return character.isalnum() and character < "\u0e00"
