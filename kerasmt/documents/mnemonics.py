"""The `_` or `&` before the letter that a menu underlines."""

import re
from collections.abc import Iterable

from kerasmt.prose.spans import find_spans

_MARKED_WORD = re.compile(r"(?<![\w&@$%?=])([^\W\d_]*+)([_&])([^\W_]++)(?![\w&;=@(]|\.\w)")
_IN_AN_ADDRESS = re.compile(r"(?:://|(?<![^\s\"'])(?:[~.]?/|--))\S*\Z")
_MOST_WORDS_IN_A_LABEL = 8


def _is_sure(word: re.Match[str]) -> bool:
    """`_Open`, `_OK` and `E&xit` are, but not `R&D`, `Tom&Jerry`, `_DEBUG` or `user_id`."""
    before, mark, after = word.groups()
    if before:
        return (before + after).istitle() or (mark == "&" and after.islower() and len(before) < 3)
    return mark == "&" or after.istitle() or (after.isupper() and len(after) < 5)


class Mnemonics:
    """Only the rest of a catalogue can tell `Page or_dering` from `Bad user_name`."""

    def __init__(self, messages: Iterable[str]) -> None:
        text = "\n".join(messages := list(messages))
        found = filter(None, map(self._only_candidate, messages))
        self._marks = {word[2] for word in found if _is_sure(word)}
        self._words = set(re.findall(r"\w+", text.lower())) if self._marks else set()

    @staticmethod
    def _only_candidate(text: str) -> re.Match[str] | None:
        marks = [mark for mark in "_&" if text.count(mark) == 1]
        found = (word for word in _MARKED_WORD.finditer(text) if word[2] in marks) if marks else ()
        return next((one for one in found if not _IN_AN_ADDRESS.search(text[: one.end()])), None)

    def taken_out(self, text: str) -> tuple[str, str]:
        """The text without it, and the mark with its letter."""
        word = self._only_candidate(text)
        if word is None or not (_is_sure(word) or self._is_likely(word)):
            return text, ""
        return text[: word.start(2)] + text[word.end(2) :], word[2] + word[3][0]

    def _is_likely(self, word: re.Match[str]) -> bool:
        before, mark, after = word.groups()
        is_label = word.string[0].isupper() and len(word.string.split()) <= _MOST_WORDS_IN_A_LABEL
        is_word = (before + after).lower() in self._words or (
            min(len(before), len(after)) <= 3 and after.islower() and after != "id"
        )
        return mark in self._marks and is_label and is_word


def with_mnemonic(text: str, mnemonic: str) -> str:
    """On the same letter if there is one, and on one that a keyboard has."""
    mark, letter = mnemonic[0], mnemonic[1].lower()
    barred = {at for span in find_spans(text) for at in range(span.start, span.end)}
    places = [
        at
        for at, one in enumerate(text)
        if (one.lower() == letter or (one.isalpha() and one < "\u0600")) and at not in barred
    ]
    if not places:  # as Chinese and Japanese menus do
        body = text.rstrip(".…:： ")
        return f"{body}({mark}{letter.upper()}){text[len(body) :]}"
    at = min(
        places,
        key=lambda at: (
            text[at].lower() != letter,
            not text[at].isascii(),
            text[:at][-1:].isalpha(),
        ),
    )
    return text[:at] + mark + text[at:]
