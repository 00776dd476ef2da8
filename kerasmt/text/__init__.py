"""Keras's preprocessors and tokenizers."""

from kerasmt._support import startup

startup.import_text_stack()

from kerasmt.text.preprocessor import LanguageModelPreprocessor, TranslatorPreprocessor
from kerasmt.text.tokenizers import (
    CharacterTokenizer,
    SubwordTokenizer,
    Tokenizer,
    WhitespaceTokenizer,
    WordTokenizer,
)

__all__ = [
    "CharacterTokenizer",
    "LanguageModelPreprocessor",
    "SubwordTokenizer",
    "Tokenizer",
    "TranslatorPreprocessor",
    "WhitespaceTokenizer",
    "WordTokenizer",
]
