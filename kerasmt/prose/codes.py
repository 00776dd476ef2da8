"""Opaque codes, which stand in a document's text for its tags, fields and placeholders.

A code is two private-use characters: its kind, and its number. It comes out as it went in.
"""

import re

WORD = "\ue040"  # a word of its sentence, as a field is
COUNT = "\ue041"  # a word that is a number
MARK = "\ue042"  # no word, as a bookmark is not
PICTURE = "\ue043"  # a mark, unless it stands between words
OPENER, CLOSER = "\ue044", "\ue045"  # a pair of marks, which have one number
BREAK = "\ue046"  # it ends a sentence
_SAMPLES = 0xE100  # counts that the model is shown as 0 to 255

KINDS = "\ue040-\ue046\ue100-\ue1ff"
NUMBERS = "\U000f0000-\U0010ffff"
CODE = re.compile(f"([{KINDS}][{NUMBERS}])")
MOST_CODES = 0x20000


def code(kind: str, number: int) -> str:
    return kind + chr(0xF0000 + number)


def count_like(sample: int) -> str:
    """The kind of a count whose words must agree with `sample`."""
    return chr(_SAMPLES + sample)


def sample_of(text: str) -> str:
    """The digits to show for `text`, if it is such a count."""
    is_count = CODE.fullmatch(text) and ord(text[0]) >= _SAMPLES
    return str(ord(text[0]) - _SAMPLES) if is_count else ""


def is_word(code: str) -> bool:
    return not MARK <= code[0] <= BREAK
