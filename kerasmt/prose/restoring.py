"""Putting codes and glossary terms into a draft."""

import re
from collections.abc import Iterator, Mapping, Sequence

from kerasmt.prose.form import Form, with_first_letter
from kerasmt.prose.keeping import CODE, TERM, Kept
from kerasmt.prose.languages import Language
from kerasmt.prose.marking import Place, word_places
from kerasmt.prose.spans import Edit

_ELIDES = re.compile(r"(?i)(?<![\w-])(?:[dljmnst]e|la|que) \0(?!onz|oui)[aàâeéèêiîoôœu]")


def _guessed_place(part: Kept, source: str, draft: str) -> tuple[int, str]:
    """The place that it had in the source, in proportion, and how it is spaced there."""
    own, words = word_places(source), word_places(draft)
    before = sum(end <= part.start for _, end in own)
    if count := round(len(words) * before / max(len(own) - 1, before, 1)):
        return words[count - 1][1], " {}"
    return words[0][0] if words else 0, "{} "


def restored(
    draft: str, places: Mapping[Kept, Place], lost: Sequence[Kept], form: Form, target: Language
) -> Iterator[Edit]:
    """Unnumbered codes fill their places in the source's order, whichever stand-ins were there."""
    slots = [(*place, part, "{}") for part, place in places.items()]
    for part in lost:
        at, spacing = _guessed_place(part, form.written, draft)
        slots.append((at, at, part, spacing))
    ordered = iter(sorted(part for _, _, part, _ in slots if part.is_ordered))
    for start, end, part, spacing in sorted(slots):
        text = (next(ordered) if part.is_ordered else part).text
        if part.kind != CODE and form.is_capitals and (text.islower() or text.istitle()):
            text = text.upper()
        elif part.kind == TERM and text.islower() and not (start or form.starts_small):
            text = with_first_letter(text, str.upper)
        # A model that was shown a stand-in could not know how the term begins.
        is_french_term = part.kind == TERM and target.code == "fr" and start < end
        if is_french_term and _ELIDES.search(f"{draft[:start][-5:]}\0{text}"):
            start, text = start - 2, f"'{text}"
        yield start, end, spacing.format(text)
