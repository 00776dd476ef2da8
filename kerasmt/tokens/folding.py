"""The tokenizers' rules of spelling, as patterns that TensorFlow and Python read alike."""

import re
import unicodedata

# What Python's `str.split` splits at.
WHITE_SPACE = "[\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
# Soft hyphens, zero-width spaces and direction marks. Joiners stay: they shape words and emoji.
INVISIBLE = "[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"

# Odd spaces and marks, which mean nothing to a model of prose.
FOLDS = (
    (INVISIBLE, ""),
    (f"{WHITE_SPACE}+", " "),
    ("^ | $", ""),
    ("[‘’ʼ]", "'"),
    ("[“”„]", '"'),
    ("[\u2010\u2011]", "-"),
    ("…", "..."),
)
# SentencePiece writes a space as U+2581, so a real U+2581 is escaped with a private-use character.
ESCAPES = (("\ue000", "\ue000\ue001"), ("\u2581", "\ue000\ue002"))
# How the word tokenizer parts marks from words, and joins them again.
WORD_SPLIT = (r"([\p{P}\p{S}])", r" \1 ")
WORD_JOINS = ((r" ([-'’.,!?;:%)\]])", r"\1"), (r"([-'’(\[¿¡]) ", r"\1"))

_COMPILED = [(re.compile(pattern), plain) for pattern, plain in FOLDS]


def folded(text: str) -> str:
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    for pattern, plain in _COMPILED:
        text = pattern.sub(plain, text)
    return unicodedata.normalize("NFC", text)
