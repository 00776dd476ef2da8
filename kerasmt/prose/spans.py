"""Finding the parts of a text that are not language, and must come out as they went in."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import regex

# In masked text, one of these stands for each span.
VALUE = "\ue030"  # it is a word of its sentence, as `{name}` is
MARKUP = "\ue031"  # it is no word, as `<b>` or an emoji is not
BREAK = "\ue032"  # it ends a sentence, as `<li>` does
MASK = re.compile(f"[{VALUE}{MARKUP}{BREAK}]")

Patterns: TypeAlias = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]

PRINTF = (
    r"%(?:\d+\$|\([^()\s]+\))?[-+#0']*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?)?)?"
    r"(?:<PRI\w+>|q?(?:hh|ll|I64|[hlLjzZt])?[diouxX]|[qlL]?[eEfFgGaAcs]|q[A-Z]|[A-Za-z@])"
)
_FLAT_BRACES = r"\{[^{}]*+\}"
_IN_A_PATH = r"[\w.~%+@*$={}-]"
_END_OF_A_PATH = r"(?<![.=-])"
_EMOJI = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
_ATTRIBUTES = r"""(?:\s(?:[^<>=]++|="[^"<]*+"|='[^'<]*+'|=)*+|/)?"""
_LINK = r"(?:\((?:[^()]++|\([^()]*+\))*+\)|\[[^\[\]]*+\])"
_BLOCK_TAGS = "blockquote|body|br|d[dlt]|div|h[1-6r]|head|html|[ou]l|li|p|t[dhr]|table|title"

# The first that matches wins. Each is bounded or starts at a word's edge, so the time is linear.
_PATTERNS = {
    "code": (
        r"(?s:```.{0,20000}?```|``[^`].{0,300}?``)",
        r"(?<!\w)`(?![^\s`'(=]+'(?:[\s,.:;)]|$))[^`\n]{1,1000}`",  # but not a `quotation'
        r"(?is:<(?P<element>code|kbd|pre|samp|script|style)\b[^<>]*+>.{0,20000}?</(?P=element)>)",
    ),
    "block": (rf"(?i:</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}>)", r"(?s:<!--.{0,2000}?-->)"),
    "tag": (rf"</?(?P<name>[A-Za-z][\w:.-]*+|\d+){_ATTRIBUTES}>",),
    "emphasis": (
        rf"\[!\[[^\[\]]*+\]{_LINK}\]{_LINK}|\[\^[\w-]++\]|\x1b\[[\d;]*+[A-Za-z]",
        rf"(?<![\w\]])!?\[(?=[^\[\]]*+\]{_LINK})|\](?<=(?<![\w\]])\[[^\[\]]*+\]){_LINK}",
        r"(?<![\w*])(?P<opener>\*{1,3}+|~~|_{1,2}+(?![a-z]++__))(?=[^\s*_].{0,500}?(?<=\S)(?P=opener)(?![\w*]))",
        r"(?<=[^\s*_])(?:\*{1,3}+|~~|_{1,2}+)(?![\w*])(?<=(?<!\w)[*~_]\S.{0,500})",
        r"(?<![\w&])[_&](?=[A-Z][a-z]*+\b(?![;_]))",  # a menu's mnemonic
    ),
    "placeholder": (
        rf"(?<!\d)(?:{PRINTF}|%L?\d++)|{PRINTF}(?![^\W\d])|%%|%[<>]",
        rf"[$%#]?\{{(?:[^{{}}]++|\{{(?:[^{{}}]++|{_FLAT_BRACES})*+\}})*+\}}",
        r"\$[A-Za-z_]\w*+|\$\([^()]*+\)|&(?:[a-zA-Z]++|#x?\w++);|\\[nrt]",
    ),
    "address": (
        r"<(?:[a-z]++:|[^\s<>@]++@)[^\s<>]++>",
        r"\b(?:[a-z][a-z+]{1,9}://|www\.|mailto:)(?:[^\s<>\"()«»”]|\([^\s()]*+\))+(?<![.,;:!?'’*_\]])",
        r"(?<![\w.+-])(?:\w')?[\w.+-]++@[\w-]++(?:\.[\w-]++)+",
        r"\b[A-Z]:(?:\\[^\\/:\n]{1,40}(?=\\))++\\[\w.~-]*(?<!\.)",
        r"(?a:(?<![\w./-])[a-z][\w.-]*+(?:/[a-z][\w.-]*){2,}(?<!\.)(?!\w)|\b[a-z][\w-]*+\.[A-Z]{3,4}\b)",
        rf"(?<![\w/.~])(?:(?:~|\.\.?)?/|[A-Za-z]:[\\/]|\\\\)(?=[^\W\d]|[.%])"
        rf"(?:{_IN_A_PATH}|[/\\])+{_END_OF_A_PATH}",
        r"(?<![\w./\\-])(?=[\w./\\-]*?[a-z]{2})[\w-]*+(?:[./\\][\w-]+)*\.[a-z][a-z\d]*+\b(?<!\b\w\.\w)"
        rf"(?:/(?:{_IN_A_PATH}|[/?&#])*{_END_OF_A_PATH}|\(\))?",
    ),
    "identifier": (
        r"(?<![^\s(\[|,'\"`‘“])--?[A-Za-z][\w-]*+(?:\[=[^\s\]]++\]|=[^\s,;)\]'\"]+(?<!\.))?",
        r"(?i:\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b)|\b\d{1,3}(?:\.\d{1,3}){3}(?![.\d]\d)",
        r"(?<!\w)_++[A-Za-z]\w*+(?:\(\))?",
        r"(?<![\w&])[@#][A-Za-z]\w*+",
        r"(?a:\b(?:[^\W_]++(?:(?:_[_*]*+|::)[^\W_]++)+|[A-Za-z][a-z]++[A-Z]\w*+|[a-z][A-Z]\w++"
        r"|[A-Za-z]++\d\w*+(?:\.\d++)*|\d++[a-z]++\d\w{3,}+|0x\w++|\w{40,}+|\w++(?=\(\))"
        r"|\d++(?:\.\d++){2,}(?<!\.\d{3}))(?:\(\))?)(?!\w)",
    ),
    "symbol": (
        rf"{_EMOJI}(?:\u200d{_EMOJI})*|\p{{Regional_Indicator}}++|[\d#*]\ufe0f?\u20e3",
        r"[\p{Co}\p{Cs}\x00-\x08\x0e-\x1b\x7f]++",
    ),
}
_SPAN = regex.compile("|".join(f"(?P<{k}>{'|'.join(v)})" for k, v in _PATTERNS.items()))
# Most sentences hold nothing that could begin or mark a span, and this is far quicker to tell.
_MAY_HOLD_A_SPAN = re.compile(
    r"[^\w\s.,;:!?'\"()’“”«»–—€£-]|[_\x1c-\x1f]|\.[a-z]|[a-z][A-Z]|[A-Za-z]\d|\d\.\d+\.|[a-z]\.[A-Z]|0x|\(\)|::"
    r"|(?<!\w)-[-A-Za-z]|www\.|mailto:|\w{40}"
)
_FEW_LETTERS = re.compile(r"(?:[A-Za-z0-9]{1,2}(?![^\W_])|_\w*)?")
_CLOSED_TAG = re.compile(r"</([^\s<>]+)")
_UNNUMBERED = re.compile(r"%(?!\d+\$|\(|L?\d+$)|\{[:!}]")


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    is_ordered: bool  # tags and unnumbered codes keep their order


def compiled(protect: Patterns | None) -> list[re.Pattern[str]]:
    """The user's own patterns."""
    given = [protect] if isinstance(protect, str | re.Pattern) else list(protect or ())
    try:
        return [each if hasattr(each, "finditer") else re.compile(each) for each in given]  # type: ignore[misc]
    except re.error as error:
        raise ValueError(
            f"protect takes regular expressions, and {error.pattern!r} is not one: {error.msg}."
        ) from None


def _usual_spans(text: str) -> Iterator[Span]:
    if not _MAY_HOLD_A_SPAN.search(text):
        return
    closed = set(_CLOSED_TAG.findall(text))
    for match in _SPAN.finditer(text):
        group, found = match.lastgroup, match[0]
        # In `cp <file> <folder>` the tags are words.
        is_tag = group == "tag" and (match["name"] in closed or "=" in found or "/" in found)
        is_markup = is_tag or group in ("emphasis", "symbol") or found in ("%<", "%>")
        kind = BREAK if group == "block" else MARKUP if is_markup else VALUE
        is_ordered = group in ("tag", "emphasis") or bool(_UNNUMBERED.search(found))
        yield _with_glued_letters(text, Span(match.start(), match.end(), kind, is_ordered))


def _with_glued_letters(text: str, span: Span) -> Span:
    """Neither the `s` of `{name}s` nor the `H` of `H<sub>2</sub>O` is a word to translate."""
    before = _FEW_LETTERS.match(text[max(span.start - 3, 0) : span.start][::-1]).end()  # type: ignore[union-attr]
    after = _FEW_LETTERS.match(text, span.end).end() - span.end  # type: ignore[union-attr]
    is_word = span.kind == VALUE and text[span.start] != "\\"
    if is_word or (span.kind == MARKUP and before and after):
        return Span(span.start - before, span.end + after, VALUE, span.is_ordered)
    return span


def find_spans(text: str, protect: Sequence[re.Pattern[str]] = ()) -> list[Span]:
    """In order. Those that overlap or touch are one."""
    own = (match.span() for pattern in protect for match in pattern.finditer(text) if match[0])
    spans: list[Span] = []
    for span in sorted([*_usual_spans(text), *(Span(*place, VALUE, False) for place in own)]):
        last = spans[-1] if spans else None
        if last and span.start < last.end + (BREAK not in (last.kind, span.kind)):
            kind = VALUE if VALUE in (last.kind, span.kind) else last.kind
            is_ordered = last.is_ordered or span.is_ordered
            spans[-1] = Span(last.start, max(last.end, span.end), kind, is_ordered)
        else:
            spans.append(span)
    return spans


def replaced(text: str, marks: Mapping[Span, str]) -> str:
    """The text with a mark in the place of each span."""
    parts, position = [], 0
    for span in sorted(marks):
        parts += [text[position : span.start], marks[span]]
        position = span.end
    return "".join(parts) + text[position:]
