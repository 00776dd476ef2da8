"""Words and phrases whose translation the user has fixed."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from kerasmt.corpora import read_parallel
from kerasmt.corpora.errors import excerpt
from kerasmt.folding import folded

# Chinese and Japanese have no spaces, so each of their characters is a word.
_TOKEN = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\S")


def _key(words: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(folded(words).casefold()))


class Glossary:
    """From a dictionary, pairs, or the path of any file of pairs."""

    def __init__(self, terms: Any, encoding: str = "utf-8") -> None:
        if isinstance(terms, str | os.PathLike):
            terms = read_parallel(terms, encoding=encoding)
        self._terms: dict[tuple[str, ...], str] = {}
        for pair in terms.items() if isinstance(terms, Mapping) else terms:
            if isinstance(pair, str) or not all(isinstance(side, str) for side in pair):
                raise TypeError(f"A glossary holds pairs of strings, not {excerpt(pair)}.")
            words, term = (side.strip() for side in pair)
            if not (words and term):
                raise ValueError(f"The glossary's entry {excerpt(words or term)} has a blank side.")
            if (earlier := self._terms.setdefault(_key(words), term)).casefold() != term.casefold():
                raise ValueError(
                    f"The glossary gives {excerpt(words)} as both {excerpt(earlier)} and "
                    f"{excerpt(term)}. Keep one."
                )
        self._lengths = sorted({len(key) for key in self._terms}, reverse=True)

    @classmethod
    def of(cls, terms: "Terms | None") -> "Glossary":
        return terms if isinstance(terms, cls) else cls({} if terms is None else terms)

    def matches(self, sentence: str) -> Iterator[tuple[int, int, str]]:
        """The start, the end and the term of each whole-word match. The longest wins."""
        tokens = list(_TOKEN.finditer(sentence)) if self._terms else []
        words, at = tuple(token[0].casefold() for token in tokens), 0
        while at < len(words):
            keys = (words[at : at + length] for length in self._lengths)
            if key := next((key for key in keys if key in self._terms), ()):
                yield tokens[at].start(), tokens[at + len(key) - 1].end(), self._terms[key]
            at += len(key) or 1


Terms: TypeAlias = Mapping[str, str] | Iterable[tuple[str, str]] | str | os.PathLike[str] | Glossary
