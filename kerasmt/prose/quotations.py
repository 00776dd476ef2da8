"""Quotation marks: straight ones stay straight, and any others become the target language's."""

import re
from collections.abc import Sequence

from kerasmt.prose.languages import Language
from kerasmt.prose.spans import MASK, QUOTE, Edit, Span, edited

_QUOTATION_MARK = re.compile(r'«[^\S\n]?|[^\S\n]?»|["“”„]')
_ENCLOSING = re.compile(rf"[()]|{_QUOTATION_MARK.pattern}")
_CLOSERS = {'"': '"', "“": "”", "„": "“”", "«": "»", "(": ")"}


def _side(half: re.Match[str]) -> int:
    """1 if it opens, -1 if it closes, and 0 for the marks in `12"`, `a)` or `Home » News`."""
    before, after = half.string[: half.start()], half.string[half.end() :]
    if half[0].strip() in '("“„«' and before[-1:] in " \n(:" and after[:1].strip():
        return 1
    ends_the_sentence = not re.search(r"\w", after) and not before[-1:].isdecimal()
    return (
        -1
        if half[0].strip() in ')"”»' and (before.endswith((*".,!?",)) or ends_the_sentence)
        else 0
    )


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
    halves = [half for half in halves if _side(half)]
    if not halves:
        return masked, spans
    by_place = {mask.start(): span for mask, span in zip(MASK.finditer(masked), spans, strict=True)}
    for half in halves:
        own = None if half[0] in '"()' else target.quotation_marks()
        text = own[_side(half) < 0] if own else half[0]
        by_place[half.start()] = Span(*half.span(), QUOTE, text, _side(half))
    in_order = [by_place[place] for place in sorted(by_place)]
    return edited(masked, ((*half.span(), QUOTE) for half in halves)), in_order


def matching_pairs(source: str, draft: str, target: Language) -> list[Edit]:
    """What gives a draft's pairs one style, unless it has set one style inside another."""
    found, own = list(_QUOTATION_MARK.finditer(draft)), _QUOTATION_MARK.findall(source)
    styles = [mark[0] == '"' for mark in found]
    is_nested = len(set(styles)) > 1 and sum(styles) % 2 == 0
    if len(found) % 2 or not any(styles) or is_nested or ' " ' in f" {draft} ":
        return []
    marks = '""' if set(own) <= {'"'} else target.quotation_marks() or own * 2
    closes = (draft[: mark.start()][-1:] not in " (:'" or "»" in mark[0] for mark in found)
    return [(*mark.span(), marks[side]) for mark, side in zip(found, closes, strict=True)]
