"""Plain text."""

import re

from kerasmt.corpora.errors import CorpusError
from kerasmt.documents.codes import Later
from kerasmt.documents.job import File, Job, Writer

# No sentence runs over these, so the parts can be translated and reported on apart.
_SAFE_BREAK = re.compile(r"((?<=[.!?]) *+(?>\r\n?|\n)(?![ \t]*+[a-z])|\n\r?\n|\r\r(?!\n))")


def open_plain(file: File, job: Job) -> Writer:
    text = file.text()
    if "\0" in text:
        raise CorpusError(f"{file.name} holds NUL characters, and so is not plain text.")
    parts: list[Later] = []
    line, line_end = 1, "\n" if "\n" in text else "\r"
    for part in _SAFE_BREAK.split(text):
        blank_lines = part.count(line_end) - part.lstrip().count(line_end)
        parts.append(job.add(f"line {line + blank_lines:,}", part).spelt if part.strip() else part)
        line += part.count(line_end)
    return file.writer(parts)
