"""The two corpus types. Neither ever changes: each operation returns a new corpus."""

import hashlib
import json
import operator
import os
import random
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, islice
from typing import TYPE_CHECKING, Any, Generic, Self, overload

from kerasmt._support.options import check_positive
from kerasmt.corpora.columns import Columns
from kerasmt.corpora.objects import pairs_of, sentences_of
from kerasmt.corpora.splitting import choose_held_out
from kerasmt.corpora.storage import Item, Pair, Stream, collect
from kerasmt.corpora.tf_data import as_dataset

if TYPE_CHECKING:
    import tensorflow as tf


def _wording_of(item: str | Pair) -> str:
    """Sources that differ only in their last mark mostly have the same translation."""
    source = item if isinstance(item, str) else item[0]
    end = len(source)
    while end and unicodedata.category(source[end - 1])[0] in "PZ":  # punctuation, or a space
        end -= 1
    return source[:end] + "."


class _Corpus(Generic[Item]):
    _items: list[Item] | Stream[Item]
    _noun: str

    @classmethod
    def _holding(cls, items: list[Item] | Stream[Item]) -> Self:
        corpus = cls.__new__(cls)
        corpus._items = items
        return corpus

    def _derive(self, read: Callable[[], Iterable[Item]], length: int | None = None) -> Self:
        """A corpus of what `read` yields. A `length` says that it is about as large as this one."""
        if isinstance(self._items, list):
            return self._holding(list(read()))
        return self._holding(collect(read) if length is None else Stream(read, length))

    def _where(self, is_kept: Callable[[Item], bool], length: int | None = None) -> Self:
        return self._derive(lambda: filter(is_kept, self), length)

    def _worded_as(self, wordings: set[str]) -> Self:
        return self._where(lambda item: _wording_of(item) in wordings)

    def _drawn(self, count: int, seed: int) -> Iterator[Item]:
        drawn = set(random.Random(seed).sample(range(len(self)), count))
        return (item for index, item in enumerate(self) if index in drawn)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Item | Self:
        if isinstance(self._items, list):
            if isinstance(index, slice):
                return self._holding(self._items[index])
            return self._items[index]
        if not isinstance(index, slice):
            return next(islice(self, range(len(self))[index], None))
        span = range(len(self))[index]
        if not span:
            return self._holding([])
        if span.step < 0:
            return self._holding(list(islice(self, span[-1], span[0] + 1, -span.step))[::-1])
        return self._derive(lambda: islice(self, span.start, span.stop, span.step))

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        if isinstance(self._items, list) and isinstance(other._items, list):
            return self._holding(self._items + other._items)
        return self._holding(Stream(lambda: chain(self, other), len(self) + len(other)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} {self._noun}>"

    def split(self, *sizes: int | float, seed: int = 0) -> tuple[Self, ...]:
        """Hold out one part for each size, and return the rest first.

            train, validation, test = corpus.split(1000, 1000)

        A size is a count, or a fraction below 1. No source lands in two parts, even with another
        last mark, so a part misses its size if repeated sources cannot add up to it. Each part
        keeps the corpus's order.
        """
        if not sizes:
            raise ValueError("split needs the size of each part to hold out, as in split(1000).")
        counts = [self._count(size) for size in sizes]
        if sum(counts) >= len(self):
            raise ValueError(
                f"Cannot hold out {sum(counts):,} of {len(self):,} {self._noun}: "
                "none would be left. Ask for fewer."
            )
        held_out = choose_held_out(map(_wording_of, self), counts, seed)
        parts: list[Self] = [self._worded_as(wordings) for wordings in held_out]
        left = len(self) - sum(map(len, parts))
        if not left:
            raise ValueError(
                f"Cannot split {len(self):,} {self._noun}: too few of the sentences differ."
            )
        every = set().union(*held_out)
        return self._where(lambda item: _wording_of(item) not in every, left), *parts

    def _count(self, size: int | float) -> int:
        if 0 < size < 1:
            return max(1, round(size * len(self)))
        if size < 0 or size != int(size):
            raise ValueError(f"A part's size is a count or a fraction below 1, not {size}.")
        return int(size)

    def sample(self, n: int, seed: int = 0) -> Self:
        """`n` items drawn at random, in memory and in order; all of them if there are no more."""
        if n < 0:
            raise ValueError(f"Cannot sample {n} {self._noun}.")
        return self._holding(list(self if n >= len(self) else self._drawn(n, seed)))

    @classmethod
    def mixed(cls, corpora: Sequence[Self], weights: Sequence[float], seed: int = 0) -> Self:
        """Join corpora so that their shares of the items are in proportion to `weights`.

            ParallelCorpus.mixed([speeches, chat], weights=[3, 1])

        Nothing is left out. The corpus that is largest for its weight comes once, and the others
        are repeated, with a seeded sample for a part of a repeat.
        """
        if len(corpora) != len(weights) or not corpora:
            raise ValueError(
                f"There are {len(corpora)} corpora and {len(weights)} weights. Give one for each."
            )
        for number, (corpus, weight) in enumerate(zip(corpora, weights, strict=True), 1):
            check_positive("A weight", weight)
            if not isinstance(corpus, cls) or not len(corpus):
                raise ValueError(f"Corpus {number} must be a {cls.__name__} that is not empty.")
        scale = max(len(corpus) / weight for corpus, weight in zip(corpora, weights, strict=True))
        counts = [round(scale * weight) for weight in weights]

        def read() -> Iterator[Item]:
            for corpus, count in zip(corpora, counts, strict=True):
                repeats, rest = divmod(count, len(corpus))
                for _ in range(repeats):
                    yield from corpus
                if rest:
                    yield from corpus._drawn(rest, seed)

        corpora = list(corpora)
        return cls._holding(Stream(read, sum(counts)))

    def to_dataset(self) -> "tf.data.Dataset":
        """The items, in order, as a `tf.data.Dataset` of strings or of `(source, target)`."""
        return as_dataset(self, len(self), are_pairs=isinstance(self, ParallelCorpus))

    def fingerprint(self) -> str:
        """A hex digest of the text and its order, whatever files or format it came from."""
        digest = hashlib.sha256()
        items = iter(self)
        while batch := list(islice(items, 1000)):
            digest.update(json.dumps(batch).encode())
        return digest.hexdigest()


class ParallelCorpus(_Corpus[Pair]):
    """Sentence pairs, which iterate as `(source, target)` strings.

        corpus = ParallelCorpus([("Good night.", "Bonne nuit."), ("Thanks.", "Merci.")])
        corpus = ParallelCorpus(frame, columns=("english", "french"))

    Args:
        pairs: Any iterable of pairs or of dictionaries, a pandas frame, or a Hugging Face
            data set. For files, see `read_parallel`.
        columns: The source's and the target's column, by name or by number from 0.
    """

    _noun = "pairs"

    def __init__(self, pairs: Iterable[Any], *, columns: Columns | None = None) -> None:
        if isinstance(pairs, ParallelCorpus) and columns is None:
            self._items = pairs._items
        else:
            self._items = pairs_of(pairs, columns)

    @property
    def sources(self) -> list[str]:
        return [source for source, _ in self]

    @property
    def targets(self) -> list[str]:
        return [target for _, target in self]

    def reversed(self) -> Self:
        """The same pairs, for translating the other way."""
        return self._derive(lambda: ((target, source) for source, target in self), len(self))

    def without(self, other: Iterable[Pair]) -> Self:
        """The pairs whose source is not a source of `other`."""
        others = ParallelCorpus(other)
        smaller, larger = (self, others) if len(self) < len(others) else (others, self)
        shared = set(smaller.sources).intersection(source for source, _ in larger)
        return self._where(lambda pair: pair[0] not in shared)

    def clean(
        self, *, keep: str | Iterable[str] = (), removed: str | os.PathLike[str] | None = None
    ) -> Self:
        """The pairs worth training on. The two languages are learned from the corpus itself.

        Args:
            keep: Reasons not to remove a pair for: `"blank"`, `"duplicate"`, `"copy"`, `"swapped"`,
                `"language"`, `"length"` or `"unrelated"`.
            removed: A JSON Lines file for the pairs that go, each with its number and its reason.
        """
        return self._cleaned(keep, removed)[0]

    def _cleaned(
        self, keep: str | Iterable[str], removed: str | os.PathLike[str] | None
    ) -> tuple[Self, Any]:
        from kerasmt.corpora.cleaning import verdicts  # NumPy would slow every command's start

        if removed is not None:
            verdicts.check_output(removed, verdicts.REMOVED_KEYS)
        found = verdicts.find_verdicts(self, keep)
        if removed is not None:
            verdicts.write_pairs(removed, verdicts.removed_pairs(self, found))
        is_kept = found == verdicts.KEPT
        return self._derive(lambda: compress(self, is_kept), int(is_kept.sum())), found

    def references(self) -> dict[str, list[str]]:
        """Each distinct source with all of its targets, in order."""
        references: dict[str, list[str]] = {}
        for source, target in self:
            references.setdefault(source, []).append(target)
        return references


class TextCorpus(_Corpus[str]):
    """Sentences of one language, which iterate as strings. For files, see `read_text`."""

    _noun = "sentences"

    def __init__(self, sentences: Iterable[str]) -> None:
        if isinstance(sentences, TextCorpus):
            self._items = sentences._items
        else:
            self._items = sentences_of(sentences)
