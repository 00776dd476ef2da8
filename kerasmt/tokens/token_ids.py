"""The token ids of many sentences, end to end in one array or one file."""

import itertools
import os
import weakref
from collections.abc import Sequence
from typing import IO, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kerasmt._support.options import MAX_TOKENS

Ints: TypeAlias = NDArray[np.integer]

UNKNOWN = 1


class TokenIds:
    """`values` holds the ids without end symbols, and `lengths` says how many each sentence has."""

    def __init__(self, values: Ints, lengths: Ints) -> None:
        self._values = values
        self.lengths = lengths
        self.starts = np.cumsum(lengths, dtype=np.int64) - lengths

    @classmethod
    def from_lists(cls, sentences: Sequence[Sequence[int]]) -> Self:
        values = np.fromiter(itertools.chain.from_iterable(sentences), np.int32)
        return cls(values, np.array([len(sentence) for sentence in sentences], np.int32))

    @classmethod
    def concatenate(cls, parts: Sequence["TokenIds"]) -> Self:
        nothing = np.zeros(0, np.int32)
        return cls(
            np.concatenate([nothing, *(part.values for part in parts)]),
            np.concatenate([nothing, *(part.lengths for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def values(self) -> Ints:
        return self._values

    def select(self, kept: NDArray[np.bool_]) -> "TokenIds":
        """The sentences at which `kept` is true."""
        return TokenIds(self.values[np.repeat(kept, self.lengths)], self.lengths[kept])

    def lists(self, rows: Ints) -> list[list[int]]:
        pairs = zip(self.padded(rows).tolist(), self.lengths[rows].tolist(), strict=True)
        return [ids[:length] for ids, length in pairs]

    def padded(self, rows: Ints) -> Ints:
        """Those sentences as a matrix, each followed by at least one end symbol."""
        lengths = self.lengths[rows]
        inside = np.arange(lengths.max(initial=0) + 1) < lengths[:, None]
        matrix = np.zeros(inside.shape, np.int32)
        matrix[inside] = self._read(rows, inside)
        return matrix

    def stream(self) -> Ints:
        """All the sentences in order, each with its end symbol."""
        return np.insert(self.values, self.starts + self.lengths, 0)

    def _read(self, rows: Ints, inside: NDArray[np.bool_]) -> Ints:
        return self._values[(self.starts[rows, None] + np.arange(inside.shape[1]))[inside]]


class StoredTokenIds(TokenIds):
    """Ids that stay in a file. A memory map would count each page that it had read as memory."""

    def __init__(self, file: IO[bytes], lengths: Ints) -> None:
        super().__init__(np.zeros(0, np.int32), lengths)
        file.flush()
        self._file = file.fileno()
        weakref.finalize(self, file.close)

    def __reduce__(self) -> tuple[type[TokenIds], tuple[Ints, Ints]]:
        """Another process cannot open a file with no name."""
        return TokenIds, (self.values, self.lengths)

    @property
    def values(self) -> Ints:
        with open(self._file, "rb", closefd=False) as file:
            file.seek(0)
            return np.fromfile(file, np.int32)

    def _read(self, rows: Ints, inside: NDArray[np.bool_]) -> Ints:
        spans = zip(self.lengths[rows].tolist(), self.starts[rows].tolist(), strict=True)
        data = b"".join(os.pread(self._file, 4 * length, 4 * start) for length, start in spans)
        return np.frombuffer(data, np.int32)


# The sides of a corpus, by the names of a backbone's inputs: "source_ids" and "target_ids".
Examples: TypeAlias = dict[str, TokenIds]


def check_lengths(examples: Examples) -> Examples:
    for side, ids in examples.items():
        if (too_long := np.flatnonzero(ids.lengths > MAX_TOKENS)).size:
            kind = side.removesuffix("_ids") if len(examples) > 1 else "sentence"
            raise ValueError(
                f"{kind.capitalize()} {too_long[0] + 1:,} has {ids.lengths[too_long[0]]:,} tokens, "
                f"and the limit is {MAX_TOKENS:,}. Split it into sentences."
            )
    return examples
