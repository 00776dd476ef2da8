"""Private-use characters that a model for prose has learned, each as one token."""

# Each stands for something that must not be translated, and the model writes it in its place.
PLACEHOLDERS = tuple(map(chr, range(0xE010, 0xE020)))

TERM_OPEN, TERM_IS, TERM_CLOSE = "\ue020", "\ue021", "\ue022"

BACK_TRANSLATED = TERM_CLOSE  # before a source, where it can mean nothing else

MARKS = (*PLACEHOLDERS, TERM_OPEN, TERM_IS, TERM_CLOSE)


def with_term(words: str, term: str) -> str:
    """Source words, with the term that their translation must use."""
    return f"{TERM_OPEN} {words} {TERM_IS} {term} {TERM_CLOSE}"
