"""A released path to `kerasmt.rescoring.nbest`."""

from kerasmt.rescoring.nbest import (
    Hypothesis,
    NBestList,
    NBestLists,
    format_nbest_line,
    read_nbest,
    read_references,
    write_nbest,
)

__all__ = [
    "Hypothesis",
    "NBestList",
    "NBestLists",
    "format_nbest_line",
    "read_nbest",
    "read_references",
    "write_nbest",
]
