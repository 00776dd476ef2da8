"""Text to token ids, by white space or by a neural model's tokenizer, without TensorFlow."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Protocol, Self

import numpy as np

from kerasmt._support.options import check_text
from kerasmt.tokens.token_ids import TokenIds

END_ID = 0
UNKNOWN_ID = 1
FIRST_WORD_ID = 2

split_at_ascii_space = re.compile(r"[^ \t\n\r\f\v]+").findall


class Tokenizer(Protocol):
    """What a baseline asks of a tokenizer. Those of `kerasmt.text` qualify."""

    @property
    def splits_on_whitespace(self) -> bool: ...
    def encode(self, sentences: list[str], /) -> TokenIds: ...
    def vocabulary_size(self) -> int: ...
    def get_vocabulary(self) -> list[str]: ...
    def fingerprint(self) -> str: ...
    def to_json(self) -> str: ...


def _split(sentence: str) -> list[str]:
    return unicodedata.normalize("NFC", sentence).split()


class WordList:
    """A baseline's own tokenizer: it splits at white space and knows a fixed list of words."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = list(words)
        self._ids = {word: index for index, word in enumerate(self._words, FIRST_WORD_ID)}
        # Other toolkits leave no-break spaces and decomposed accents inside a word. Their
        # vocabularies can be matched only by cutting text as they do.
        self.splits_on_whitespace = all(_split(word) == [word] for word in self._words)

    @classmethod
    def from_sentences(cls, sentences: Iterable[str]) -> Self:
        return cls(sorted(set(chain.from_iterable(map(_split, sentences)))))

    def encode(self, sentences: list[str]) -> TokenIds:
        split = _split if self.splits_on_whitespace else split_at_ascii_space
        lengths = np.zeros(len(sentences), np.int64)

        def words() -> Iterable[list[str]]:
            for index, pieces in enumerate(map(split, sentences)):
                lengths[index] = len(pieces)
                yield pieces

        ids = map(self._ids.get, chain.from_iterable(words()), repeat(UNKNOWN_ID))
        return TokenIds(np.fromiter(ids, np.int32), lengths)

    def vocabulary_size(self) -> int:
        return FIRST_WORD_ID + len(self._words)

    def get_vocabulary(self) -> list[str]:
        return ["</s>", "<unk>", *self._words]

    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(sorted(self._words)).encode()).hexdigest()

    def to_json(self) -> str:
        return json.dumps(self._words)


def sentence_list(sentences: str | Iterable[str]) -> list[str]:
    """One string is one sentence, not a sequence of letters."""
    listed = [sentences] if isinstance(sentences, str) else list(sentences)
    for number, sentence in enumerate(listed, 1):
        check_text(number, sentence)
    return listed


def encode(tokenizer: Tokenizer, sentences: Sequence[str]) -> TokenIds:
    """The ids as 64-bit integers, so that products of two of them cannot overflow."""
    encoded = tokenizer.encode(list(sentences))
    return TokenIds(np.asarray(encoded.values, np.int64), np.asarray(encoded.lengths, np.int64))


def predict_the_same_tokens(first: Tokenizer, second: Tokenizer) -> bool:
    """Whether the two cut any text into the same tokens, however they number them."""
    if first.fingerprint() == second.fingerprint():
        return True
    return (
        first.splits_on_whitespace
        and second.splits_on_whitespace
        and set(first.get_vocabulary()[FIRST_WORD_ID:])
        == set(second.get_vocabulary()[FIRST_WORD_ID:])
    )
