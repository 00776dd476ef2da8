"""From text to token ids and back. One implementation serves Python and the SavedModel."""

import importlib
from typing import TYPE_CHECKING, Any

from kerasmt._support import startup

if TYPE_CHECKING:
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


def __getattr__(name: str) -> Any:
    """These load on first use, so that `batches` and `noise` need no TensorFlow."""
    if name in __all__:
        startup.import_text_stack()
        for module in ("tokenizer", "subword", "words", "preprocessor"):
            if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
