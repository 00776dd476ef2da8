"""The tokenizers as TensorFlow's operations, for pipelines and SavedModels."""

from collections.abc import Iterable

import tensorflow as tf
import tensorflow_text

from kerasmt._support.startup import native_stderr_discarded
from kerasmt.tokens.folding import ESCAPES, FOLDS, WHITE_SPACE, WORD_SPLIT
from kerasmt.tokens.subwords import Subwords
from kerasmt.tokens.token_ids import UNKNOWN
from kerasmt.tokens.tokenizer import CONTROL_TOKENS, Tokenizer
from kerasmt.tokens.words import Lookup


def _replaced(texts: tf.Tensor, rules: Iterable[tuple[str, str]]) -> tf.Tensor:
    for pattern, new in rules:
        texts = tf.strings.regex_replace(texts, pattern, new)
    return texts


def with_end_symbols(token_ids: tf.RaggedTensor) -> tf.Tensor:
    return tf.pad(token_ids.to_tensor(), [[0, 0], [0, 1]])


class Operations(tf.Module):
    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self._lowercase, self._prose = tokenizer.lowercase, tokenizer.prose

    def tokenize(self, inputs: tf.Tensor) -> tf.RaggedTensor:
        texts = tf.convert_to_tensor(inputs, tf.string)
        flat = tf.reshape(texts, [-1])
        flat = tf.strings.lower(flat, encoding="utf-8") if self._lowercase else flat
        ids = self._ids(tensorflow_text.normalize_utf8(flat, "NFC"))
        return ids.values if texts.shape.rank == 0 else ids

    def tokenize_sentences(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """A blank sentence has no tokens, whichever spaces it is made of."""
        return self.tokenize(tf.strings.regex_replace(texts, f"^{WHITE_SPACE}+$", ""))

    def padded(self, inputs: tf.Tensor) -> tf.Tensor:
        """A backbone's input, from a string or a batch of them."""
        texts = tf.convert_to_tensor(inputs, tf.string)
        ids = with_end_symbols(self.tokenize_sentences(tf.reshape(texts, [-1])))
        return ids[0] if texts.shape.rank == 0 else ids

    def detokenize(self, inputs: tf.Tensor | tf.RaggedTensor) -> tf.Tensor:
        if not isinstance(inputs, tf.Tensor | tf.RaggedTensor):
            inputs = tf.ragged.constant(inputs, tf.int32)
        if inputs.shape.rank == 1:
            return self.detokenize(inputs[None])[0]
        return self._texts(tf.ragged.boolean_mask(inputs, tf.not_equal(inputs, 0)))

    def _ids(self, texts: tf.Tensor) -> tf.RaggedTensor:
        raise NotImplementedError

    def _texts(self, token_ids: tf.RaggedTensor) -> tf.Tensor:
        raise NotImplementedError


class _SubwordOperations(Operations):
    def __init__(self, tokenizer: Subwords) -> None:
        super().__init__(tokenizer)
        self._shield = tokenizer.shield
        # Two processors of one name silently become one in a SavedModel.
        name = f"sentencepiece_{tokenizer.fingerprint()[:16]}"
        with native_stderr_discarded():  # it logs one line whatever the level
            self._processor = tensorflow_text.SentencepieceTokenizer(tokenizer.model, name=name)

    def _ids(self, texts: tf.Tensor) -> tf.RaggedTensor:
        if self._prose:  # a mark that is folded away may have parted a letter and its accent
            texts = tensorflow_text.normalize_utf8(_replaced(texts, FOLDS), "NFC")
        return self._processor.tokenize(_replaced(texts, ESCAPES))

    def _texts(self, token_ids: tf.RaggedTensor) -> tf.Tensor:
        shields = tf.fill([token_ids.nrows(), 1], self._shield)
        texts = self._processor.detokenize(tf.concat([shields, tf.cast(token_ids, tf.int32)], 1))
        return _replaced(texts, [("^a ?", ""), *((new, old) for old, new in reversed(ESCAPES))])


class _LookupOperations(Operations):
    def __init__(self, tokenizer: Lookup) -> None:
        super().__init__(tokenizer)
        self._kind, self._separator = tokenizer.kind, tokenizer.separator
        self._joins, self._tokens = tokenizer.joins, tf.constant(tokenizer.get_vocabulary())
        ids = tf.range(len(CONTROL_TOKENS), tokenizer.vocabulary_size())
        entries = tf.lookup.KeyValueTensorInitializer(self._tokens[len(CONTROL_TOKENS) :], ids)
        self._table = tf.lookup.StaticHashTable(entries, UNKNOWN)

    def _ids(self, texts: tf.Tensor) -> tf.RaggedTensor:
        if self._kind == "character":
            tokens = tf.strings.unicode_split(texts, "UTF-8")
        else:
            rules = [WORD_SPLIT] * (self._kind == "word") + [(WHITE_SPACE, " ")]
            tokens = tf.strings.split(_replaced(texts, rules))
        return tf.ragged.map_flat_values(self._table.lookup, tokens)

    def _texts(self, token_ids: tf.RaggedTensor) -> tf.Tensor:
        tokens = tf.gather(self._tokens, token_ids)
        return _replaced(tf.strings.reduce_join(tokens, 1, separator=self._separator), self._joins)


def operations_of(tokenizer: Tokenizer) -> Operations:
    with tf.init_scope():  # the first use may be inside a graph, and the next in another
        if isinstance(tokenizer, Lookup):
            return _LookupOperations(tokenizer)
        assert isinstance(tokenizer, Subwords)
        return _SubwordOperations(tokenizer)
