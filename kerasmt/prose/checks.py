"""Signs that a draft of one sentence has gone wrong."""

import re
from collections.abc import Iterator

import regex

from kerasmt.corpora.errors import excerpt
from kerasmt.prose import numbers
from kerasmt.prose.results import Draft, Model, Translation
from kerasmt.prose.sentences import split_sentences

_STUTTER = re.compile(r"([^\s\d]{1,8}?)\1{3}|\b(\w++)\W++\2\W++\2\b")
_WORDS = regex.compile(r"\p{Han}")
_SYLLABLES = regex.compile(r"[\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}]")
_LENGTH_RATIO = 2.2
_SLACK = 12  # letters, so that "Hi." may become "Bonjour à tous."


def _letters(text: str) -> int:
    """A character of Chinese, Japanese, Korean or Ethiopic says as much as several letters."""
    return len(text) + 2 * len(_WORDS.findall(text)) + len(_SYLLABLES.findall(text))


def _repeats(text: str) -> int:
    words = re.findall(r"\w+", text.lower())
    phrases = list(zip(words, words[1:], words[2:], strict=False))
    return len(phrases) - len(set(phrases)) + 3 * len(_STUTTER.findall(text.lower()))


def doubts(source: str, draft: Draft) -> Iterator[str]:
    if not draft.finished:
        yield "unfinished: the translation was stopped at the length limit."
    excess = _repeats(draft.text) - 2 - len(source.split()) // 8
    if excess > 0 and excess > 2 * _repeats(source):
        yield "repeating: the translation repeats itself."
    sizes = [_letters(text) + _SLACK for text in (source, draft.text)]
    if sizes[0] > _LENGTH_RATIO * sizes[1] or (source.strip() and not draft.text.strip()):
        yield "too short: the translation is far shorter than its source."
    elif sizes[1] > _LENGTH_RATIO * sizes[0]:
        yield "too long: the translation is far longer than its source."


def lost(kind: str, text: str, is_put_back: bool = False) -> str:
    fate = "was put back, perhaps in a wrong place" if is_put_back else "is missing or changed"
    return f"{kind} lost: {excerpt(text)} {fate}."


def of_numbers(changed: list[numbers.Amount], invented: list[numbers.Amount]) -> Iterator[str]:
    yield from (lost("number", str(one)) for one in changed)
    yield from (f"number invented: {excerpt(str(one))} is not in the source." for one in invented)


def as_it_is(text: str, draft: Draft, model: Model) -> Translation:
    """The draft of a text that the model was given whole, with the doubts about it."""
    given = numbers.amounts(text, model.source, model.target)
    differences = numbers.differences(text, given, draft.text, model.source, model.target)
    warnings = [*doubts(text, draft), *of_numbers(*differences)]
    count = len(list(split_sentences(text, model.source)))
    if count > 1 and len(list(split_sentences(draft.text, model.target))) < count:
        remedy = "prose=True, or --prose, translates each one."
        warnings.append(f"sentence lost: the source has {count:,}. {remedy}")
    return Translation(draft.text, draft.confidence, warnings)
