"""Cutting a masked paragraph into sentences that a model can take."""

import re
from collections.abc import Iterator

import sentencex

from kerasmt.prose.languages import Language
from kerasmt.prose.layout import LETTER, STOP
from kerasmt.prose.spans import EMOJI, MARKUP, VALUE

# About 100 tokens, which is the most that models train on. No 500 bytes can pass 1,024 tokens.
MAX_BYTES = 500

# sentencex never cuts inside a quotation or brackets, so it is shown none. A placeholder is shown
# as a digit, since a letter with a stop after it would pass for an initial.
_HIDDEN = str.maketrans(dict.fromkeys(f'"“”„«»()[]{MARKUP}{EMOJI}', " ") | {VALUE: "0"})
# A placeholder has no capital, so only the verb tells "Failed. %s is gone" from "max. %d items".
_AUXILIARY = "is|are|was|were|has|have|does|did|can|could|will|must|should"
_SUBJECT = re.compile(rf"{VALUE}(?=\s(?:{_AUXILIARY})(?:n['’]t|not)?\b)")
_EMOJI_AS_A_STOP = re.compile(rf"(?<=\w\w) ?{EMOJI}++ (?=[^\W\da-z])")
_CLOSERS = re.compile(rf"(?:[\"'”’)\]{MARKUP}]|\s?[»”{EMOJI}])*+\s*+")
# What sentencex gets wrong: abbreviations that it lacks, and words that it takes for some.
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|MM?|Mme|Mlle|Mgr|Dr|Pr|Prof|Ste?|approx|av|bd|cf|env)"
    r"|(?:^|-|[.!?] )[A-Z])\.$"
)
_PLAIN_WORD = re.compile(r"\b(?:me|ill|OK|ok|miss|wash|mass|ore)(?=\.)")
_PAUSES = [re.compile(each) for each in (r"[.!?;:]\s+|[；。]", r",\s+|\s[–—-]\s+|[，、]", r"\s+")]
_WINDOW = 4000


def _is_in_a_date(before: str, after: str, language: Language) -> bool:
    if not (after.isdecimal() and language.locale):
        return False
    return before.endswith(tuple(language.locale.months["format"]["abbreviated"].values()))


def _ends(paragraph: str, language: Language) -> Iterator[int]:
    yield from (emoji.end() for emoji in _EMOJI_AS_A_STOP.finditer(paragraph))
    first = STOP.search(paragraph)
    if language.code != "el" and not (first and LETTER.search(paragraph, first.end())):
        return
    has_capitals = not paragraph.islower()
    paragraph = _SUBJECT.sub("I", paragraph)
    shown = re.sub(r"\s", " ", paragraph.translate(_HIDDEN))
    shown = _PLAIN_WORD.sub(lambda word: "x" * len(word[0]), shown)
    for boundary in sentencex.get_sentence_boundaries(language.code or "en", shown)[:-1]:
        stop = boundary["start_index"] + len(boundary["text"].rstrip())
        end = _CLOSERS.match(paragraph, stop).end()  # type: ignore[union-attr]
        before, following = (
            paragraph[max(stop - 9, 0) : stop],
            LETTER.search(paragraph, end, end + 3),
        )
        goes_on = following and following[0].islower() and has_capitals
        is_glued = before[-1:].isascii() and not paragraph[end - 1].isspace()
        is_short = _ABBREVIATION.search(before) or _is_in_a_date(
            before, paragraph[end : end + 1], language
        )
        if not (goes_on or is_glued or is_short):
            yield end


def split_sentences(paragraph: str, language: Language) -> Iterator[str]:
    """Each with the space after it. The splitter sees a window at a time, to keep it linear."""
    start = 0
    while start < len(paragraph):
        window = paragraph[start : start + _WINDOW]
        ends = sorted(set(_ends(window, language)))
        if start + _WINDOW >= len(paragraph):
            ends = sorted({*ends, len(window)})
        elif not ends:
            ends.append(_last_pause(window))
        yield from (window[a:b] for a, b in zip([0, *ends], ends, strict=False))
        start += ends[-1]


def _last_pause(text: str) -> int:
    """After the strongest kind of pause that comes in the last two thirds."""
    for pause in _PAUSES:
        if found := [match.end() for match in pause.finditer(text, len(text) // 3)]:
            return found[-1]
    return len(text)


def cut_to_size(sentence: str) -> list[str]:
    parts: list[str] = []
    start = 0
    while True:
        head = sentence[start : start + MAX_BYTES].encode()[:MAX_BYTES].decode(errors="ignore")
        if start + len(head) >= len(sentence.rstrip()):
            return [*parts, sentence[start:]]
        parts.append(head[: _last_pause(head)])
        start += len(parts[-1])
