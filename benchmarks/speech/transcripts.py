"""Text as a recogniser writes it: words in lower case, with no marks but the apostrophe."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import kerasmt
from recipes.general import text

HELD_OUT_LINES = 8000
_WORDS_TO_SAY = range(6, 26)
_PARTED_CLITIC = re.compile(r" '(?=(?:s|t|re|ve|ll|d|m)\b)")
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
# Nobody could tell from the text how a voice says a number, a symbol or an acronym.
_UNSAYABLE = re.compile(r"[^a-zA-Z ,.;:?!'\"()-]|[A-Z]{2}|\w\.")


class Texts(NamedTuple):
    train: list[str]
    validation: list[str]
    tuning: list[str]  # spoken, as `test` is
    test: list[str]


def transcript(line: str) -> str:
    return " ".join(_WORD.findall(_PARTED_CLITIC.sub("'", line.replace("’", "'")).lower()))


def _transcripts(lines: Iterable[str]) -> list[str]:
    return list(filter(None, map(transcript, lines)))


def _sayable(lines: list[str], count: int) -> list[str]:
    """In their order, so that a dynamic model follows each article."""
    plain = _transcripts(line for line in lines if not _UNSAYABLE.search(line))
    return [each for each in dict.fromkeys(plain) if len(each.split()) in _WORDS_TO_SAY][:count]


def news_commentary(training_lines: int, spoken: int) -> Texts:
    """Training text comes from the start of the corpus, and the other three from its end."""
    lines = list(kerasmt.read_text(text.data_folder() / "general/news-commentary.tok.en.bz2"))
    rest, held_out = lines[:-HELD_OUT_LINES], lines[-HELD_OUT_LINES:]
    validation = _transcripts(held_out[:2000])
    tuning, test = (_sayable(held_out[start : start + 3000], spoken // 2) for start in (2000, 5000))
    unseen = {*validation, *tuning, *test}
    train = [each for each in _transcripts(rest[:training_lines]) if each not in unseen]
    return Texts(train, validation, tuning, test)


def europarl(lines: int) -> list[str]:
    return _transcripts(source for source, _ in islice(text.prepared("europarl"), lines))
