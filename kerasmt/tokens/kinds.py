"""The tokenizers by name: learning one, and opening one that a baseline or an export holds."""

import base64
import json
from collections.abc import Iterable, Sequence
from typing import Any

from kerasmt._support.options import check_choice, check_count, check_flag
from kerasmt.tokens.subwords import Subwords, suitable_size
from kerasmt.tokens.tokenizer import CONTROL_TOKENS, Tokenizer
from kerasmt.tokens.words import Characters, SpacedTokens, Words

TOKENIZERS: dict[str, Any] = {
    each.kind: each for each in (Subwords, Words, SpacedTokens, Characters)
}


def learn_tokenizer(
    texts: Sequence[str],
    tokenizer: str = "subword",
    vocabulary_size: int | None = None,
    lowercase: bool = False,
    min_count: int = 1,
    prose: bool = False,
    *,
    whole: Iterable[str] | None = None,
) -> Tokenizer:
    """`texts` may be a sample of the `whole`, which `min_count` must count in."""
    check_choice("tokenizer", tokenizer, TOKENIZERS)
    check_count("min_count", min_count)
    if vocabulary_size is not None:
        check_count("vocabulary_size", vocabulary_size)
    check_flag("prose", prose)
    if prose and tokenizer != "subword":
        raise ValueError('prose=True needs tokenizer="subword", which can spell any name.')
    if tokenizer != "subword":
        counted = texts if whole is None or min_count == 1 else whole
        return TOKENIZERS[tokenizer].learn(counted, vocabulary_size, lowercase, min_count)
    if min_count != 1:
        raise ValueError('min_count needs tokenizer="word", "whitespace" or "character".')
    return Subwords.learn(texts, vocabulary_size or suitable_size(texts), lowercase, prose)


def tokenizer_from_json(stored: str) -> Tokenizer:
    """Undo `Tokenizer.to_json`."""
    described, kinds = (
        json.loads(stored),
        {each.stored_name(): each for each in TOKENIZERS.values()},
    )
    check_choice("tokenizer", described["class_name"], kinds)
    config = {key: value for key, value in described["config"].items() if key != "name"}
    return kinds[described["class_name"]].from_config(config)


def as_file(tokenizer: Tokenizer) -> tuple[str, bytes]:
    """The suffix and the content of the file that an ONNX export has for it."""
    if isinstance(tokenizer, Subwords):
        return "spm", tokenizer.model
    return "vocabulary.json", json.dumps(tokenizer.get_vocabulary(), ensure_ascii=False).encode()


def from_file(content: bytes, kind: str, lowercase: bool, prose: bool) -> Tokenizer:
    check_choice("kind", kind, TOKENIZERS)
    if kind == Subwords.kind:
        return Subwords(base64.b64encode(content).decode(), lowercase, prose)
    return TOKENIZERS[kind](json.loads(content)[len(CONTROL_TOKENS) :], lowercase)
