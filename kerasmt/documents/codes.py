"""Putting codes in the place of a format's syntax, and putting the syntax back."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

from kerasmt.prose.codes import CLOSER, CODE, MARK, MOST_CODES, OPENER, WORD, code

# Text that can be written only when the passages in it have been translated.
Later: TypeAlias = "str | Callable[[], str] | list[Any]"

_PRIVATE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]+")
_ENTITY = re.compile(r"&#?\w+;")


def written(later: Later) -> str:
    if isinstance(later, list):
        return "".join(map(written, later))
    return later if isinstance(later, str) else later()


class Half(NamedTuple):
    """One end of a pair, in a format that does not promise that its pairs nest."""

    opens: bool
    name: object
    original: Any


class Piece(NamedTuple):
    """What a code stood for, with what it holds if it is a pair."""

    original: Any
    inside: list["str | Piece"] | None = None


class Codes:
    """What the codes of one passage or message stand for: text, `Later` text, or elements."""

    def __init__(self) -> None:
        self._originals: dict[str, Any] = {}  # by a code's number, since its kind may change
        self._closers: dict[str, Any] = {}
        self._folded: dict[str, str] = {}
        self._known: dict[tuple[str, str], str] = {}
        self.ordered: set[str] = set()  # the numbers of those that must keep their order

    def add(self, kind: str, original: Any) -> str:
        if len(self._originals) == MOST_CODES:
            raise ValueError(f"A paragraph passes the limit of {MOST_CODES:,} tags. Split it.")
        new = code(kind, len(self._originals))
        self._originals[new[1]] = original
        return new

    def shared(self, kind: str, text: str, element: Any = None) -> str:
        """The same code for the same text, so that the forms of a message can be compared."""
        if (kind, text) not in self._known:
            self._known[kind, text] = self.add(kind, text if element is None else element)
        return self._known[kind, text]

    def pair(self, opener: Any, inside: str, closer: Any = None) -> str:
        """With no `closer`, the opener is an element that holds the text."""
        new = self.add(OPENER, opener)
        self._closers[new[1]] = closer
        return new + inside + CLOSER + new[1]

    def joined(self, parts: Iterable[str | Half]) -> str:
        """Halves that nest become pairs, and the others single marks."""
        texts: list[str] = []
        opened: list[tuple[int, Half]] = []
        for part in parts:
            if isinstance(part, str):
                texts.append(part)
            elif not part.opens and opened and opened[-1][1].name == part.name:
                at, first = opened.pop()
                texts[at:] = [self.pair(first.original, "".join(texts[at + 1 :]), part.original)]
            else:
                opened += [(len(texts), part)] * part.opens
                texts.append(self.add(MARK, part.original))
        return "".join(texts)

    def guarded(self, text: str) -> str:
        """The user's own private characters, such as icons, must not pass for codes."""
        return _PRIVATE.sub(lambda match: self.add(MARK, match[0]), text)

    def plain(self, text: str) -> str:
        """Text that a parser has decoded, in which `&amp;` means those five characters."""
        return _ENTITY.sub(lambda match: self.fold(WORD, match[0]), self.guarded(text))

    def fold(self, kind: str, text: str) -> str:
        """One code for a stretch of coded text that must stay as it is."""
        new = self.add(kind, None)
        self._folded[new[1]] = self.unfolded(text)
        return new

    def unfolded(self, text: str) -> str:
        if not self._folded:
            return text
        return CODE.sub(lambda match: self._folded.get(match[0][1], match[0]), text)

    def __getitem__(self, code: str) -> Any:
        return (self._closers if code[0] == CLOSER else self._originals)[code[1]]

    def spelt(self, text: str, escape: Callable[[str], str] = str) -> str:
        """In the format's own syntax. The codes of elements stay, for `pieces`."""
        parts = CODE.split(self.unfolded(text))
        parts[::2] = map(escape, parts[::2])
        parts[1::2] = (
            written(self[one]) if isinstance(self[one], str | list | Callable) else one
            for one in parts[1::2]
        )
        return "".join(parts)

    def pieces(self, text: str) -> list[str | Piece]:
        """As a tree, for a format that is written as elements."""
        stack: list[list[str | Piece]] = [[]]
        for at, part in enumerate(CODE.split(self.unfolded(text))):
            if at % 2 == 0 or isinstance(self[part], str):
                stack[-1] += filter(None, [self[part] if at % 2 else part])
            elif part[0] not in (OPENER, CLOSER) or self._closers[part[1]] is not None:
                stack[-1].append(Piece(self[part]))
            elif part[0] == OPENER:
                stack.append([])
                stack[-2].append(Piece(self[part], stack[-1]))
            else:
                stack.pop()
        return stack[0]
