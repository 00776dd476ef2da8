"""From text to token ids and back. One implementation serves Python and the SavedModel."""

from kerasmt.text.preprocessor import LanguageModelPreprocessor, TranslatorPreprocessor
from kerasmt.text.subword import SubwordTokenizer
from kerasmt.text.tokenizer import Tokenizer, tokenizer_from_json
from kerasmt.text.words import CharacterTokenizer, WhitespaceTokenizer, WordTokenizer

__all__ = [
    "CharacterTokenizer",
    "LanguageModelPreprocessor",
    "SubwordTokenizer",
    "Tokenizer",
    "TranslatorPreprocessor",
    "WhitespaceTokenizer",
    "WordTokenizer",
    "tokenizer_from_json",
]
