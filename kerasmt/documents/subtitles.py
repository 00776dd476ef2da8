"""SubRip subtitles. A sentence is translated whole, and shared out among its lines and cues."""

import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import regex

from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.subtitles import STYLE, read_cues
from kerasmt.documents.passages import Opened, Passage, as_bytes, whole_text
from kerasmt.prose.layout import divide, ends_a_sentence

_BEFORE = regex.compile(rf"(?:{STYLE}|[\s♪♫–-])*+")
_AFTER = regex.compile(rf"(?r)(?:{STYLE}|[\s♪♫])*+")
_DOTS = ("...", "…")
_ASIDE = re.compile(r"^[\[(].*[\])]$")
_LONGEST_PAUSE = timedelta(seconds=2)
_MOST_LINES = 8


class _Line(NamedTuple):
    cue: int
    before: str
    words: str
    after: str

    @classmethod
    def of(cls, cue: int, line: str) -> "_Line":
        before = _BEFORE.match(line)[0]
        after = _AFTER.match(line[len(before) :])[0]
        words = line[len(before) : len(line) - len(after)]
        if re.search(STYLE, words):  # the other half of a tag at an end may be in the middle
            return cls(cue, "", line, "")
        return cls(cue, before, words, after)


def _goes_on(line: _Line, following: _Line, cues: list[Any]) -> bool:
    is_new_speaker = bool(re.search("[–-]", re.sub(STYLE, "", following.before)))
    is_late = cues[following.cue].start - cues[line.cue].end > _LONGEST_PAUSE
    is_aside = any(not one.words or _ASIDE.match(one.words) for one in (line, following))
    if is_new_speaker or is_late or is_aside:
        return False
    if line.words.endswith(_DOTS):
        return following.words.lstrip(".… ")[:1].islower()
    return not ends_a_sentence(re.sub(STYLE, "", line.words))


def _sentences(cues: list[Any]) -> Iterator[list[_Line]]:
    run: list[_Line] = []
    for index, cue in enumerate(cues):
        for line in (_Line.of(index, text) for text in cue.content.split("\n")):
            if run and (len(run) == _MOST_LINES or not _goes_on(run[-1], line, cues)):
                yield run
                run = []
            run.append(line)
    yield from [run] if run else []


def _joined(run: list[_Line]) -> str:
    """Without the dots that only lead from one cue to the next."""
    text = "\n".join(line.words for line in run)
    return re.sub(r"(?:\.{3}|…)?\n(?:\.{3}|…)?", " ", text)


def open_subtitles(document: Document, encoding: str, destination: Path, language: str) -> Opened:
    import srt

    cues = read_cues(document, encoding)
    runs = list(_sentences(cues))

    def write(translations: list[str]) -> bytes:
        contents: list[list[str]] = [[] for _ in cues]
        for run, translation in zip(runs, translations, strict=True):
            parts = divide(translation, [line.words for line in run])
            for line, part in zip(run, parts, strict=True):
                lead = "..." * (line is not run[0] and line.words.startswith(_DOTS))
                trail = "..." * (line is not run[-1] and line.words.endswith(_DOTS))
                # If the words run out, a cue must still show something.
                words = (
                    lead + part + trail
                    if part
                    else "..." * bool(line.words and not contents[line.cue])
                )
                if shown := line.before + words + line.after:
                    contents[line.cue].append(shown)
        for cue, lines in zip(cues, contents, strict=True):
            cue.content = "\n".join(lines)
        ending = "\r\n" if "\r\n" in whole_text(document, encoding) else "\n"
        return as_bytes(srt.compose(cues, reindex=False, strict=False, eol=ending), document)

    places = (f"cue {cues[run[0].cue].index or run[0].cue + 1}" for run in runs)
    return Opened(list(map(Passage, places, map(_joined, runs))), write)
