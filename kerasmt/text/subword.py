"""Lossless subwords, by SentencePiece."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import sentencepiece
import tensorflow as tf
import tensorflow_text

from kerasmt.registry import register
from kerasmt.startup import native_stderr_discarded
from kerasmt.text.tokenizer import (
    CONTROL_TOKENS,
    UNKNOWN,
    Tokenizer,
    normalize,
    python_strings,
    string_tensors,
)

_RESERVED = len(CONTROL_TOKENS) + 256  # and a piece for each byte
_SMALLEST = _RESERVED + 2
_LONGEST_SAMPLE = 1000  # characters; the trainer drops sentences of more than 4,192 bytes

# SentencePiece writes a space as U+2581, so a real U+2581 is escaped with a private-use character.
_ESCAPES = (("\ue000", "\ue000\ue001"), ("\u2581", "\ue000\ue002"))


def _escape(texts: tf.Tensor) -> tf.Tensor:
    for plain, escaped in _ESCAPES:
        texts = tf.strings.regex_replace(texts, plain, escaped)
    return texts


def _unescape(texts: tf.Tensor) -> tf.Tensor:
    for plain, escaped in reversed(_ESCAPES):
        texts = tf.strings.regex_replace(texts, escaped, plain)
    return texts


@register
class SubwordTokenizer(Tokenizer):
    """Byte-pair pieces that give any text back as it came, Unicode composition aside.

        tokenizer = SubwordTokenizer.learn(["the cat sat", "the dog sat"], vocabulary_size=300)
        tokenizer.detokenize(tokenizer.tokenize(["the 猫 sat"]))

    Args:
        vocabulary: A SentencePiece model, in base 64.
        lowercase: Lowercase the text first.
    """

    def __init__(self, vocabulary: str, lowercase: bool = False, **kwargs: Any) -> None:
        super().__init__(lowercase, **kwargs)
        self._model = base64.b64decode(vocabulary)
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=self._model)
        # Two processors of one name silently become one in a SavedModel.
        name = f"sentencepiece_{self.fingerprint()[:16]}"
        with native_stderr_discarded():  # it logs one line whatever the level
            self._processor = tensorflow_text.SentencepieceTokenizer(self._model, name=name)

    @classmethod
    def learn(
        cls, texts: Sequence[str], vocabulary_size: int, lowercase: bool = False, **kwargs: Any
    ) -> Self:
        """Learn at most `vocabulary_size` pieces. A small corpus gives fewer."""
        if vocabulary_size < _SMALLEST:
            raise ValueError(
                f"Subwords need a vocabulary_size of at least {_SMALLEST}, as every byte has a "
                f'piece. For {vocabulary_size}, use tokenizer="word" or "character".'
            )
        chunks = string_tensors([text[:_LONGEST_SAMPLE] for text in texts])
        sample = [
            s for chunk in chunks for s in python_strings(_escape(normalize(chunk, lowercase)))
        ]
        # The trainer fails if the characters outnumber the pieces. The rare ones can go as bytes.
        characters = Counter("".join(sample).replace(" ", "")).most_common()
        room = max((vocabulary_size - _RESERVED) * 3 // 4, 1)
        if rare := {ord(character): " " for character, _ in characters[room:]}:
            sample = [text.translate(rare) for text in sample]
        model = io.BytesIO()
        with native_stderr_discarded():
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sample),
                model_writer=model,
                model_type="bpe",
                vocab_size=vocabulary_size,
                hard_vocab_limit=False,
                character_coverage=1.0,
                byte_fallback=True,
                normalization_rule_name="identity",
                remove_extra_whitespaces=False,
                eos_id=0,
                unk_id=UNKNOWN,
                bos_id=-1,
                unk_surface="",
                num_threads=1,
                minloglevel=2,
            )
        return cls(base64.b64encode(model.getvalue()).decode(), lowercase, **kwargs)

    def vocabulary_size(self) -> int:
        return len(self._pieces)

    def get_vocabulary(self) -> list[str]:
        return self._pieces.id_to_piece(list(range(len(self._pieces))))

    def resources(self) -> Any:
        return self._processor

    def _stored_vocabulary(self) -> str:
        return base64.b64encode(self._model).decode()

    def _tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return self._processor.tokenize(_escape(texts))

    def _detokenize(self, token_ids: tf.RaggedTensor) -> tf.Tensor:
        # SentencePiece drops every leading space, not just its own. A letter shields them.
        letter = tf.fill([token_ids.nrows(), 1], len(CONTROL_TOKENS) + ord("a"))
        shielded = tf.concat([letter, tf.cast(token_ids, tf.int32)], axis=1)
        return _unescape(tf.strings.regex_replace(self._processor.detokenize(shielded), "^a ?", ""))
