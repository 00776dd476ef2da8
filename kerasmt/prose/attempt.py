"""One try at a sentence: what the model is shown, and how its answer gets the kept parts back."""

import difflib
import re
from collections.abc import Iterator

from kerasmt.marks import PLACEHOLDERS, TERM_CLOSE, TERM_IS, TERM_OPEN, with_term
from kerasmt.prose.form import RARE, WORD, follows_title
from kerasmt.prose.keeping import NUMBER, Kept, Kind, number_pattern
from kerasmt.prose.results import Vocabulary
from kerasmt.prose.slots import PRIVATE, slot

# A model that knows no marks is shown words that it is likely to copy.
_NAMES = ("Tom", "Mary", "John", "Ken", "Jackson", "Kyoto", "Boston", "Chicago", "Tokyo", "Paris")
_NUMBERS = ("300", "500", "200", "50", "18", "13", "40", "25")
_LONGEST_SHOWN_TERMS = 300  # bytes in all
_ECHOED_TERM = re.compile(f"{TERM_OPEN}[^{TERM_IS}{TERM_CLOSE}]{{0,80}}{TERM_IS}")
_INTEGER = re.compile(
    r"%(?:\d+\$|\(\w+\))?'?\d*[hljzt]*[diu]|\{+ ?(?:\w*:,?d|\w*count|n|num\w*) ?\}+"
)
_COUNTED = re.compile(r" [^\W\d_]")
_SPACED_NUMBER = re.compile(f" ?{NUMBER.pattern}")
_SYNTAX = "%{}<>`\\$*[]_"
_SURE = 0.6  # the confidence of a draft that is trusted to have translated a name
_GARBLED = 0.7  # the least likeness of a name to its misspelling


