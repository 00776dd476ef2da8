"""WebVTT, by the blocks of its specification. The libraries for it rewrite what is not a cue."""

import functools
import html
import re

from kerasmt.corpora.errors import CorpusError
from kerasmt.documents.cues import Cue, not_a_cue
from kerasmt.documents.job import File, Job, Writer, with_line_ends_of, with_line_feeds
from kerasmt.documents.subtitles import translated_cues
from kerasmt.prose.spans import edited

_TIME = r"((?:\d+:)?\d\d?:\d\d?\.\d{1,3})"  # some meeting programs leave out the zeros
# A block ends at an empty line, or at the next times.
_BLOCK = re.compile(
    rf"^(?:(?!.*-->).+\n)?[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}.*\n?(?P<text>(?:(?!.*-->).+\n?)*+)"
    r"|(?P<other>\AWEBVTT|^(?:NOTE|STYLE|REGION)\b).*\n?(?:(?!.*-->).+\n?)*+|\S",
    re.MULTILINE,
)
_LANGUAGE = re.compile(r"^Language: *(\S+)", re.MULTILINE)


def _seconds(time: str) -> float:
    return functools.reduce(lambda total, part: 60 * total + float(part), time.split(":"), 0.0)


def _placed_cues(text: str, name: str) -> list[tuple[int, Cue]]:
    """Each with the place where its text starts."""
    if not re.match(r"WEBVTT(?!\S)", text):
        raise CorpusError(f"{name}, line 1: a WebVTT file begins with WEBVTT.")
    escape, cues = functools.partial(html.escape, quote=False), list[tuple[int, Cue]]()
    for block in _BLOCK.finditer(text):
        if block["text"] is not None:
            times, words = map(_seconds, block.group(1, 2)), block["text"].rstrip()
            cue = Cue(len(cues) + 1, next(times), next(times), words, html.unescape, escape)
            cues.append((block.start("text"), cue))
        elif not block["other"]:
            raise not_a_cue(name, text, block.start(), "00:01.000 --> 00:02.500")
    return cues


def read_cues(text: str, name: str) -> list[Cue]:
    return [cue for _, cue in _placed_cues(text, name)]


def open_webvtt(file: File, job: Job) -> Writer:
    text = with_line_feeds(source := file.text())
    cues = _placed_cues(text, file.name)
    stated = _LANGUAGE.search(text.partition("\n\n")[0])  # in the header, as YouTube writes it
    job.states(file.name, source=stated[1] if stated else "")
    texts = translated_cues([cue for _, cue in cues], job)

    def write() -> str:
        edits = [
            (at, at + len(cue.text), new) for (at, cue), new in zip(cues, texts(), strict=True)
        ]
        edits += [(*stated.span(1), job.target)] if stated and job.target else []
        return with_line_ends_of(source, edited(text, edits))

    return file.writer(write)
