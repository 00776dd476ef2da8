"""Any text as one field of one line, and back.

What would break a record is written as a hexadecimal character reference: a tab is `&#x9;`.
Moses's own decimal references, such as `&#124;`, are text like any other.
"""

import re

_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff"
_REFERENCE = re.compile(r"&#x([0-9A-F]{1,4});")
_UNSAFE_IN_TEXT = re.compile(rf"[{_CONTROLS}]|\|{{3,}}|\|(?=\d+-\d+\|)|\A\s|\s\Z|&(?=#x)")
_UNSAFE_IN_NAME = re.compile(rf'[{_CONTROLS}\s|=,;"]|&(?=#x)')
_OPENS_A_FORMULA = re.compile(r"\A[-+=@]")


def _references(match: re.Match[str]) -> str:
    return "".join(f"&#x{ord(character):X};" for character in match[0])


def escape_text(text: str) -> str:
    return _UNSAFE_IN_TEXT.sub(_references, text)


def escape_name(name: str) -> str:
    """For an id or a feature's name, which must also be one word."""
    return _UNSAFE_IN_NAME.sub(_references, name)


def escape_cell(text: str) -> str:
    """For a table, in which a spreadsheet would run a text that opens like a formula."""
    return _OPENS_A_FORMULA.sub(_references, escape_text(text))


def _character(match: re.Match[str]) -> str:
    character = chr(int(match[1], 16))
    opens_a_formula = match.start() == 0 and _OPENS_A_FORMULA.match(character)
    is_ours = character == "&" or _UNSAFE_IN_NAME.match(character) or opens_a_formula
    return character if is_ours else match[0]


def unescape(field: str) -> str:
    return _REFERENCE.sub(_character, field)
