"""Words and phrases whose translation the user has fixed."""

import functools
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from kerasmt._support.options import MAX_GLOSSARY_TERMS, MAX_TERM_CHARACTERS
from kerasmt.corpora import read_parallel
from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import excerpt
from kerasmt.tokens.folding import folded

Reader: TypeAlias = Callable[..., Iterable[tuple[str, str]]]

# Chinese and Japanese have no spaces, so each of their characters is a word.
_TOKEN = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\S")


def _key(words: str) -> tuple[str, ...]:
    """Words in capitals, such as "US", match only capitals."""
    return tuple(_TOKEN.findall(folded(words if words.isupper() else words.casefold())))


class Glossary:
    """From a dictionary, pairs, or the path of a file of pairs that `read` can read."""

    def __init__(
        self, terms: Any, columns: Columns | None = None, read: Reader = read_parallel
    ) -> None:
        self.path = terms if isinstance(terms, str | os.PathLike) else None
        if self.path is not None:
            terms = read(self.path, columns=columns)
        self._terms: dict[tuple[str, ...], str] = {}
        for pair in terms.items() if isinstance(terms, Mapping) else terms:
            if isinstance(pair, str) or not all(isinstance(side, str) for side in pair):
                raise TypeError(f"A glossary holds pairs of strings, not {excerpt(pair)}.")
            words, term = (side.strip() for side in pair)
            if not (words and term):
                raise ValueError(f"The glossary's entry {excerpt(words or term)} has a blank side.")
            if (
                max(len(words), len(term)) > MAX_TERM_CHARACTERS
                or len(self._terms) >= MAX_GLOSSARY_TERMS
            ):
                raise ValueError(
                    f"The glossary passes a limit at {excerpt(words)}: it may have "
                    f"{MAX_GLOSSARY_TERMS:,} terms, of {MAX_TERM_CHARACTERS:,} characters each."
                )
            if (earlier := self._terms.setdefault(_key(words), term)).casefold() != term.casefold():
                raise ValueError(
                    f"The glossary gives {excerpt(words)} as both {excerpt(earlier)} and "
                    f"{excerpt(term)}. Keep one."
                )
        self._longest = {key[0].casefold(): len(key) for key in sorted(self._terms, key=len) if key}

    @staticmethod
    def of(terms: "Terms | None", read: Reader = read_parallel) -> "Glossary":
        """One that was given before, and has not changed, is not built again."""
        if isinstance(terms, Glossary):
            return terms
        if isinstance(terms, str | os.PathLike):
            if not (path := Path(terms).expanduser().resolve()).is_file():
                return Glossary(terms, read=read)
            status = path.stat()
            return _built(os.fspath(terms), (path, status.st_size, status.st_mtime_ns), read)
        pairs = tuple(
            terms.items() if isinstance(terms, Mapping) else () if terms is None else terms
        )
        try:
            return _built(pairs, None, read)
        except TypeError:  # pairs that cannot be hashed
            return Glossary(pairs)

    def warn_if_reversed(self, texts: Sequence[str]) -> None:
        """A file's columns may stand either way round."""
        if self.path is None or any(next(self.matches(text), None) for text in texts):
            return
        if any(next(self._reversed.matches(text), None) for text in texts):
            warnings.warn(
                f"The text matches only the second column of {self.path}. If that is the source, "
                "say so with --columns, or pass read_parallel(path, columns=...).",
                stacklevel=4,
            )

    @functools.cached_property
    def _reversed(self) -> "Glossary":
        return Glossary(dict.fromkeys(self._terms.values(), "?"))

    def matches(self, sentence: str) -> Iterator[tuple[int, int, str]]:
        """The start, the end and the term of each whole-word match. The longest wins."""
        tokens = list(_TOKEN.finditer(sentence)) if self._terms else []
        written, at = tuple(token[0] for token in tokens), 0
        words = tuple(word.casefold() for word in written)
        while at < len(words):
            lengths = range(self._longest.get(words[at], 0), 0, -1)
            keys = (side[at : at + length] for length in lengths for side in (written, words))
            if key := next((key for key in keys if key in self._terms), ()):
                yield tokens[at].start(), tokens[at + len(key) - 1].end(), self._terms[key]
            at += len(key) or 1


@functools.lru_cache(maxsize=4)
def _built(terms: Any, version: object, read: Reader) -> Glossary:
    return Glossary(terms, read=read)


Terms: TypeAlias = Mapping[str, str] | Iterable[tuple[str, str]] | str | os.PathLike[str] | Glossary
