"""Telling running text from the layout round it, and breaking a translation into the same lines."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

import regex

from kerasmt.prose.spans import BREAK, EMOJI, MARKUP, VALUE, find_spans

LINE_BREAK = re.compile(r"((?<!\s)[^\S\n]*+\n\s*+)")
LETTER = re.compile(r"[^\W\d_]")
STOP = regex.compile(r"[\p{Sentence_Terminal}…]")

_CLOSERS = f" \t\r\n\xa0\"'”’»)]{MARKUP}{EMOJI}"
_MARGIN = re.compile(
    r"\s*+(?:(?:[-*+•◦▪–—>#]++|(?:\d{1,3}|[IVX]{1,6})[.)]|\(?[a-z]\)|\[[ xX]\])\s++)*+"
)
_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]*+(?:\r\n|.|$)", re.DOTALL)
# Columns are parted by a tab, a wide gap, a row of dots, or a separator between spaces.
_PARTITION = re.compile(
    rf"({BREAK}|(?<=\S)(?: *+\t| {{3}}|(?<={VALUE})  )[ \t]*+| ?(?:[.…] ?){{5,}}+"
    r"| [|¦•·›→►] | > (?=[^\W\da-z]))"
)
_FEWEST_WORDS_TO_WRAP = 3
_WRAPPED_WIDTH = 40


def ends_a_sentence(text: str) -> bool:
    return bool(STOP.match(text.rstrip(_CLOSERS)[-1:]))


def _continues(line: str, following: str, reaches_a_stop: bool) -> bool:
    """Whether `line` was broken only because it was full."""
    text, next_text = line.strip(), following.strip()
    if not (text and next_text) or not line.endswith("\n") or _margin(following).strip():
        return False
    if ends_a_sentence(text) or text.endswith(":") or text.startswith("#"):
        return False
    is_full, goes_on = len(text) >= _WRAPPED_WIDTH, next_text[0].islower()
    if goes_on and text[-1] in "-\xad" and text[-2:-1].isalpha():
        return True
    if reaches_a_stop:
        return is_full or (goes_on and len(text.split()) >= _FEWEST_WORDS_TO_WRAP)
    return is_full and goes_on


def _margin(line: str) -> str:
    return _MARGIN.match(line)[0]  # type: ignore[index]


def _paragraphs(text: str) -> list[str]:
    """Runs of lines that were wrapped. Going backwards tells whether each ends a sentence."""
    runs: list[list[str]] = []
    for line in reversed(_LINE.findall(text)):
        if runs and _continues(line, runs[-1][-1], ends_a_sentence(runs[-1][0][-20:])):
            runs[-1].append(line)
        else:
            runs.append([line])
    return ["".join(reversed(run)) for run in reversed(runs)]


def runs_of_text(text: str) -> Iterator[tuple[str, bool]]:
    """The whole of a masked text in parts, and for each whether it is to be translated."""
    for paragraph in _paragraphs(text):
        for part in _PARTITION.split(paragraph):
            margin = _margin(part)
            body = part[len(margin) :].rstrip()
            yield margin, False
            yield body, bool(LETTER.search(body))
            yield part[len(margin) + len(body) :], False


def divide(text: str, like: Sequence[str]) -> list[str]:
    """Cut `text` at spaces into parts about as long, in proportion, as those of `like`.

    If it has too few words, the last parts are empty.
    """
    if len(like) == 1:
        return [text]
    inside = {at for span in find_spans(text) for at in range(span.start, span.end)}
    # A line must not begin with what would look like a list, or with French punctuation.
    spaces = re.finditer(r"(?<!«) (?![-*+>#=:;!?»%]|\d+[.)]\s|\d{3}\b)", text)
    gaps = [space.start() for space in spaces if space.start() not in inside]
    scale, parts, start, first = len(text) / max(sum(map(len, like)), 1), [], 0, 0
    for done, size in enumerate(itertools.accumulate(map(len, like[:-1])), 1):
        if first == len(gaps):
            break
        last = max(len(gaps) - len(like) + done, first)  # leave a gap for each later part
        near = bisect.bisect(gaps, size * scale)
        choices = {min(max(at, first), last) for at in (near - 1, near)}
        chosen = min(sorted(choices), key=lambda at: abs(gaps[at] - size * scale))
        parts.append(text[start : gaps[chosen]])
        start, first = gaps[chosen] + 1, chosen + 1
    return [*parts, text[start:], *[""] * (len(like) - len(parts) - 1)]


def rewrapped(text: str, lines: Sequence[str], breaks: Sequence[str]) -> str:
    """`text` in lines like `lines`, with the same `breaks` between them."""
    first, *others = divide(text, lines)
    return first + "".join(gap + line for gap, line in zip(breaks, others, strict=True) if line)
