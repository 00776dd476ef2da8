"""Java's properties files, through javaproperties."""

import re
from collections import defaultdict
from typing import Any

from kerasmt.corpora.errors import CorpusError
from kerasmt.documents.directives import GUESSED, JAVA
from kerasmt.documents.job import File, Job, Writer
from kerasmt.documents.messages import Messages

_KEY = re.compile(r"\s*+(?:\\.|[^\\\s=:])*+[ \t\f]*+[=:]?[ \t\f]*+", re.DOTALL)
_IS_MESSAGE_FORMAT = re.compile(r"(?<![{$])\{\d+ *[,}]|''")


def _parsed(file: File) -> list[Any]:
    """Its entries, comments and blank lines, each with its source."""
    import javaproperties

    try:
        return list(javaproperties.parse(file.text()))
    except javaproperties.InvalidUEscapeError as error:
        raise CorpusError(f"{file.name} is not a properties file: {error}.") from None


def messages(file: File) -> dict[object, str]:
    return {line.key: line.value for line in _parsed(file) if hasattr(line, "key")}


def _escaped(text: str, is_ascii: bool) -> str:
    """Only a key needs its spaces and separators escaped."""
    import javaproperties

    escaped = javaproperties.escape(text, ensure_ascii=is_ascii)
    return re.sub(r"(\A\\ |\\\\)|\\([ #!=:])", lambda one: one[1] or one[2], escaped)


def open_properties(file: File, job: Job) -> Writer:
    like = file.existing or file
    lines, done = _parsed(file), messages(file.existing) if file.existing else {}
    entries = [line for line in lines if hasattr(line, "key")]
    reader, new = Messages(job, (entry.value for entry in entries)), {}
    for entry in entries:
        if done.get(entry.key):
            job.kept += 1
        else:
            syntax = JAVA if _IS_MESSAGE_FORMAT.search(entry.value) else GUESSED
            new[entry.key] = entry, reader.add(f"key {entry.key}", entry.value, syntax)
    # Java 8 reads these files as Latin-1, and every version reads escapes.
    is_ascii = like.text().isascii() or like.encoding != "utf-8"
    line_end = "\r\n" if "\r\n" in like.text() else "\n"

    def spelt(line: Any) -> str:
        entry, message = new.get(getattr(line, "key", None), (line, None))
        if message is None or message.text == entry.value:
            return entry.source
        end = entry.source[len(entry.source.rstrip("\r\n")) :]
        return _KEY.match(entry.source)[0] + _escaped(message.text, is_ascii) + end  # type: ignore[index]

    def write() -> str:
        if not file.existing:
            return "".join(map(spelt, lines))
        after, comments, last = defaultdict[str | None, list](list), list[Any](), None
        for line in lines:  # a new entry comes with its comments, after the one that it follows
            comments.append(line)
            if hasattr(line, "key"):
                last = line.key if line.key in done else last
                after[last] += comments * (line.key not in done)
                comments = []
        merged = []
        for line in _parsed(file.existing):
            key = getattr(line, "key", None)
            merged += [line] if key is None else [*after.pop(None, ()), line, *after.pop(key, ())]
        merged += after.pop(None, ())
        return "".join(spelt(line).rstrip("\r\n") + line_end for line in merged)

    return like.writer(write)
