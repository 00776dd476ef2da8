"""The tokenizers of `kerasmt.text`, from their files and without TensorFlow."""

import json
import unicodedata
from collections.abc import Sequence

import regex
from sentencepiece import SentencePieceProcessor

from kerasmt._support.options import check_choice, check_sentence
from kerasmt.tokens.folding import ESCAPES, WORD_JOINS, WORD_SPLIT, folded
from kerasmt.tokens.token_ids import UNKNOWN, TokenIds


class Tokenizer:
    familiar_words = ""

    def __init__(self, lowercase: bool, prose: bool) -> None:
        self.lowercase, self.prose = lowercase, prose

    def encode(self, texts: Sequence[str]) -> TokenIds:
        """A blank sentence has no tokens, whichever spaces it is made of."""
        rows = []
        for number, text in enumerate(texts, 1):
            check_sentence(number, text)
            text = unicodedata.normalize("NFC", text.lower() if self.lowercase else text)
            rows.append([] if text.isspace() else self._ids(text))
        return TokenIds.from_lists(rows)

    def decode(self, token_ids: list[int]) -> str:
        raise NotImplementedError

    def tokens_in(self, word: str) -> int:
        return 0

    def _ids(self, text: str) -> list[int]:
        raise NotImplementedError


class Subwords(Tokenizer):
    def __init__(self, content: bytes, lowercase: bool, prose: bool) -> None:
        super().__init__(lowercase, prose)
        self._pieces = SentencePieceProcessor(model_proto=content)
        self._letter = self._pieces.piece_to_id("<0x61>")

    def decode(self, token_ids: list[int]) -> str:
        # SentencePiece drops every leading space, not just its own. A letter shields them.
        text = self._pieces.decode([self._letter, *token_ids])[1:].removeprefix(" ")
        for plain, escaped in reversed(ESCAPES):
            text = text.replace(escaped, plain)
        return text

    def tokens_in(self, word: str) -> int:
        return len(self._pieces.encode(word.lower() if self.lowercase else word))

    def _ids(self, text: str) -> list[int]:
        text = folded(text) if self.prose else text
        for plain, escaped in ESCAPES:
            text = text.replace(plain, escaped)
        return self._pieces.encode(text)


class Lookup(Tokenizer):
    def __init__(self, content: bytes, kind: str, lowercase: bool) -> None:
        super().__init__(lowercase, prose=False)
        check_choice("kind", kind, ("word", "whitespace", "character"))
        self._kind, self._tokens = kind, json.loads(content)
        self._table = {token: at for at, token in enumerate(self._tokens) if at > UNKNOWN}

    def decode(self, token_ids: list[int]) -> str:
        text = ("" if self._kind == "character" else " ").join(self._tokens[at] for at in token_ids)
        for pattern, joined in WORD_JOINS if self._kind == "word" else ():
            text = regex.sub(pattern, joined, text)
        return text

    def _ids(self, text: str) -> list[int]:
        text = regex.sub(*WORD_SPLIT, text) if self._kind == "word" else text
        tokens = text if self._kind == "character" else text.split()
        return [self._table.get(token, UNKNOWN) for token in tokens]


def read_tokenizer(content: bytes, kind: str, lowercase: bool, prose: bool) -> Tokenizer:
    return (
        Subwords(content, lowercase, prose)
        if kind == "subword"
        else Lookup(content, kind, lowercase)
    )
