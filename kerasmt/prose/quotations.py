"""Quotation marks: straight ones stay straight, and any others become the target language's."""

import re
from collections.abc import Sequence

from kerasmt.prose.languages import Language
from kerasmt.prose.spans import MASK, QUOTE, Edit, Span, edited

_QUOTATION_MARK = re.compile(r'«[^\S\n]?|[^\S\n]?»|["“”„]')
_ENCLOSING = re.compile(rf"[()]|{_QUOTATION_MARK.pattern}")
_CLOSERS = {'"': '"', "“": "”", "„": "“”", "«": "»", "(": ")"}


def with_halves_masked(
    masked: str, spans: Sequence[Span], target: Language
) -> tuple[str, Sequence[Span]]:
    """Half of a pair is taken out like a tag, or the model would add the other half."""
    halves: list[re.Match[str]] = []
    for match in _ENCLOSING.finditer(masked):
        if halves and match[0].strip() in _CLOSERS.get(halves[-1][0].strip(), ""):
            halves.pop()
        else:
            halves.append(match)
    if not halves:
        return masked, spans
    by_place = {mask.start(): span for mask, span in zip(MASK.finditer(masked), spans, strict=True)}
    for half in halves:
        mark, before = half[0].strip(), masked[: half.start()][-1:]
        opens = mark in "(«„" or (mark in '"“' and before in " \n(:")
        own = None if mark in '"()' else target.quotation_marks()
        text = own[not opens] if own else half[0]
        by_place[half.start()] = Span(*half.span(), QUOTE, text, 1 if opens else -1)
    in_order = [by_place[place] for place in sorted(by_place)]
    return edited(masked, ((*half.span(), QUOTE) for half in halves)), in_order


def matching_pairs(source: str, draft: str, target: Language) -> list[Edit]:
    """What gives a draft's pairs one style."""
    found, own = list(_QUOTATION_MARK.finditer(draft)), _QUOTATION_MARK.findall(source)
    if len(found) % 2 or all(mark[0] != '"' for mark in found):
        return []
    marks = '""' if set(own) <= {'"'} else target.quotation_marks() or own * 2
    return [(*mark.span(), marks[at % 2]) for at, mark in enumerate(found)]
