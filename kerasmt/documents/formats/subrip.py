"""SubRip subtitles, through the srt library."""

import re
from typing import Any

from kerasmt.documents.cues import Cue, not_a_cue
from kerasmt.documents.job import File, Job, Writer, with_line_ends_of, with_line_feeds
from kerasmt.documents.subtitles import translated_cues

_TIMES = "00:00:01,000 --> 00:00:02,500"


def _parsed(text: str, name: str) -> list[Any]:
    import srt

    # The library's pattern takes time that grows with the square of a run of digits.
    if digits := re.search(r"(?<!\d)\d{200}", text):
        raise not_a_cue(name, text, digits.start(), _TIMES)
    try:
        cues = list(srt.parse(f"{text}\n"))
    except srt.SRTParseError as error:
        raise not_a_cue(name, text, error.expected_start, _TIMES) from None
    are_numbered = all(cue.index is not None for cue in cues) and any(cue.index for cue in cues)
    for number, cue in enumerate(cues, 1):
        cue.index, cue.content = cue.index if are_numbered else number, cue.content.rstrip()
        # The library takes a cue with broken times for more of the one before.
        if stray := re.search(r"^.*\d:\d.*-->.*", cue.content, re.MULTILINE):
            raise not_a_cue(name, text, text.index(stray[0]), _TIMES)
        # And so one with no times, as where a file is cut short.
        stray = re.search(r"\n\n(\d+) *$", cue.content, re.MULTILINE)
        if stray and stray[1] == str(cue.index + 1):
            raise not_a_cue(name, text, text.index(stray[0]), _TIMES)
    return cues


def _as_cue(one: Any) -> Cue:
    return Cue(one.index, one.start.total_seconds(), one.end.total_seconds(), one.content)


def read_cues(text: str, name: str) -> list[Cue]:
    return list(map(_as_cue, _parsed(text, name)))


def open_subrip(file: File, job: Job) -> Writer:
    import srt

    text = file.text()
    cues = _parsed(with_line_feeds(text), file.name)
    texts = translated_cues(list(map(_as_cue, cues)), job)

    def write() -> str:
        for cue, new in zip(cues, texts(), strict=True):
            cue.content = new
        return with_line_ends_of(text, srt.compose(cues, reindex=False, strict=False))

    return file.writer(write)
