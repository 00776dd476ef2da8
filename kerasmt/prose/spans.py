"""Finding the parts of a text that are not language, and must come out as they went in."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import regex

from kerasmt.prose import codes

# In masked text, one of these stands for each span.
VALUE = "\ue030"  # a code that is a word of its sentence, as `{name}` is
MARKUP = "\ue031"  # no word, as `<b>` is not
EMOJI = "\ue033"  # no word either, and it may end a sentence
BREAK = "\ue032"  # it ends a sentence, as `<li>` does
QUOTE = "\ue034"  # a quotation mark or a bracket whose partner is in another sentence
MASK = re.compile(f"[{VALUE}{MARKUP}{EMOJI}{BREAK}{QUOTE}]")

Patterns: TypeAlias = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]
Edit: TypeAlias = tuple[int, int, str]

PRINTF = (
    r"%(?:\d++\$|\([^()\s]++\))?[-+#0']*+(?:\d++|\*(?:\d++\$)?)?(?:\.(?:\d++|\*(?:\d++\$)?)?)?"
    r"(?:<PRI\w++>|q?(?:hh|ll|I64|[hlLjzZt])?[diouxX]|[qlL]?[eEfFgGaAcs]|q[A-Z]|[A-Za-z@])"
)
_IN_A_PATH = r"(?:[\w~%+@*${}/\\]|[.=-]++(?=[\w~%+@*${}/\\]))"
_PICTURE = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
_ATTRIBUTES = r"""(?:\s(?:[^<>=]++|="[^"<]*+"|='[^'<]*+'|=)*+|/)?"""
_LINK = r"(?:\((?:[^()]++|\([^()]*+\))*+\)|\[[^\[\]]*+\])"
_BLOCK_TAGS = "blockquote|body|br|d[dlt]|div|h[1-6r]|head|html|[ou]l|li|p|t[dhr]|table|title"

# The first that matches wins. The time is linear, since each repeat is bounded, or stops at its own
# opening mark, or starts only at the edge of what it repeats.
_PATTERNS = {
    "code": (
        r"(?<!`)(?:```(?:[^`]++|`(?!``))*+```|``(?:[^`]++|`(?!`))++``)",
        r"(?<!\w)`(?![^\n`'(=]++(?<! )'(?:[\s,.:;)]|$))[^`\n]++`",  # but not a `quotation'
        r"(?i:<(?P<element>code|kbd|pre|samp|script|style)\b[^<>]*+>"
        r"(?:[^<]++|<(?!/?(?P=element)))*+</(?P=element)>)",
    ),
    "block": (
        rf"(?i:</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}>)",
        r"<!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->|\{%(?:[^%{]++|%(?!\})|\{(?!%))*+%\}",
    ),
    "tag": (rf"</?(?P<name>[A-Za-z][\w:.-]*+|\d++){_ATTRIBUTES}>",),
    "note": (
        r"\[\^[\w-]++\]|(?<=\S)(?:\[\d{1,3}\])++(?!\()|(?<=\w{3}|[.,;!?\"”»])[¹²³⁴-⁹⁰]++",
        r"\x1b\[[\d;]*+[A-Za-z]|(?<![\w&])[_&](?=[A-Z][a-z]*+\b(?![;_]))",  # a colour, a mnemonic
        r"[\p{Co}\p{Cs}\x00-\x08\x0e-\x1b\x7f]++",
    ),
    "placeholder": (
        rf"\[!\[[^\[\]]*+\]{_LINK}\]{_LINK}|\[\[[^\[\]]++\]\]|[\[(](?i:y(?:es)?/no?)[\])]|\[\w(?:/\w)++\]",
        rf"%[A-Z][A-Z\d_]++%|(?<!\d)(?:{PRINTF}|%L?\d++)|{PRINTF}(?![^\W\d])|%%",
        r"[$%#]?\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}|(?<![^\s(\"']):[a-z]\w++:?",
        r"(?<!\d)\d++<su[bp]>[^<]{1,9}</su[bp]>",
        r"\$[A-Za-z_]\w*+|\$\([^()]*+\)|&(?:[a-zA-Z]++|#x?\w++);|\\[nrt]",
    ),
    "argument": (r"\$\d(?![.,]?\w| [bm]illion)",),
    "opener": (
        rf"(?<![\w\]])!?\[(?=[^\[\]]*+\]{_LINK})|%<(?=[^<>]*+>(?<=%>))",
        r"(?<![\w*~])(?:\*{1,3}+|~~|_{1,2}+(?![a-z]++__|[a-z]\w*+(?<!_)\b(?![^_\n]{0,200}_(?![\w*]))))(?=[^\s*_])",
    ),
    "closer": (rf"\]{_LINK}|%>|(?<=[^\s*_])(?:\*{{1,3}}+|~~|_{{1,2}}+)(?![\w*])",),
    "address": (
        r"<(?:[a-z]++:|[^\s<>@]++@)[^\s<>]++>|(?<![\w+])\+\d(?:[ ()-]{0,2}+\d){7,14}+\b",
        r"\b(?:[a-z][a-z+]{1,9}://|www\.|mailto:)"
        r"(?:[.,;:!?'’*_\]]*+(?:[^\s<>\"()«»”.,;:!?'’*_\]]|\([^\s()]*+\)))++",
        r"(?<![\w.+-])(?:\w')?[\w.+-]++@[\w-]++(?:\.[\w-]++)++",
        r"\b[A-Z]:(?:\\[^\\/:\n]{1,40}+(?=\\))++\\(?:\.*+[\w~-])*+",
        r"(?a:(?<![\w./-])[a-z][\w.-]*+(?:/[a-z](?:\.*+[\w-])*+){2,}+(?!\w))",
        rf"(?<![\w/.~])(?:(?:~|\.\.?)?/|[A-Za-z]:[\\/]|\\\\)(?=[^\W\d]|[.%]){_IN_A_PATH}++",
        # A file or a host, but not "e.g." or "ami.e.s".
        r"(?<![\w./\\-])(?=[\w./\\-]{0,40}?[a-z]{2})[\w-]*+(?:[./\\][\w-]++)++"
        r"(?<=\.(?:[a-z][a-z\d]{1,9}|[cho]|[A-Z]{3,4}))(?<!\.(?:es|[nrlt]e|r?ices?|e\.\w++))"
        rf"(?:/(?:{_IN_A_PATH}|[?&#](?=\w))*+|\(\))?",
    ),
    "identifier": (
        # An option, but not the start of -an aside-.
        r"(?!-\w++ [^-\n]{1,200}+(?<=\w)-[\s,.])"
        r"(?<![^\s(\[|,'\"`‘“])--?[A-Za-z][\w-]*+(?:\[=[^\s\[\]]++\]|=(?:\.*+[^\s.,;)\]'\"])++)?",
        r"(?i:\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b)|(?<![\w&])[@#][A-Za-z]\w*+",
        r"(?<![\w-])[A-Z]{2,}+-\d++(?:-[A-Z\d]++)++\b|(?<!\w)_++[A-Za-z]\w*+(?:\(\))?",
        r"(?a:\b(?:[^\W_]++(?:(?:_[_*]*+|::)[^\W_]++)++|[a-z]{2,}+[A-Z]\w*+|0x\w++|\w{40,}+"
        r"|\w++(?=\(\))|[a-z]++\d\w{2,}+|\d++[a-z]++\d\w{3,}+"
        r"|(?<!\d\.)(?!(?:\d{1,3}(?:\.\d{3})++|\d\d?\.\d\d?\.\d{4})(?!\.?\d))"  # no number or date
        r"\d++(?:\.\d++){2,}+)(?:\(\))?)(?u:(?!\w))",
    ),
    "emoji": (rf"{_PICTURE}(?:\u200d{_PICTURE})*+|\p{{Regional_Indicator}}++|[\d#*]\ufe0f?\u20e3",),
}
_SPAN = regex.compile("|".join(f"(?P<{k}>{'|'.join(v)})" for k, v in _PATTERNS.items()))
_KINDS = {"block": BREAK, "emoji": EMOJI} | dict.fromkeys(("note", "opener", "closer"), MARKUP)
# Most sentences hold nothing that could begin or mark a span, and this is far quicker to tell.
_MAY_HOLD_A_SPAN = re.compile(
    r"[^\w\s.,;:!?'\"()’“”«»–—€£-]|[_\x1c-\x1f¹²³⁰⁴-⁹]|[.:][a-z]|[a-z][A-Z\d]|\d\.\d++\.|[a-z]\.[A-Z]"
    r"|0x|\(\)|::|(?<!\w)-[-A-Za-z]|[A-Z]-\d|\b\w{40}"
)
_FEW_LETTERS = re.compile(r"(?:[A-Za-z0-9]{1,2}(?![^\W_])|_\w*)?")
_UNNUMBERED = re.compile(r"%(?!\d++\$|\(|L?\d++$|[A-Z_]++%)|\{[:!}]")
# An entity for a letter, a space or a plain mark is that character. Any other is a code.
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
_PLAIN = regex.compile(r"[\p{L}\p{Zs}\p{Pd}\p{Pi}\p{Pf}\p{Sc}\xad'\"….,;:!?¿¡°]")


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    text: str
    side: int = 0  # 1 if it opens a pair of marks, and -1 if it closes one

    @property
    def is_ordered(self) -> bool:
        """Whether it takes its meaning from its place among its like, as `%s` does."""
        return bool(_UNNUMBERED.search(self.text)) or self.text.startswith("<")


def compiled(protect: Patterns | None) -> list[re.Pattern[str]]:
    """The user's own patterns."""
    given = [protect] if isinstance(protect, str | re.Pattern) else list(protect or ())
    try:
        return [each if hasattr(each, "finditer") else re.compile(each) for each in given]  # type: ignore[misc]
    except re.error as error:
        raise ValueError(
            f"protect takes regular expressions, and {error.pattern!r} is not one: {error.msg}."
        ) from None


def decoded(text: str) -> str:
    def character(entity: re.Match[str]) -> str:
        return plain if _PLAIN.fullmatch(plain := html.unescape(entity[0])) else entity[0]

    return _ENTITY.sub(character, text)


def _usual_spans(text: str) -> Iterator[Span]:
    matches = list(_SPAN.finditer(text)) if _MAY_HOLD_A_SPAN.search(text) else []
    sides: dict[int, int] = {}
    opened: list[tuple[str, int]] = []
    for at, match in enumerate(matches):
        group, found = match.lastgroup, match[0]
        name = match["name"] or {"]": "[", "!": "[", "%": "%"}.get(found[0], found)
        if group == "closer" or (group == "tag" and found[1] == "/"):
            recent = [each for each, _ in reversed(opened[-8:])]
            if name in recent:  # whatever opened since then has no partner
                del opened[len(opened) - recent.index(name) :]
                sides |= {opened.pop()[1]: 1, at: -1}
        elif group == "opener" or (group == "tag" and not found.endswith("/>")):
            opened.append((name, at))
    # "$2" is a price, unless the text counts its arguments from "$1".
    has_arguments = any(match["argument"] in ("$0", "$1") for match in matches)
    for at, match in enumerate(matches):
        group, found, (start, end) = match.lastgroup, match[0], match.span()
        is_stray = group in ("opener", "closer") and at not in sides
        if (
            is_stray
            or (found[0] == "&" and decoded(found) != found)
            or (group == "argument" and not has_arguments)
        ):
            continue
        # In `cp <file> <folder>` the tags are words.
        is_tag = group == "tag" and (at in sides or "=" in found or "/" in found)
        kind = MARKUP if is_tag else _KINDS.get(group, VALUE)
        if kind == VALUE and found[0] != "\\":  # the "s" of "{name}s" is no word to translate
            start -= _FEW_LETTERS.match(text[max(start - 3, 0) : start][::-1]).end()  # type: ignore[union-attr]
            end = _FEW_LETTERS.match(text, end, end + 99).end()  # type: ignore[union-attr]
        yield Span(start, end, kind, "", sides.get(at, 0))


def _code_span(match: re.Match[str]) -> Span:
    kind = VALUE if codes.is_word(match[0]) else BREAK if match[0][0] == codes.BREAK else MARKUP
    return Span(*match.span(), kind, "", {codes.OPENER: 1, codes.CLOSER: -1}.get(match[0][0], 0))


def _all_spans(text: str) -> list[Span]:
    """A document's codes, and the usual spans. One of those may hold a code, as a path does."""
    coded = list(map(_code_span, codes.CODE.finditer(text)))
    seen = edited(text, ((a, b, "%s" if kind == VALUE else "  ") for a, b, kind, *_ in coded))
    usual = list(_usual_spans(seen))
    held = {at for span in usual for at in range(span.start, span.end)} if coded else set()
    return usual + [span for span in coded if not held.issuperset((span.start, span.end - 1))]


def find_spans(text: str, protect: Sequence[re.Pattern[str]] = ()) -> list[Span]:
    """In order. Those that overlap are one, and so are codes that touch."""
    own = (match.span() for pattern in protect for match in pattern.finditer(text) if match[0])
    spans: list[Span] = []
    for span in sorted([*_all_spans(text), *(Span(*place, VALUE, "") for place in own)]):
        if spans and span.start < spans[-1].end + (span.kind == spans[-1].kind == VALUE):
            spans[-1] = Span(spans[-1].start, max(spans[-1].end, span.end), VALUE, "")
        else:
            spans.append(span)
    return [span._replace(text=text[span.start : span.end]) for span in spans]


def edited(text: str, edits: Iterable[Edit], between: Callable[[str], str] = str) -> str:
    """Each edit's text takes the place of its range. `between` changes the rest."""
    parts, position = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [between(text[position:start]), new]
        position = max(position, end)
    return "".join(parts) + between(text[position:])
