"""Learning a tokenizer by name, at a size that suits the corpus."""

from collections.abc import Iterable, Sequence
from typing import Any

from kerasmt._support.options import check_choice, check_count, check_flag
from kerasmt.text.subword import SubwordTokenizer
from kerasmt.text.tokenizer import Tokenizer
from kerasmt.text.words import CharacterTokenizer, WhitespaceTokenizer, WordTokenizer

TOKENIZERS: dict[str, Any] = {
    "subword": SubwordTokenizer,
    "word": WordTokenizer,
    "whitespace": WhitespaceTokenizer,
    "character": CharacterTokenizer,
}
SAMPLE_SIZE = 250_000  # sentences that a tokenizer learns from, so that memory stays bounded


def suitable_subword_count(texts: Sequence[str]) -> int:
    """Few enough pieces that each is seen often: about 1,400 for 3,000 captions, 8,000 at most."""
    characters = sum(map(len, texts))
    alphabet = len(set().union(*texts))
    return min(max(round(3.2 * characters**0.5), 300 + 2 * alphabet), max(8000, 2 * alphabet))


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
    size = vocabulary_size or suitable_subword_count(texts)
    return SubwordTokenizer.learn(texts, size, lowercase, prose)
