"""Words and phrases whose translation the user has fixed."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from kerasmt.corpora import read_parallel
from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import excerpt
from kerasmt.folding import folded

# Chinese and Japanese have no spaces, so each of their characters is a word.
_TOKEN = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\S")


def _key(words: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(folded(words).casefold()))


class Glossary:
    """From a dictionary, pairs, or the path of any file of pairs."""

    def __init__(self, terms: Any, columns: Columns | None = None) -> None:
        self._path = terms if isinstance(terms, str | os.PathLike) else None
        if self._path is not None:
            terms = read_parallel(self._path, columns=columns)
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

    def warn_if_reversed(self, texts: Sequence[str]) -> None:
        """A file's columns may stand either way round, and a model does not name its languages."""
        if self._path is None or any(next(self.matches(text), None) for text in texts):
            return
        reverse = Glossary(dict.fromkeys(self._terms.values(), "?"))
        if any(next(reverse.matches(text), None) for text in texts):
            warnings.warn(
                f"The text matches only the second column of {self._path}. If that is the source, "
                "say so with --columns, or pass read_parallel(path, columns=...).",
                stacklevel=4,
            )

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
