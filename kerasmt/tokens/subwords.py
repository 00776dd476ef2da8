"""Lossless subwords, by SentencePiece."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import sentencepiece

from kerasmt._support.startup import native_stderr_discarded
from kerasmt.tokens.folding import ESCAPES, folded
from kerasmt.tokens.marks import MARKS
from kerasmt.tokens.token_ids import UNKNOWN
from kerasmt.tokens.tokenizer import CONTROL_TOKENS, Tokenizer, normalized

_RESERVED = len(CONTROL_TOKENS) + 256  # and a piece for each byte
_LONGEST_SAMPLE = 1000  # characters; the trainer drops sentences of more than 4,192 bytes
_FEWEST_FOR_THREADS = 1000


def _prepared(text: str, prose: bool) -> str:
    text = folded(text) if prose else text
    for plain, escaped in ESCAPES:
        text = text.replace(plain, escaped)
    return text


def suitable_size(texts: Sequence[str]) -> int:
    """Few enough pieces that each is seen often: about 1,400 for 3,000 captions, 8,000 at most."""
    characters = sum(map(len, texts))
    alphabet = len(set().union(*texts))
    return min(max(round(3.2 * characters**0.5), 300 + 2 * alphabet), max(8000, 2 * alphabet))


class Subwords(Tokenizer):
    """Byte-pair pieces that give any text back as it came, Unicode composition aside.

    Args:
        vocabulary: A SentencePiece model, in base 64.
        lowercase: Lowercase the text first.
        prose: Fold odd spaces, invisible marks, and curly apostrophes and quotes to plain ones.
            `learn` then also makes each digit a piece, so that numbers can be copied.
        familiar_words: Capitalised words that a model is free to translate, with spaces between
            them. The prose layer takes other rare ones for names. `learn` lists none, since the
            list would give away the names in a private corpus.
    """

    kind = "subword"

    def __init__(
        self,
        vocabulary: str,
        lowercase: bool = False,
        prose: bool = False,
        familiar_words: str = "",
        **kwargs: Any,
    ) -> None:
        super().__init__(lowercase, **kwargs)
        self.prose, self.familiar_words, self.model = (
            prose,
            familiar_words,
            base64.b64decode(vocabulary),
        )
        self.pieces = sentencepiece.SentencePieceProcessor(model_proto=self.model)
        # SentencePiece drops every leading space, not just its own. A letter shields them.
        self.shield = self.pieces.piece_to_id("<0x61>")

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
        beginnings = (text[:_LONGEST_SAMPLE] for text in texts)
        sample = [_prepared(text, prose) for text in normalized(beginnings, lowercase)]
        # The trainer fails if the characters outnumber the pieces. The rare ones can go as bytes.
        room = max((vocabulary_size - reserved) * 3 // 4, 1)
        if len(set().union(*sample)) > room:
            characters = Counter("".join(sample).replace(" ", "")).most_common()
            rare = {ord(character): " " for character, _ in characters[room:]}
            sample = [text.translate(rare) for text in sample]
        model = io.BytesIO()
        for_prose: dict[str, Any] = {"split_digits": True, "user_defined_symbols": marks}
        with native_stderr_discarded():
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sample),
                model_writer=model,
                model_type="bpe",
                vocab_size=vocabulary_size,
                hard_vocab_limit=False,
                character_coverage=1.0,
                byte_fallback=True,
                **for_prose if prose else {},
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

    def text_of(self, token_ids: list[int]) -> str:
        text = self.pieces.decode([self.shield, *token_ids])[1:].removeprefix(" ")
        for plain, escaped in reversed(ESCAPES):
            text = text.replace(escaped, plain)
        return text

    def vocabulary_size(self) -> int:
        return len(self.pieces)

    def get_vocabulary(self) -> list[str]:
        return self.pieces.id_to_piece(list(range(len(self.pieces))))

    def tokens_in(self, word: str) -> int:
        return len(self.pieces.encode(word.lower() if self.lowercase else word))

    def ids_within(self, text: str) -> list[int]:
        """Without the space that begins every sentence. No piece joins a digit to a letter."""
        return self.pieces.encode(f"0{text}")[len(self.pieces.encode("0")) :]

    def _stored_vocabulary(self) -> str:
        return base64.b64encode(self.model).decode()

    def _ids(self, texts: list[str]) -> list[list[int]]:
        prepared = [_prepared(text, self.prose) for text in texts]
        if len(texts) < _FEWEST_FOR_THREADS:
            return list(map(self.pieces.encode, prepared))
        return self.pieces.encode(prepared)
