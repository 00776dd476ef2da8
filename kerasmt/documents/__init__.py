"""Documents and catalogues: translating one into the same format, and reading its pairs.

A format is parsed, never matched. The prose layer gets only plain text and opaque codes.
"""

from kerasmt.documents.formats import EXTENSIONS
from kerasmt.documents.pairs import read_parallel, read_text
from kerasmt.documents.translating import translate_file

__all__ = ["EXTENSIONS", "read_parallel", "read_text", "translate_file"]
