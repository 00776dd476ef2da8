"""The product's limits, and one wording for refusing an option."""

import difflib
import math
import numbers
from collections.abc import Collection

MAX_TOKENS = 1024
LENGTH_MARGIN = 10  # tokens that a translation may have beyond its share
MAX_BEAM = 1000
MAX_DRAWS = 10_000
MAX_WIDTH = 32_768
MAX_DEPTH = 1024
MAX_SENTENCE_BYTES = 1_000_000
MAX_TEXT_CHARACTERS = MAX_DOCUMENT_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_NESTING = 100
MAX_GLOSSARY_TERMS = 1_000_000
MAX_TERM_CHARACTERS = 500


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not one of `choices`, and list those."""
    if isinstance(value, str) and value in choices:
        return
    nearest = difflib.get_close_matches(str(value), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise ValueError(f"Unknown {option} {value!r}.{hint} Choose from: {', '.join(choices)}.")


def check_count(option: str, value: object, most: int | None = None, least: int = 1) -> None:
    """Refuse a `value` that is not a whole number from `least` to `most`."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):  # type: ignore[operator]
        span = f"of {least} or more" if most is None else f"from {least} to {most:,}"
        raise ValueError(f"{option} must be a whole number {span}, not {value!r}.")


def check_fraction(option: str, value: object) -> None:
    """Refuse a `value` outside [0, 1)."""
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < 1:
        raise ValueError(f"{option} must be at least 0 and less than 1, not {value!r}.")


def check_positive(option: str, value: object, or_zero: bool = False) -> None:
    """Refuse a `value` that is not a finite number above zero."""
    finite = isinstance(value, numbers.Real) and math.isfinite(value)
    if not finite or not (value > 0 or (or_zero and value == 0)):  # type: ignore[operator]
        bound = "of 0 or more" if or_zero else "above 0"
        raise ValueError(f"{option} must be a number {bound}, not {value!r}.")


def check_flag(option: str, value: object) -> None:
    if not isinstance(value, bool):
        raise ValueError(f"{option} must be true or false, not {value!r}.")


def check_text(number: int, text: object) -> None:
    if not isinstance(text, str):
        raise TypeError(
            f"Sentence {number:,} is a {type(text).__name__} ({text!r:.40}), not a string. "
            'Give "" for an empty row.'
        )
    if len(text) > MAX_TEXT_CHARACTERS:
        raise ValueError(
            f"Text {number:,} has {len(text):,} characters, and the limit is "
            f"{MAX_TEXT_CHARACTERS:,}. Split it."
        )


def check_sentence(number: int, text: str) -> None:
    check_text(number, text)
    if len(text.encode()) > MAX_SENTENCE_BYTES:
        raise ValueError(
            f"Sentence {number:,} is longer than the limit of 1 MB (and of 1,024 tokens "
            "to translate or score). Split it into sentences."
        )
