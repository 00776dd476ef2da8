"""Marks such as tags, which the model never sees. They go round the words that translate theirs.

A word of the draft translates some source words if its probability falls when those are left out.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import regex

from kerasmt.prose.spans import EMOJI, MARKUP, QUOTE, VALUE, Edit, Span

Place = tuple[int, int]

_MARK = re.compile(f"[{MARKUP}{EMOJI}{QUOTE}]")
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Co}]|(?<![^\s(])[-−]?\d++(?:[.,:]\d++|\s\d{3}\b)*+(?!\w)"
    r"|[\w--\p{Han}\p{Hiragana}\p{Katakana}]++(?:(?:['’]|(?<=\d)[.,](?=\d))\w++)*+",
    regex.VERSION1,
)
# These were chosen on newstest2011.
_MOST_EVIDENCE, _COPY_EVIDENCE = 15.0, 3.0  # nats
_LEAST_SHARE = 0.6  # of the strongest evidence, over the number of marked words


def word_places(text: str) -> list[Place]:
    return [word.span() for word in _WORD.finditer(text)]


@dataclass(eq=False)
class Mark:
    """A pair of marks, or one that stands before or after a word, with its part of the source."""

    start: int
    end: int
    opener: str = ""
    closer: str = ""
    inside: list["Mark"] = field(default_factory=list)
    falls: np.ndarray | None = None  # in the log-probability of each word of the draft

    @property
    def is_pair(self) -> bool:
        return bool(self.opener and self.closer)

    def descendants(self) -> Iterator["Mark"]:
        for child in self.inside:
            yield child
            yield from child.descendants()

    def words(self, places: Sequence[Place]) -> list[int]:
        return [
            at for at, (start, end) in enumerate(places) if start < self.end and self.start < end
        ]


def taken_out(masked: str, spans: Sequence[Span]) -> tuple[str, Mark]:
    """The sentence without its marks, and a tree of them. Each takes any space that it doubled."""
    plain, *pieces = _MARK.split(masked)
    stack = [Mark(0, 0)]
    for at, span in enumerate(span for span in spans if span.kind != VALUE):
        text, after, following = span.text, pieces[at], "".join(pieces[at:])[:1]
        if after.startswith(" ") and (not plain or (span.side > 0 and plain.endswith(" "))):
            text, after = f"{text} ", after[1:]
        elif plain.endswith(" ") and following in ("", " ", ".", ","):
            plain, text = plain[:-1], f" {text}"
        is_before_a_word = plain[-1:] in " " and bool(_WORD.match(following))
        leads = span.side > 0 if span.side else is_before_a_word or not plain
        if span.kind == MARKUP and span.side < 0 and len(stack) > 1:
            pair = stack.pop()
            pair.start, pair.end, pair.closer = min(pair.start, len(plain)), len(plain), text
        else:
            stack[-1].inside.append(Mark(len(plain), len(plain), text * leads, text * (not leads)))
            stack += stack[-1].inside[-1:] * (span.kind == MARKUP and span.side > 0)
        plain += after
    while len(stack) > 1:  # its partner is in a later sentence
        half = stack.pop()
        stack[-1].inside, half.inside = stack[-1].inside + half.inside, []
    words = word_places(plain)
    for mark in stack[0].descendants():  # a single mark goes with the word beside it
        if not mark.closer:
            mark.end = next((end for _, end in words if end > mark.start), mark.end)
        elif not mark.opener:
            mark.start = next((at for at, _ in reversed(words) if at < mark.end), mark.start)
    return plain, stack[0]


def is_inner(mark: Mark, source: str) -> bool:
    """Whether any of it stands between words, so that its place must be found."""
    before, after = source[: mark.start], source[mark.end :]
    return bool((mark.opener and _WORD.search(before)) or (mark.closer and _WORD.search(after)))


def _evidence(mark: Mark, source: str, draft: str) -> tuple[np.ndarray, int]:
    """How surely each word of the draft translates the marked words, and how many those are."""
    places = word_places(source)
    own = mark.words(places) or [sum(end <= mark.start for _, end in places)]
    marked = {source[start:end].casefold() for start, end in places[own[0] : own[-1] + 1]}
    words = [word.casefold() for word in _WORD.findall(draft)]
    is_copy = np.array([word in marked and words.count(word) == 1 for word in words])
    centres = (np.arange(len(words)) + 0.5) * len(places) / len(words)
    distance = np.maximum(own[0] - centres, centres - own[-1] - 1).clip(0)
    if mark.falls is not None:
        falls = mark.falls.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)
        return falls / (1 + distance / 50) + _COPY_EVIDENCE * is_copy, len(own)
    if is_copy.sum() == len(marked) > 0:
        return 1.0 * is_copy, len(own)
    return np.where(distance > 0, 0.1 / (1 + distance), 1.0), len(own)


def _place(mark: Mark, source: str, draft: str, is_free: np.ndarray) -> Place:
    """Round the run of free words with the most evidence, and any punctuation that it held."""
    words, marked = word_places(draft), source[mark.start : mark.end]
    if draft.lower() == source.lower() and len(draft) == len(source):
        return mark.start, mark.end
    if not is_free.any():
        return (0, 0) if mark.start == 0 and not mark.closer else (len(draft), len(draft))
    if not is_inner(mark, source):
        return words[0][0] * (mark.start > 0), words[-1][1] if mark.end < len(source) else len(
            draft
        )
    evidence, count = _evidence(mark, source, draft)
    least = _LEAST_SHARE * evidence[is_free].max() / count
    sums = np.append(0, np.cumsum(np.where(is_free, evidence - least - 1e-6, -1e6)))
    firsts, lasts = np.triu_indices(len(words))
    best = np.argmax(sums[lasts + 1] - sums[firsts])
    start, end = words[firsts[best]][0], words[lasts[best]][1]
    cuts_a_word = any(a < at < b for a, b in word_places(source) for at in (mark.start, mark.end))
    if cuts_a_word and (copy := draft.find(marked, start, end)) >= 0:
        return copy, copy + len(marked)  # such as the 2 of H2O
    if not _WORD.match(marked[-1:]):
        count = len(re.findall(r"[^\w\s]", re.split(r"\w", marked)[-1]))
        end = re.compile(rf"(?: ?[^\w\s]){{,{count}}}").match(draft, end).end()  # type: ignore[union-attr]
    return start - bool(start and marked[:1] == draft[start - 1] in '"('), end


def placed(parent: Mark, source: str, draft: str, low: int, high: int) -> list[Edit]:
    """The marks inside `parent`, between `low` and `high`. Pairs never cross, and may swap."""
    words, found, taken = word_places(draft), {}, list[Place]()
    for mark in sorted(parent.inside, key=lambda mark: not mark.is_pair):
        barred = [(-1, low), (high, len(draft) + 1), *(taken if mark.is_pair else ())]
        is_free = np.array([all(b <= c or d <= a for c, d in barred) for a, b in words], bool)
        start, end = (min(max(at, low), high) for at in _place(mark, source, draft, is_free))
        start, end = (start if mark.opener else end), (end if mark.closer else start)
        for pair_start, pair_end in taken:
            if pair_start < end and start < pair_end:
                start = end = pair_end if mark.closer else pair_start
                break
        found[mark] = start, end
        taken += [(start, end)] * mark.is_pair
    singles = [mark for mark in parent.inside if not mark.is_pair]  # these keep their order
    found.update(zip(singles, sorted(map(found.__getitem__, singles)), strict=True))
    edits: list[Edit] = []
    for mark in sorted(parent.inside, key=found.__getitem__):
        start, end = found[mark]
        inner = placed(mark, source, draft, start, end)
        edits += [(start, start, mark.opener), *inner, (end, end, mark.closer)]
    return edits
