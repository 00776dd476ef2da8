"""Tokenizers that cut text by a rule and look the parts up."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self

import tensorflow as tf

from kerasmt._support.registry import register
from kerasmt.text.tokenizer import CONTROL_TOKENS, UNKNOWN, Tokenizer, normalize, string_tensors
from kerasmt.tokens.folding import WHITE_SPACE, WORD_JOINS, WORD_SPLIT


class _LookupTokenizer(Tokenizer):
    def __init__(self, vocabulary: Sequence[str], lowercase: bool = False, **kwargs: Any) -> None:
        super().__init__(lowercase, **kwargs)
        if isinstance(vocabulary, str) or not vocabulary:
            raise ValueError("vocabulary must be a list of at least one token.")
        # As one string: Keras would look each item of a list up among its registered classes.
        self._vocabulary_json = json.dumps(list(vocabulary))
        self._tokens = tf.constant([*CONTROL_TOKENS, *vocabulary])
        # The control tokens are not in the table, so text can never turn into one.
        ids = tf.range(len(CONTROL_TOKENS), self.vocabulary_size())
        entries = tf.lookup.KeyValueTensorInitializer(self._tokens[len(CONTROL_TOKENS) :], ids)
        self._table = tf.lookup.StaticHashTable(entries, UNKNOWN)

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
        counts: Counter[bytes] = Counter()
        for chunk in string_tensors(texts):
            counts.update(cls._split(normalize(chunk, lowercase)).values.numpy())
        ranked = sorted(counts, key=lambda token: (-counts[token], token))
        kept = [token.decode() for token in ranked if counts[token] >= min_count]
        if vocabulary_size is not None:
            kept = kept[: max(vocabulary_size - len(CONTROL_TOKENS), 0)]
        if not kept:
            raise ValueError("No token is left. Lower min_count or raise vocabulary_size.")
        return cls(kept, lowercase, **kwargs)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"vocabulary": json.loads(config["vocabulary"])})

    def vocabulary_size(self) -> int:
        return len(self._tokens)

    def get_vocabulary(self) -> list[str]:
        return [*CONTROL_TOKENS, *json.loads(self._vocabulary_json)]

    def resources(self) -> Any:
        return self._table

    def _stored_vocabulary(self) -> str:
        return self._vocabulary_json

    def _tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return tf.ragged.map_flat_values(self._table.lookup, self._split(texts))

    def _detokenize(self, token_ids: tf.RaggedTensor) -> tf.Tensor:
        return self._join(tf.gather(self._tokens, token_ids))

    @staticmethod
    def _split(texts: tf.Tensor) -> tf.RaggedTensor:
        return tf.strings.split(tf.strings.regex_replace(texts, WHITE_SPACE, " "))

    @staticmethod
    def _join(tokens: tf.RaggedTensor) -> tf.Tensor:
        return tf.strings.reduce_join(tokens, axis=1, separator=" ")


@register
class WhitespaceTokenizer(_LookupTokenizer):
    """For text that is already tokenized.

    Args:
        vocabulary: The tokens, which get ids from 2 on.
        lowercase: Lowercase the text first.
    """

    @property
    def splits_on_whitespace(self) -> bool:  # type: ignore[override]
        return not self.lowercase


@register
class WordTokenizer(_LookupTokenizer):
    """Words, with each punctuation mark split off. The arguments are `WhitespaceTokenizer`'s.

    The spacing of the original is lost, and is put back by the usual rules.
    """

    @staticmethod
    def _split(texts: tf.Tensor) -> tf.RaggedTensor:
        return _LookupTokenizer._split(tf.strings.regex_replace(texts, *WORD_SPLIT))

    @staticmethod
    def _join(tokens: tf.RaggedTensor) -> tf.Tensor:
        text = _LookupTokenizer._join(tokens)
        for pattern, joined in WORD_JOINS:
            text = tf.strings.regex_replace(text, pattern, joined)
        return text


@register
class CharacterTokenizer(_LookupTokenizer):
    """Unicode code points, spaces included. The arguments are `WhitespaceTokenizer`'s."""

    @staticmethod
    def _split(texts: tf.Tensor) -> tf.RaggedTensor:
        return tf.strings.unicode_split(texts, "UTF-8")

    @staticmethod
    def _join(tokens: tf.RaggedTensor) -> tf.Tensor:
        return tf.strings.reduce_join(tokens, axis=1)
