"""Lossless subwords, by SentencePiece."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import sentencepiece
import tensorflow as tf
import tensorflow_text

from kerasmt._support.registry import register
from kerasmt._support.startup import native_stderr_discarded
from kerasmt.text.tokenizer import (
    CONTROL_TOKENS,
    UNKNOWN,
    Tokenizer,
    normalize,
    python_strings,
    string_tensors,
)
from kerasmt.tokens.folding import ESCAPES, FOLDS
from kerasmt.tokens.marks import MARKS

_RESERVED = len(CONTROL_TOKENS) + 256  # and a piece for each byte
_LONGEST_SAMPLE = 1000  # characters; the trainer drops sentences of more than 4,192 bytes


def _folded(texts: tf.Tensor, prose: bool) -> tf.Tensor:
    if not prose:
        return texts
    for pattern, plain in FOLDS:
        texts = tf.strings.regex_replace(texts, pattern, plain)
    return normalize(texts, lowercase=False)  # a mark may have parted a letter and its accent


def _escape(texts: tf.Tensor) -> tf.Tensor:
    for plain, escaped in ESCAPES:
        texts = tf.strings.regex_replace(texts, plain, escaped)
    return texts


def _unescape(texts: tf.Tensor) -> tf.Tensor:
    for plain, escaped in reversed(ESCAPES):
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
        prose: Fold odd spaces, invisible marks, and curly apostrophes and quotes to plain ones.
            `learn` then also makes each digit a piece, so that numbers can be copied.
        familiar_words: Capitalised words that a model is free to translate, with spaces between
            them. The prose layer takes other rare ones for names. `learn` lists none, since the
            list would give away the names in a private corpus.
    """

    def __init__(
        self,
        vocabulary: str,
        lowercase: bool = False,
        prose: bool = False,
        familiar_words: str = "",
        **kwargs: Any,
    ) -> None:
        super().__init__(lowercase, **kwargs)
        self.prose, self.familiar_words = prose, familiar_words
        self._model = base64.b64decode(vocabulary)
        self.pieces = sentencepiece.SentencePieceProcessor(model_proto=self._model)
        # Two processors of one name silently become one in a SavedModel.
        name = f"sentencepiece_{self.fingerprint()[:16]}"
        with native_stderr_discarded():  # it logs one line whatever the level
            self._processor = tensorflow_text.SentencepieceTokenizer(self._model, name=name)

    @classmethod
    def learn(
        cls,
        texts: Sequence[str],
        vocabulary_size: int,
        lowercase: bool = False,
        prose: bool = False,
        **kwargs: Any,
    ) -> Self:
        """Learn at most `vocabulary_size` pieces. A small corpus gives fewer."""
        marks = list(MARKS) if prose else []
        reserved = _RESERVED + len(marks)
        if vocabulary_size < reserved + 2:
            raise ValueError(
                f"Subwords need a vocabulary_size of at least {reserved + 2}, as every byte has a "
                f'piece. For {vocabulary_size}, use tokenizer="word" or "character".'
            )
        chunks = string_tensors([text[:_LONGEST_SAMPLE] for text in texts])
        tidy = (_escape(_folded(normalize(chunk, lowercase), prose)) for chunk in chunks)
        sample = [text for chunk in tidy for text in python_strings(chunk)]
        # The trainer fails if the characters outnumber the pieces. The rare ones can go as bytes.
        characters = Counter("".join(sample).replace(" ", "")).most_common()
        room = max((vocabulary_size - reserved) * 3 // 4, 1)
        if rare := {ord(character): " " for character, _ in characters[room:]}:
            sample = [text.translate(rare) for text in sample]
        model = io.BytesIO()
        for_prose: dict[str, Any] = (
            {"split_digits": True, "user_defined_symbols": marks} if prose else {}
        )
        with native_stderr_discarded():
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sample),
                model_writer=model,
                model_type="bpe",
                vocab_size=vocabulary_size,
                hard_vocab_limit=False,
                character_coverage=1.0,
                byte_fallback=True,
                **for_prose,
                normalization_rule_name="identity",
                remove_extra_whitespaces=False,
                eos_id=0,
                unk_id=UNKNOWN,
                bos_id=-1,
                unk_surface="",
                num_threads=1,
                minloglevel=2,
            )
        return cls(base64.b64encode(model.getvalue()).decode(), lowercase, prose, **kwargs)

    def vocabulary_size(self) -> int:
        return len(self.pieces)

    def get_vocabulary(self) -> list[str]:
        return self.pieces.id_to_piece(list(range(len(self.pieces))))

    def tokens_in(self, word: str) -> int:
        return len(self.pieces.encode(word.lower() if self.lowercase else word))

    def get_config(self) -> dict[str, Any]:
        for_prose = {"prose": self.prose, "familiar_words": self.familiar_words}
        return super().get_config() | {key: value for key, value in for_prose.items() if value}

    def resources(self) -> Any:
        return self._processor

    def _stored_vocabulary(self) -> str:
        return base64.b64encode(self._model).decode()

    def _tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return self._processor.tokenize(_escape(_folded(texts, self.prose)))

    def _detokenize(self, token_ids: tf.RaggedTensor) -> tf.Tensor:
        # SentencePiece drops every leading space, not just its own. A letter shields them.
        letter = tf.fill([token_ids.nrows(), 1], self.pieces.piece_to_id("<0x61>"))
        shielded = tf.concat([letter, tf.cast(token_ids, tf.int32)], axis=1)
        return _unescape(tf.strings.regex_replace(self._processor.detokenize(shielded), "^a ?", ""))
