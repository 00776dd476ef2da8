"""What all tokenizers share. Id 0 is the end symbol and id 1 the unknown token."""

import hashlib
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import keras
import keras_hub
import numpy as np
import tensorflow as tf
import tensorflow_text

from kerasmt._support.options import check_sentence
from kerasmt._support.trust import check_stored_classes
from kerasmt.inherited import PartOfAPreset, refused
from kerasmt.kernels.graphs import Graph
from kerasmt.tokens.token_ids import UNKNOWN, Ints, TokenIds

CONTROL_TOKENS = ("</s>", "<unk>")
STRINGS = tf.TensorSpec([None], tf.string)
_CHUNK = 8192


def normalize(texts: tf.Tensor, lowercase: bool) -> tf.Tensor:
    if lowercase:
        texts = tf.strings.lower(texts, encoding="utf-8")
    return tensorflow_text.normalize_utf8(texts, "NFC")


def string_tensors(texts: Iterable[str]) -> Iterator[tf.Tensor]:
    """The texts in chunks. Refuse what is not a string, or is past the limit."""
    numbered = enumerate(texts, 1)
    while chunk := list(itertools.islice(numbered, _CHUNK)):
        for number, text in chunk:
            check_sentence(number, text)
        yield tf.constant([text.encode() for _, text in chunk], tf.string)


def python_strings(texts: tf.Tensor) -> list[str]:
    return [text.decode() for text in texts.numpy()]


class Tokenizer(PartOfAPreset, keras_hub.tokenizers.Tokenizer):
    """Cuts text into token ids, after Unicode composition and perhaps lowercasing.

    `encode` and `decode` work on Python values; `tokenize` and `detokenize` on tensors, and so
    in a graph. The configuration holds the whole vocabulary.
    """

    splits_on_whitespace = False
    prose = False
    familiar_words = ""
    preset_file = "tokenizer.json"
    quantize = stateless_call = compute_output_spec = refused(
        "It works on strings, and has no weights."
    )

    def __init__(self, lowercase: bool = False, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "int32", **kwargs})
        self.lowercase = lowercase
        self.built = True
        self._encode = Graph(self._flat_ids, STRINGS)
        ids = tf.TensorSpec([None, None], tf.int32)
        self._decode = Graph(self.detokenize, ids)

    def tokenize(self, inputs: tf.Tensor) -> tf.RaggedTensor:
        """The ids of a string or a vector of strings, without end symbols."""
        texts = tf.convert_to_tensor(inputs, tf.string)
        ids = self._tokenize(normalize(tf.reshape(texts, [-1]), self.lowercase))
        return ids.values if texts.shape.rank == 0 else ids

    def detokenize(self, inputs: tf.Tensor | tf.RaggedTensor) -> tf.Tensor:
        """A string for each row of ids. End symbols are dropped."""
        if not isinstance(inputs, tf.Tensor | tf.RaggedTensor):
            inputs = tf.ragged.constant(inputs, tf.int32)
        if inputs.shape.rank == 1:
            return self.detokenize(inputs[None])[0]
        return self._detokenize(tf.ragged.boolean_mask(inputs, tf.not_equal(inputs, 0)))

    def encode(self, texts: Sequence[str]) -> TokenIds:
        chunks = (self._encode(chunk) for chunk in string_tensors(texts))
        return TokenIds.concatenate([TokenIds(ids.numpy(), sizes.numpy()) for ids, sizes in chunks])

    def decode(self, padded_ids: Ints) -> list[str]:
        return python_strings(self._decode(np.asarray(padded_ids, np.int32)))

    def tokens_in(self, word: str) -> int:
        """How rare a word is: the number of its subwords. Other tokenizers give 0."""
        return 0

    def id_to_token(self, id: int) -> str:
        return self.get_vocabulary()[id]

    def token_to_id(self, token: str) -> int:
        words = self.get_vocabulary()[len(CONTROL_TOKENS) :]
        return words.index(token) + len(CONTROL_TOKENS) if token in words else UNKNOWN

    def fingerprint(self) -> str:
        """Equal for tokenizers that give the same ids for the same text."""
        identity = [type(self).__name__, self.lowercase, self._stored_vocabulary()]
        return hashlib.sha256(json.dumps(identity + ["prose"] * self.prose).encode()).hexdigest()

    def to_json(self) -> str:
        return json.dumps(keras.saving.serialize_keras_object(self))

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "lowercase": self.lowercase,
            "vocabulary": self._stored_vocabulary(),
        }

    def resources(self) -> Any:
        """What a SavedModel must hold on to."""
        raise NotImplementedError

    def _flat_ids(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        ids = self.tokenize(texts)
        return ids.values, tf.cast(ids.row_lengths(), tf.int32)

    def _stored_vocabulary(self) -> str:
        raise NotImplementedError

    def _tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        raise NotImplementedError

    def _detokenize(self, token_ids: tf.RaggedTensor) -> tf.Tensor:
        raise NotImplementedError


def tokenizer_from_json(stored: str) -> Tokenizer:
    """Undo `Tokenizer.to_json`."""
    config = json.loads(stored)
    check_stored_classes(config, "The stored tokenizer")
    return keras.saving.deserialize_keras_object(config)
