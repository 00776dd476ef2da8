"""A sentence's letter case and last mark, which are taken off for the model and put back after."""

import re
from collections.abc import Callable
from typing import NamedTuple, Self

import regex

from kerasmt.prose.layout import ends_a_sentence
from kerasmt.prose.names import FULL_NAME, TITLES, follows_title
from kerasmt.prose.results import Model

_WORD = re.compile(r"[^\W\d_]+")
_RARE = 3  # tokens

_FIRST_WORD = re.compile(r"[\s\"'(«“„¿¡]*+([^\W\d_])(\w*+)")
_SYMBOL_OR_WORD = re.compile(r"((?<=\d) ?(?:[µμ]\w|m[glmsW]|[a-z][A-Z]\w?)\b)|[^\W\d]++")
_OWN_ENDING = regex.compile(
    r"(?r)(?:[\s,;:，；：]|(?<!\.\p{L}|\.-\p{L}|\betc)\p{Sentence_Terminal})*+$"
)
_LEADING_WORD = re.compile(r"(\s?)(?<!\w['-])\b([^\W\d_]++)")  # not the ends of "It's Well-known"
# Title Case is an English habit, and no name holds one of these.
_SMALL_WORD = re.compile(r" (?:a|and|for|in|is|it|my|of|on|the|to|with|your)\b", re.IGNORECASE)
_AFTER_AN_ARTICLE = re.compile(r"\b(?:an?|the|my|your) (?:\S++ ){0,2}\W?$", re.IGNORECASE)
_WORDS_IN_A_NAME = 3


def with_first_letter(text: str, change: Callable[[str], str]) -> str:
    """A word such as "iPhone" or "pH" has a case of its own."""
    first = _FIRST_WORD.match(text)
    if not first or first[2] != first[2].lower() or len(change(first[1])) > 1:
        return text
    return text[: first.start(1)] + change(first[1]) + text[first.end(1) :]


def in_capitals(text: str) -> str:
    """The symbols of units keep their case, since "mg" is not "Mg"."""
    return _SYMBOL_OR_WORD.sub(lambda word: word[1] or word[0].upper(), text)


def _is_heading(sentence: str, model: Model) -> bool:
    """Whether its capitals are Title Case, and not those of a name."""
    tokens = model.source_tokens
    # Programs that capitalise after each space miss a word that follows a quotation mark.
    words = [w for space, w in _LEADING_WORD.findall(f" {sentence}") if space or w.istitle()]
    small, later = [w for w in words if w.islower()], [w for w in words[1:] if w.istitle()]
    # A heading leaves short words small, but so does "Go to New York.", which has a stop.
    if len(later) <= len(small) or any(len(w) > 3 or sentence.endswith(".") for w in small):
        return False
    if _SMALL_WORD.search(sentence) or (len(words) > _WORDS_IN_A_NAME and tokens(words[0])):
        return True
    are_common = (tokens(w.lower()) < tokens(w) + (w in model.familiar) for w in later)
    return all(are_common) and not sentence.endswith(",")  # which may greet a person


def _in_usual_case(sentence: str, model: Model, is_all_alike: bool) -> str:
    """The spelling of each word that the tokenizer has seen most has the fewest tokens."""
    tokens, is_heading, name_end = model.source_tokens, _is_heading(sentence, model), -2
    if not (is_all_alike or is_heading or re.search("[A-Z]{3}", sentence)):
        return sentence

    def usual(match: re.Match[str]) -> str:
        nonlocal name_end
        word, before = match[0], sentence[: match.start()]
        lower, capital = word.lower(), word.capitalize()
        is_surname = len(before) == name_end + 1 or follows_title(sentence, len(before))
        is_name = capital in TITLES or (is_surname and tokens(lower) > 1)
        is_name |= bool(FULL_NAME.match(sentence, len(before)))
        if is_name or tokens(capital) < tokens(lower) + (tokens(lower) >= _RARE):
            name_end = match.end()
        if lower == "i":
            return "I"
        if is_all_alike and len(word) <= 2 and before.endswith("'"):
            return lower  # as the t of "don't"
        if is_all_alike:
            return (
                capital
                if is_name and not sentence.islower()
                else min((lower, capital, word.upper()), key=tokens)
            )
        if is_heading and word.istitle():
            # With no tokenizer to ask, only an article shows that a word is no name.
            is_common = (
                tokens(word)
                or _SMALL_WORD.fullmatch(f" {word}")
                or _AFTER_AN_ARTICLE.search(before)
                or sentence[match.end() :].lower().startswith(" the ")
            )
            return lower if is_common and not (is_surname or name_end == match.end()) else word
        return lower if word.isupper() and tokens(word) > 2 and tokens(lower) == 1 else word

    return _WORD.sub(
        lambda word: new if len(new := usual(word)) == len(word[0]) else word[0], sentence
    )


class Form(NamedTuple):
    """How a sentence was written."""

    written: str
    views: list[str]  # what the model may be shown, with every letter in the same place
    ending: str | None  # its last mark, unless that ends a sentence

    @classmethod
    def of(cls, written: str, model: Model) -> Self:
        is_all_alike = _is_capitals(written) or (written.islower() and written[0].isalpha())
        usual = _in_usual_case(written, model, is_all_alike)
        size, ending = len(usual.rstrip(" .,;:，；：")), None
        stop = usual[size:]
        if stop.strip() not in ("", ".") or not ends_a_sentence(usual):
            # A model for prose has read labels and greetings, which have no full stop.
            ending, stop = stop, "," * (stop == ",") if model.knows_marks else "."
        views = [with_first_letter(usual[:size], str.upper)]
        # It has also read headings, which leave articles small, and a dictionary's small words.
        if model.knows_marks and not (is_all_alike or re.search(r"\w (?:An?|The) ", written)):
            views.insert(0, with_first_letter(written[:size], str.upper))
        if model.knows_marks and ending is not None and " " not in usual[:size]:
            views.append(with_first_letter(usual[:size], str.lower))
        return cls(written, [view + stop for view in dict.fromkeys(views)], ending)

    @property
    def is_capitals(self) -> bool:
        return _is_capitals(self.written)

    @property
    def starts_small(self) -> bool:
        return with_first_letter(self.written, str.upper) != self.written

    def put_back(self, draft: str, shown: str, model: Model) -> str:
        """Every letter stays in its place. Capitals throughout are left to the caller."""
        if self.ending is not None and not draft.endswith("?"):
            draft = _OWN_ENDING.sub("", draft) + model.target.spaced(self.ending)
        first = _WORD.search(draft)
        if not self.starts_small:
            return with_first_letter(draft, str.upper)
        is_name = not first or first[0] == "I" or first[0] in self.written
        # Only a capital that the model was shown is taken back, and never a German noun's.
        if is_name or shown[:1] == self.written[:1] or model.target.code == "de":
            return draft
        return with_first_letter(draft, str.lower)


def _is_capitals(sentence: str) -> bool:
    return sentence.isupper() and sum(map(str.isalpha, sentence)) > 1
