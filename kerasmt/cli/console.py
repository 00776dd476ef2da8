"""Results go to standard output and progress to standard error. Users' text stays text."""

import json
import re
import sys

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_RECORD_BREAKS = re.compile(r"\r\n|[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")
# JSON allows these as they are, but a terminal obeys them or a line reader breaks at them.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    """Spell out the control characters, which a terminal would obey."""
    return _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def one_line(text: str) -> str:
    """Make `text` one field of one line: tabs and line breaks become spaces."""
    return printable(_RECORD_BREAKS.sub(" ", text))


def json_line(value: object) -> str:
    line = json.dumps(value, ensure_ascii=False)
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def report(message: str) -> None:
    """Tell the user of progress or of a doubt."""
    print(one_line(message), file=sys.stderr, flush=True)
