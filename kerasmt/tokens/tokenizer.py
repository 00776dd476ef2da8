"""What all tokenizers share. Id 0 is the end symbol and id 1 the unknown token."""

import hashlib
import itertools
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from kerasmt._support.options import check_sentence
from kerasmt.tokens.token_ids import Ints, TokenIds

CONTROL_TOKENS = ("</s>", "<unk>")
_CHUNK = 8192


def normalized(texts: Iterable[str], lowercase: bool) -> Iterator[str]:
    """In Unicode's composed form. Refuse what is not a string, or is past the limit."""
    for number, text in enumerate(texts, 1):
        check_sentence(number, text)
        yield unicodedata.normalize("NFC", text.lower() if lowercase else text)


class Tokenizer:
    """Cuts text into token ids, after Unicode composition and perhaps lowercasing."""

    kind: ClassVar[str]
    splits_on_whitespace = False
    prose = False
    familiar_words = ""

    def __init__(self, lowercase: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.lowercase = lowercase

    def encode(self, texts: Iterable[str]) -> TokenIds:
        """The ids of each text, without end symbols."""
        rest = normalized(texts, self.lowercase)
        chunks = iter(lambda: list(itertools.islice(rest, _CHUNK)), [])
        return TokenIds.concatenate([TokenIds.from_lists(self._ids(chunk)) for chunk in chunks])

    def encode_sentences(self, texts: Iterable[str]) -> TokenIds:
        """A blank sentence has no tokens, whichever spaces it is made of."""
        return self.encode("" if isinstance(t, str) and t.isspace() else t for t in texts)

    def decode(self, padded_ids: Ints) -> list[str]:
        """A string for each row of ids. End symbols are dropped."""
        return [self.text_of(row[row != 0].tolist()) for row in np.asarray(padded_ids)]

    def text_of(self, token_ids: list[int]) -> str:
        raise NotImplementedError

    def get_vocabulary(self) -> list[str]:
        raise NotImplementedError

    def vocabulary_size(self) -> int:
        return len(self.get_vocabulary())

    def tokens_in(self, word: str) -> int:
        """How rare a word is: the number of its subwords. Other tokenizers give 0."""
        return 0

    @classmethod
    def stored_name(cls) -> str:
        """That of the Keras layer which does the same."""
        return f"{cls.kind.capitalize()}Tokenizer"

    def fingerprint(self) -> str:
        """Equal for tokenizers that give the same ids for the same text."""
        identity = [self.stored_name(), self.lowercase, self._stored_vocabulary()]
        return hashlib.sha256(json.dumps(identity + ["prose"] * self.prose).encode()).hexdigest()

    def get_config(self) -> dict[str, Any]:
        """It holds the whole vocabulary."""
        for_prose = {"prose": self.prose, "familiar_words": self.familiar_words}
        plain = {"lowercase": self.lowercase, "vocabulary": self._stored_vocabulary()}
        return plain | {name: value for name, value in for_prose.items() if value}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**config)

    def to_json(self) -> str:
        return json.dumps({"class_name": self.stored_name(), "config": self.get_config()})

    def _stored_vocabulary(self) -> str:
        raise NotImplementedError

    def _ids(self, texts: list[str]) -> Sequence[Sequence[int]]:
        raise NotImplementedError
