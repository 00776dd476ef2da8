"""Tokenizers that cut text by a rule and look the parts up."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Any, ClassVar, Self

import regex

from kerasmt.tokens.folding import WORD_JOINS, WORD_SPLIT
from kerasmt.tokens.token_ids import UNKNOWN
from kerasmt.tokens.tokenizer import CONTROL_TOKENS, Tokenizer, normalized

_MARK = regex.compile(WORD_SPLIT[0])


class _Table:
    """Apart from the tokenizer, since Keras would track each item of a layer's lists."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.tokens = [*CONTROL_TOKENS, *vocabulary]
        # The control tokens are left out, so text can never turn into one.
        self.ids = {token: at for at, token in enumerate(vocabulary, len(CONTROL_TOKENS))}


class Lookup(Tokenizer):
    """Cuts text by a rule, and looks each part up.

    Args:
        vocabulary: The tokens, which get ids from 2 on.
        lowercase: Lowercase the text first.
    """

    separator: ClassVar[str] = " "
    joins: ClassVar[tuple[tuple[str, str], ...]] = ()

    def __init__(self, vocabulary: Sequence[str], lowercase: bool = False, **kwargs: Any) -> None:
        super().__init__(lowercase, **kwargs)
        if isinstance(vocabulary, str) or not vocabulary:
            raise ValueError("vocabulary must be a list of at least one token.")
        self._table = _Table(vocabulary)

    @classmethod
    def learn(
        cls,
        texts: Iterable[str],
        vocabulary_size: int | None = None,
        lowercase: bool = False,
        min_count: int = 1,
        **kwargs: Any,
    ) -> Self:
        """Keep the tokens seen `min_count` times, commonest first, up to `vocabulary_size` ids."""
        counts = Counter(chain.from_iterable(map(cls.split, normalized(texts, lowercase))))
        ranked = sorted(counts, key=lambda token: (-counts[token], token))
        kept = [token for token in ranked if counts[token] >= min_count]
        if vocabulary_size is not None:
            kept = kept[: max(vocabulary_size - len(CONTROL_TOKENS), 0)]
        if not kept:
            raise ValueError("No token is left. Lower min_count or raise vocabulary_size.")
        return cls(kept, lowercase, **kwargs)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"vocabulary": json.loads(config["vocabulary"])})

    @staticmethod
    def split(text: str) -> Sequence[str]:
        return text.split()

    def text_of(self, token_ids: list[int]) -> str:
        text = self.separator.join(self._table.tokens[at] for at in token_ids)
        for pattern, joined in self.joins:
            text = regex.sub(pattern, joined, text)
        return text

    def get_vocabulary(self) -> list[str]:
        return list(self._table.tokens)

    def _stored_vocabulary(self) -> str:
        """As one string: Keras would look each item of a list up among its registered classes."""
        return json.dumps(self._table.tokens[len(CONTROL_TOKENS) :])

    def _ids(self, texts: list[str]) -> list[list[int]]:
        look_up = self._table.ids.get
        return [list(map(look_up, self.split(text), repeat(UNKNOWN))) for text in texts]


class SpacedTokens(Lookup):
    """For text that is already tokenized."""

    kind = "whitespace"

    @property
    def splits_on_whitespace(self) -> bool:  # type: ignore[override]
        return not self.lowercase


class Words(Lookup):
    """Words, with each punctuation mark split off. The usual rules put the spacing back."""

    kind, joins = "word", WORD_JOINS

    @staticmethod
    def split(text: str) -> Sequence[str]:
        return " ".join(_MARK.split(text)).split()


class Characters(Lookup):
    """Unicode code points, spaces included."""

    kind, separator = "character", ""

    @staticmethod
    def split(text: str) -> Sequence[str]:
        return text
