"""Cutting a masked paragraph into sentences that a model can take."""

import re
from collections.abc import Iterator

import sentencex

from kerasmt.prose.layout import LETTER
from kerasmt.prose.spans import MARKUP, VALUE

# About 100 tokens, which is the most that models train on. No 500 bytes can pass 1,024 tokens.
MAX_BYTES = 500

# sentencex never cuts inside a quotation, however long it is, so it is shown none. A placeholder is
# shown as a digit, since a letter with a stop after it would pass for an initial.
_HIDDEN = str.maketrans(dict.fromkeys(f'"“”„«»{MARKUP}', " ") | {VALUE: "0"})
# A placeholder has no capital, so only the verb tells "Failed. %s is gone" from "max. %d items".
_AUXILIARY = "is|are|was|were|has|have|does|did|can|could|will|must|should"
_SUBJECT = re.compile(rf"{VALUE}(?=\s(?:{_AUXILIARY})(?:n['’]t|not)?\b)")
_INNER_STOP = re.compile(r"[.!?…。！？؟।].*\w", re.DOTALL)
_CLOSERS = re.compile(rf"(?:[\"'”’)\]{MARKUP}]|\s[»”])*\s*")
# English rules suit most languages, apart from their abbreviations.
_ABBREVIATION = re.compile(r"\b(?:Ms|MM|Mme|Mlle|Mgr|Ste|av|bd|cf|env|Hr|Sra|bzw|z\.B)\.$")
# sentencex takes these for American states.
_PLAIN_WORD = re.compile(r"\b(?:me|ill|OK|ok|miss|wash|mass|ore)(?=\.)")
_PAUSES = [re.compile(each) for each in (r"[.!?;:]\s+|[；。]", r",\s+|\s[–—-]\s+|[，、]", r"\s+")]
_WINDOW = 20_000


def _ends(paragraph: str) -> Iterator[int]:
    if not _INNER_STOP.search(paragraph):
        return
    has_capitals = not paragraph.islower()
    paragraph = _SUBJECT.sub("I", paragraph)
    shown = re.sub(r"\s", " ", paragraph.translate(_HIDDEN))
    shown = _PLAIN_WORD.sub(lambda word: "x" * len(word[0]), shown)
    for boundary in sentencex.get_sentence_boundaries("en", shown)[:-1]:
        stop = boundary["start_index"] + len(boundary["text"].rstrip())
        end = _CLOSERS.match(paragraph, stop).end()  # type: ignore[union-attr]
        following = LETTER.search(paragraph, end, end + 3)
        goes_on = following and following[0].islower() and has_capitals
        is_glued = paragraph[stop - 1 : stop].isascii() and not paragraph[end - 1].isspace()
        if not (goes_on or is_glued or _ABBREVIATION.search(paragraph[max(stop - 6, 0) : stop])):
            yield end


def split_sentences(paragraph: str) -> Iterator[str]:
    """Each with the space after it. The splitter sees a window at a time, to keep it linear."""
    start = 0
    while start < len(paragraph):
        window = paragraph[start : start + _WINDOW]
        ends = sorted(set(_ends(window)))
        if start + _WINDOW >= len(paragraph):
            ends.append(len(window))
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
