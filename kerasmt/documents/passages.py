"""A passage: a stretch of plain text and codes that is translated as one."""

import re
from collections.abc import Callable, Iterator, Sequence

from kerasmt.documents.codes import Codes
from kerasmt.prose.codes import BREAK, CLOSER, CODE, MARK, OPENER, PICTURE, WORD, is_word
from kerasmt.prose.layout import LETTER
from kerasmt.prose.results import Translation

Translate = Callable[[list[str]], Sequence[Translation]]

_CHARACTERS_AT_ONCE = 25_000
_INNER_SPACE = re.compile(r"(?<=[^ \t\r\n\f])[ \t\r\n\f]++(?!\Z)")
_QUOTED_CODE = re.compile(r"\\ue[01][\da-f]{2}\\U00(?:0f|10)[\da-f]{4}")
_MARK_AND_PUNCTUATION = re.compile(f"({MARK}.)[\\s,.;:'’-]+")
_PICTURE_AS_A_WORD = re.compile(rf"(?<=\w ){PICTURE}.(?=[\s.,;:!?])")
_PAIR_WITH_NO_LETTERS = re.compile(rf"{OPENER}(.)([\W\d_]{{0,40}}?){CLOSER}\1")


class Passage:
    """In `flowing` text, as on a page, a line break is only a space."""

    def __init__(self, place: str, text: str, codes: Codes, flowing: bool = False) -> None:
        self.place, self.text, self.codes = place, text, codes
        shown = _INNER_SPACE.sub(" ", text) if flowing else text
        shown = _PICTURE_AS_A_WORD.sub(lambda match: codes.fold(WORD, match[0]), shown)
        self._emptied: dict[str, tuple[str, str]] = {}  # pairs round punctuation, by their marks
        self.shown = _PAIR_WITH_NO_LETTERS.sub(self._as_a_mark, shown)
        self.translation, self.is_changed, self.confidence = text, False, 1.0
        self.doubts: list[str] = []
        self.why_left = ""

    def _as_a_mark(self, pair: re.Match[str]) -> str:
        """An icon or a note's number is no word, and a pair must not take one for its own."""
        text, inside = pair.string, pair[2]
        before, after = text[pair.start() - 1 : pair.start()], text[pair.end() : pair.end() + 1]
        is_note = before and (before.isalnum() or before in '.,;:!?)”"') and not after.isalnum()
        if any(map(is_word, CODE.findall(inside))) or (re.search(r"\d", inside) and not is_note):
            return pair[0]
        if re.fullmatch(r"[\s,.;:'’-]+", inside):  # the sentence needs these
            mark = self.codes.fold(MARK, pair[0].replace(inside, ""))
            self._emptied[mark] = inside, pair[0]
            return mark + inside
        return self.codes.fold(BREAK if " " in inside else MARK, pair[0])

    def _refilled(self, found: re.Match[str]) -> str:
        inside, pair = self._emptied.get(found[1], ("", found[1]))
        return found[0].replace(found[1] + inside, pair)

    @property
    def has_words(self) -> bool:
        return bool(LETTER.search(self.shown))

    def accept(self, result: Translation) -> None:
        self.confidence, self.doubts = result.confidence, list(map(self._named, result.warnings))
        found, own = CODE.findall(result.text), CODE.findall(self.shown)
        if sorted(found) != sorted(own) or (_nest(own) and not _nest(found)):
            self.leave("its tags and placeholders could not be put back")
        elif result.text != self.shown:
            ordered = iter(one for one in own if one[1] in self.codes.ordered)
            text = CODE.sub(
                lambda one: next(ordered) if one[0][1] in self.codes.ordered else one[0],
                result.text,
            )
            text = _MARK_AND_PUNCTUATION.sub(self._refilled, text)
            self.translation, self.is_changed = self.codes.unfolded(text), True

    def leave(self, why: str) -> None:
        self.translation, self.is_changed, self.doubts, self.why_left = self.text, False, [], why

    def _named(self, warning: str) -> str:
        """A warning quotes a code as `repr` does."""

        def name(quoted: re.Match[str]) -> str:
            original = self.codes[quoted[0].encode().decode("unicode_escape")]
            return repr(original)[1:-1] if isinstance(original, str) else "<…>"

        return _QUOTED_CODE.sub(name, warning)

    @property
    def warnings(self) -> list[str]:
        return [f"left: {self.why_left}."] if self.why_left else self.doubts

    def spelt(self, escape: Callable[[str], str] = str) -> str:
        return self.codes.spelt(self.translation, escape)


def _nest(codes: list[str]) -> bool:
    opened = []
    for kind, number in codes:  # type: ignore[str-unpack]
        if kind == OPENER:
            opened.append(number)
        elif kind == CLOSER and not (opened and opened.pop() == number):
            return False
    return True


def translate_passages(passages: Sequence[Passage], translate: Translate) -> Iterator[int]:
    """A part at a time, and a repeated text once. It yields how many passages are done."""
    alike: dict[str, list[Passage]] = {}
    for passage in passages:
        if not passage.why_left:
            alike.setdefault(passage.shown, []).append(passage)
    part, size, done = [], 0, len(passages) - sum(map(len, alike.values()))
    for count, text in enumerate(alike, 1):
        part.append(text)
        if (size := size + len(text)) >= _CHARACTERS_AT_ONCE or count == len(alike):
            for source, result in zip(part, translate(part), strict=True):
                for passage in alike[source]:
                    passage.accept(result)
                    done += 1
            yield done
            part, size = [], 0