class Attempt:
    def __init__(self, sentence: str, parts: list[Kept], vocabulary: Vocabulary) -> None:
        self._sentence, self._parts, self._vocabulary = sentence, parts, vocabulary
        self._stand_ins = dict(self._chosen_stand_ins())
        pieces, position = [], 0
        for part in parts:
            pieces += [sentence[position : part.start], self._shown(part)]
            position = part.end
        self.source = " ".join(("".join(pieces) + sentence[position:]).split())

    def _chosen_stand_ins(self) -> Iterator[tuple[Kept, str]]:
        """Markup has none unless the model knows marks, nor has what comes when they run out."""
        marks, room = iter(PLACEHOLDERS), _LONGEST_SHOWN_TERMS
        taken = " ".join([self._sentence, *(part.text for part in self._parts)])
        names, numbers = ((one for one in kind if one not in taken) for kind in (_NAMES, _NUMBERS))
        for part in self._parts:
            if part.kind is Kind.TERM:
                room -= len(with_term("", part.text).encode())
                part.is_hidden |= room < 0
            if self._is_count(part) and (number := next(numbers, "")):
                yield part, number
            elif part.is_hidden and self._vocabulary.knows_marks:
                yield part, next(marks, "")
            elif part.is_hidden:
                words = {Kind.MARKUP: iter(()), Kind.NUMBER: numbers}.get(part.kind, names)
                yield part, next(words, "")

    def _is_count(self, part: Kept) -> bool:
        """As in "%d files". A model takes any other stand-in for a name, and writes "files %d"."""
        return (
            part.kind is Kind.VALUE
            and bool(_INTEGER.fullmatch(part.text))
            and self._sentence[: part.start][-1:] in " ("
            and bool(_COUNTED.match(self._sentence, part.end))
        )

    def _shown(self, part: Kept) -> str:
        words = self._sentence[part.start : part.end]
        if part not in self._stand_ins:
            return with_term(words, part.text) if part.kind is Kind.TERM else words
        before, after = self._sentence[: part.start][-1:], self._sentence[part.end :][:1]
        if part.kind is Kind.MARKUP and not self._stand_ins[part]:
            return " " * (before.isalnum() and after.isalnum())
        if self._vocabulary.knows_marks:
            return self._stand_ins[part]
        return " " * before.isalnum() + self._stand_ins[part] + " " * after.isalnum()

    def located(self, draft: str) -> tuple[str, dict[Kept, str]]:
        """The draft with a slot in the place of each part that it holds, and those slots' texts."""
        self._found: dict[Kept, str] = {}
        self.miscopied: list[Kept] = []
        self._text = self._without_inventions(draft)
        for part, stand_in in self._stand_ins.items():
            if stand_in and self._take(part, self._word(stand_in), part.text):
                self._text = re.sub(self._word(stand_in), "", self._text)
        shown = [part for part in self._parts if part not in self._stand_ins]
        for part in sorted(shown, key=lambda part: (part.kind is not Kind.TERM, -len(part.text))):
            if part.kind is Kind.NUMBER:
                self._take(part, number_pattern(part.text))
            else:
                self._take(part, self._word(part.text, flags="i"), part.text)
        self._mend_numbers()
        self._mend_names()
        return self._text, self._found

    def lost_names(self, confidence: float) -> list[Kept]:
        """A missing name may have been translated, as a country's is. These seem not to be."""
        missing = [p for p in self._parts if p.kind is Kind.NAME and p not in self._found]
        return [
            part
            for part in missing
            if part.is_hidden
            or follows_title(self._sentence, part.start)
            or (confidence < _SURE and (self._is_unknown_name(part) or self._strange_words()))
        ]

    def _is_unknown_name(self, part: Kept) -> bool:
        """Any first word has a capital, and only the familiar words tell Tuesday from Okafor."""
        return bool(self._vocabulary.familiar and WORD.search(self._sentence, 0, part.start))

    def _without_inventions(self, draft: str) -> str:
        """Take out what could pass for a span, or join one and change it."""
        draft = _ECHOED_TERM.sub("", draft)
        draft = PRIVATE.sub(lambda mark: mark[0] * (mark[0] in self._stand_ins.values()), draft)
        if spans := [p.text for p in self._parts if p.kind in (Kind.VALUE, Kind.MARKUP)]:
            draft = draft.translate({ord(one): "" for one in _SYNTAX if one not in self.source})
            for text in spans:
                if text in draft and text not in self.source:
                    draft = re.sub(self._word(text), "", draft)
        return draft

    @staticmethod
    def _word(text: str, flags: str = "") -> str:
        """Scripts without spaces have no edges to their words."""
        before, after = (one.isalnum() and one < "\u0e00" for one in (text[0], text[-1]))
        edge = r"(?=[\0-\u0dff])[^\W_]"  # `re` is slow to compile a wide range, or one in any case
        return f"(?<!{edge})" * before + f"(?{flags}:{re.escape(text)})" + f"(?!{edge})" * after

    def _take(self, part: Kept, pattern: str, text: str | None = None) -> bool:
        if match := re.search(pattern, self._text):
            self._fill(part, match, text or match[0])
        return bool(match)

    def _fill(self, part: Kept, match: re.Match[str], text: str) -> None:
        self._found[part] = text
        mark = slot(self._parts.index(part))
        self._text = self._text[: match.start()] + mark + self._text[match.end() :]

    def _mend_numbers(self) -> None:
        """A number that the source lacks is a missing one, miscopied, or else a repeat."""
        numbers = [part for part in self._parts if part.kind is Kind.NUMBER]
        for part in numbers:
            if part not in self._found and (wrong := NUMBER.search(self._text)):
                self._fill(part, wrong, part.text)
                self.miscopied.append(part)
        digits = [re.sub(r"\D", "", part.text) for part in numbers]

        def unless_repeated(number: re.Match[str]) -> str:
            return "" if re.sub(r"\D", "", number[0]) in digits else number[0]

        if numbers:
            self._text = _SPACED_NUMBER.sub(unless_repeated, self._text)

    def _mend_names(self) -> None:
        for part in self._parts:
            if part.kind is Kind.NAME and part not in self._found and not part.is_hidden:
                strange = self._strange_words()
                for word in difflib.get_close_matches(part.text, strange, 1, _GARBLED):
                    self._fill(part, strange[word], part.text)

    def _strange_words(self) -> dict[str, re.Match[str]]:
        """The draft's rare, capitalised words that are not the source's."""
        tokens = self._vocabulary.target_tokens
        return {
            word: match
            for match in WORD.finditer(self._text)
            if (word := match[0])[0].isupper()
            and word not in self._sentence
            and min(tokens(word), tokens(word.lower())) >= RARE
        }
