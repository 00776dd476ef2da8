"""A sentence's letter case and last mark, which are taken off for the model and put back after."""

import re
from collections.abc import Callable
from typing import NamedTuple, Self

from kerasmt.prose.layout import ends_a_sentence
from kerasmt.prose.results import Model

WORD = re.compile(r"[^\W\d_]+")
RARE = 3  # tokens

_TITLES = ("Mr", "Mrs", "Ms", "Miss", "Dr", "Prof", "M", "Mme", "Mlle")
_AFTER_A_TITLE = re.compile(rf"\b(?:{'|'.join(_TITLES)})\.? $")
_FIRST_LETTER = re.compile(r"[\s\"'(«“„¿¡]*+([^\W\d_])")
_LEADING_WORD = re.compile(r"(\s?)(?<!\w['-])\b([^\W\d_]++)")  # not the ends of "It's Well-known"
# Title Case is an English habit, and no name holds one of these.
_SMALL_WORD = re.compile(r" (?:a|and|for|in|is|it|my|of|on|the|to|with|your)\b", re.IGNORECASE)
_WORDS_IN_A_NAME = 3


def follows_title(sentence: str, position: int) -> bool:
    return bool(_AFTER_A_TITLE.search(sentence[max(position - 7, 0) : position]))


def with_first_letter(text: str, change: Callable[[str], str]) -> str:
    first = _FIRST_LETTER.match(text)
    new = text[: first.start(1)] + change(first[1]) + text[first.end() :] if first else text
    return new if len(new) == len(text) else text


def _is_heading(sentence: str, tokens: Callable[[str], int]) -> bool:
    """Whether its capitals are Title Case, and not those of a name or a greeting."""
    # Programs that capitalise after each space miss a word that follows a quotation mark.
    words = [w for space, w in _LEADING_WORD.findall(f" {sentence}") if space or w.istitle()]
    small, later = [w for w in words if w.islower()], [w for w in words[1:] if w.istitle()]
    # A heading leaves short words small, but so does "Go to New York.", which has a stop.
    if len(later) <= len(small) or any(len(w) > 3 or sentence.endswith(".") for w in small):
        return False
    if _SMALL_WORD.search(sentence) or (len(words) > _WORDS_IN_A_NAME and tokens(words[0])):
        return True
    return not sentence.endswith(",") and all(tokens(w.lower()) < tokens(w) for w in later)


def _in_usual_case(sentence: str, tokens: Callable[[str], int], is_all_alike: bool) -> str:
    """The spelling of each word that the tokenizer has seen most has the fewest tokens."""
    is_heading, name_end = _is_heading(sentence, tokens), -2

    def usual(match: re.Match[str]) -> str:
        nonlocal name_end
        word, start = match[0], match.start()
        lower, capital = word.lower(), word.capitalize()
        if not (is_all_alike or word.isupper() or (is_heading and word.istitle())):
            return word
        is_surname = start == name_end + 1 or follows_title(sentence, start)
        if capital in _TITLES or tokens(capital) < tokens(lower) + (tokens(lower) >= RARE):
            name_end = match.end()
        if lower == "i":
            new = "I"
        elif is_all_alike and len(word) <= 2 and sentence[start - 1 : start] == "'":
            new = lower  # as the t of "don't"
        elif is_all_alike:
            new = min(
                (capital, lower)
                if is_surname and tokens(lower) > 1
                else (lower, capital, word.upper()),
                key=tokens,
            )
        elif word.isupper():
            new = lower if tokens(word) > 2 and tokens(lower) == 1 else word
        else:
            new = word if is_surname or name_end == match.end() else lower
        return new if len(new) == len(word) else word

    return (
        WORD.sub(usual, sentence)
        if is_all_alike or is_heading or re.search("[A-Z]{3}", sentence)
        else sentence
    )


class Form(NamedTuple):
    """How a sentence was written."""

    written: str
    shown: str  # as it would stand in a book, with every letter in the same place
    ending: str | None  # its last mark, unless that ends a sentence

    @classmethod
    def of(cls, written: str, model: Model) -> Self:
        is_all_alike = _is_capitals(written) or (written.islower() and written[0].isalpha())
        shown = _in_usual_case(written, model.source_tokens, is_all_alike)
        body, ending = shown.rstrip(" .,;:"), None
        if shown[len(body) :].strip() not in ("", ".") or not ends_a_sentence(shown):
            ending = shown[len(body) :]
            # A model for prose has read labels and greetings, which have no full stop.
            shown = body + ("," * (ending == ",") if model.knows_marks else ".")
        is_entry = model.knows_marks and ending is not None and " " not in body
        return cls(written, shown if is_entry else with_first_letter(shown, str.upper), ending)

    @property
    def is_capitals(self) -> bool:
        return _is_capitals(self.written)

    @property
    def starts_small(self) -> bool:
        return with_first_letter(self.written, str.upper) != self.written

    def put_back(self, draft: str, model: Model) -> str:
        """Every letter stays in its place. Capitals throughout are left to the caller."""
        if self.ending is not None:
            draft = draft.rstrip(" \xa0\u202f.,;:!。") + model.target.spaced(self.ending)
        if not self.shown.startswith(self.written[: len(self.shown) - 1]):
            # A word that was lowered for the model, and that it has copied, is a name.
            lowered = set(WORD.findall(self.shown)) - set(WORD.findall(self.written))
            names = {
                w for w in lowered if w.capitalize() in self.written and model.target_tokens(w) != 1
            }
            draft = WORD.sub(
                lambda w: with_first_letter(w[0], str.upper) if w[0] in names else w[0], draft
            )
        first = WORD.search(draft)
        if not self.starts_small:
            return with_first_letter(draft, str.upper)
        is_plain = first and first[0].istitle() and first[0] != "I" and first[0] not in self.written
        return with_first_letter(draft, str.lower) if is_plain else draft


def _is_capitals(sentence: str) -> bool:
    return sentence.isupper() and sum(map(str.isalpha, sentence)) > 1
