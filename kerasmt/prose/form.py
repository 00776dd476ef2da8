"""A sentence's letter case and last mark, which are taken off for the model and put back after."""

import re
from collections.abc import Callable
from typing import NamedTuple, Self

from kerasmt.prose.layout import LETTER, SENTENCE_END
from kerasmt.prose.results import Vocabulary
from kerasmt.prose.spans import MARKUP

WORD = re.compile(r"[^\W\d_]+")
RARE = 3  # tokens

_TITLES = ("Mr", "Mrs", "Ms", "Miss", "Dr", "Prof", "M", "Mme", "Mlle")
_AFTER_A_TITLE = re.compile(rf"\b(?:{'|'.join(_TITLES)})\.? $")
_PAUSE = re.compile(r"(?:\s?(?:[,;:]|\.{2,}))+$")
_OWN_STOP = re.compile(r"[\s.,;:!。]+$")
_FIRST_LETTER = re.compile(rf"[\s\"'(«¿¡{MARKUP}]*+([^\W\d_])")
_LEADING_WORD = re.compile(r"(\s?)(?<!\w['-])\b([^\W\d_]+)")  # not the ends of "It's Well-known"
_SHORTEST_TITLED_WORD = 4


def usual_case(word: str, tokens: Callable[[str], int]) -> str:
    """The spelling that the tokenizer has seen most, which is the one with the fewest tokens."""
    if word.lower() == "i":
        return "I"
    return min((word.lower(), word.capitalize(), word.upper()), key=tokens)


def follows_title(sentence: str, position: int) -> bool:
    return bool(_AFTER_A_TITLE.search(sentence[max(position - 7, 0) : position]))


def with_first_letter(text: str, change: Callable[[str], str]) -> str:
    first = _FIRST_LETTER.match(text)
    return text[: first.start(1)] + change(first[1]) + text[first.end() :] if first else text


def _is_title(sentence: str) -> bool:
    """A title leaves small words alone, but so does "Go to New York.", which has a stop."""
    # Programs that capitalise after each space miss a word that follows a quotation mark.
    words = [
        word for space, word in _LEADING_WORD.findall(f" {sentence}") if space or word.istitle()
    ]
    has_stop = sentence.endswith(".")
    small = [word for word in words if word.islower()]
    later = [word for word in words[1:] if word.istitle()]
    return len(later) > len(small) and all(
        len(word) < _SHORTEST_TITLED_WORD and not has_stop for word in small
    )


def _with_known_start(sentence: str, vocabulary: Vocabulary) -> str:
    """A model that knows "readers" well may never have seen the pieces of "Readers"."""
    first, tokens = WORD.match(sentence), vocabulary.source_tokens
    if not (first and vocabulary.familiar) or first[0] in vocabulary.familiar:
        return sentence
    is_better = first[0].istitle() and tokens(first[0].lower()) < min(RARE, tokens(first[0]))
    return with_first_letter(sentence, str.lower) if is_better else sentence


class Form(NamedTuple):
    """How a sentence was written."""

    is_capitals: bool
    starts_small: bool
    ending: str | None  # what stood where the model is shown a full stop

    @classmethod
    def taken_off(cls, sentence: str, vocabulary: Vocabulary) -> tuple[Self, str]:
        """The form, and the sentence as it would stand in a book."""
        words, tokens = WORD.findall(sentence), vocabulary.source_tokens
        is_capitals = sentence.isupper() and sum(map(len, words)) > 1
        first = _FIRST_LETTER.match(sentence)
        starts_small = bool(first and first[1].islower())
        whole = is_capitals or (starts_small and sentence.islower())
        is_title = _is_title(sentence)

        def tidy(match: re.Match[str]) -> str:
            word = match[0]
            if whole:
                return word.lower() if _follows_apostrophe(match) else usual_case(word, tokens)
            is_shouted = word.isupper() and tokens(word) > 2 and tokens(word.lower()) == 1
            is_name = word in _TITLES or follows_title(sentence, match.start())
            is_common = tokens(word.lower()) + (tokens(word) >= RARE) <= tokens(word)
            is_titled = is_title and word.istitle() and is_common and not is_name
            return word.lower() if (is_shouted or is_titled) and word != "I" else word

        if whole or is_title or any(len(word) > 2 and word.isupper() for word in words):
            sentence = WORD.sub(tidy, sentence)
        pause, ending = _PAUSE.search(sentence), None
        # A model for prose has learned single words from a dictionary, where they have no stop.
        is_entry = vocabulary.knows_marks and len(sentence.split()) == 1
        if pause or not SENTENCE_END.search(sentence):
            ending = pause[0] if pause else ""
            sentence = sentence.removesuffix(ending) + "." * (not is_entry)
        if not is_entry or ending is None:
            sentence = _with_known_start(with_first_letter(sentence, str.upper), vocabulary)
        elif usual_case(sentence, tokens) == sentence.lower():
            sentence = with_first_letter(sentence, str.lower)
        return cls(is_capitals, starts_small, ending), sentence

    def put_back(self, text: str) -> str:
        if self.ending is not None:
            text = _OWN_STOP.sub("", text) + self.ending
        if self.is_capitals:
            return text.upper()
        if not self.starts_small:
            return with_first_letter(text, str.upper)
        first = WORD.search(text)
        is_plain = first and first[0].istitle() and first[0] != "I"
        return with_first_letter(text, str.lower) if is_plain else text


def _follows_apostrophe(word: re.Match[str]) -> bool:
    """As the `t` of `don't` does."""
    before = word.string[max(word.start() - 2, 0) : word.start()]
    return len(word[0]) <= 2 and before.endswith("'") and bool(LETTER.match(before))
