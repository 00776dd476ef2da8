"""The error that every reader raises, and the wording that its messages share."""

from collections.abc import Iterable

COLUMNS_OPTION = "columns=(A, B) or --columns A B"


class CorpusError(ValueError):
    """A fault in a user's text. The message names the file, the line and the remedy."""


def excerpt(value: object, width: int = 40) -> str:
    """A short quotation of `value`, with its control characters spelt out."""
    if isinstance(value, str):
        return repr(value if len(value) <= width else value[:width] + "…")
    text = repr(value)
    return text if len(text) <= width else text[:width] + "…"


def listing(names: Iterable[object], most: int = 20) -> str:
    """The first few of `names`, quoted."""
    quoted = [excerpt(name, width=80) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
