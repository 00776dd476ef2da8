"""SubRip subtitles, through the srt library."""

import re
from collections.abc import Iterator
from typing import Any

from kerasmt.corpora.errors import CorpusError, excerpt
from kerasmt.corpora.files import Document
from kerasmt.corpora.lines import document_lines
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

STYLE = r"</?(?:[biu]|font)\b[^<>]*>|\{\\[^{}]*\}"

_LEAST_OVERLAP = 0.5  # of the shorter cue
_MOST_CUES = 4  # a side


def read_cues(document: Document, encoding: str) -> list[Any]:
    import srt

    text = "".join(f"{line}\n" for line in document_lines(document, encoding))
    try:
        cues = list(srt.parse(text))
    except srt.SRTParseError as error:
        _refuse(document, text, error.expected_start, error.unmatched_content)
    for cue in cues:  # the library takes a cue with broken times for more of the one before
        if stray := re.search(r"^.*\d:\d.*-->.*", cue.content, re.MULTILINE):
            _refuse(document, text, text.index(stray[0]), stray[0])
    return cues


def _refuse(document: Document, text: str, position: int, content: str) -> None:
    line = text.count("\n", 0, position) + 1
    raise CorpusError(
        f"{document.name}, line {line:,}: {excerpt(content.strip())} is not a cue. Each needs "
        "times such as 00:00:01,000 --> 00:00:02,500."
    ) from None


def spoken_text(*cues: Any) -> str:
    lines = (re.sub(STYLE, "", line).strip() for cue in cues for line in cue.content.split("\n"))
    return " ".join(filter(None, lines))


def _coincide(one: Any, other: Any) -> bool:
    overlap = min(one.end, other.end) - max(one.start, other.start)
    return overlap >= _LEAST_OVERLAP * min(one.end - one.start, other.end - other.start)


def joined_by_times(
    source: Document, target: Document, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    """A pair is a run of cues on each side that coincide, such as two short ones and a long one."""
    cues = sorted(
        (
            (cue, side)
            for side, document in enumerate((source, target))
            for cue in read_cues(document, encoding)
            if spoken_text(cue)
        ),
        key=lambda each: each[0].start,
    )
    groups: list[tuple[list[Any], list[Any]]] = []
    for cue, side in cues:
        if not (groups and any(_coincide(cue, other) for other in groups[-1][1 - side][-2:])):
            groups.append(([], []))
        groups[-1][side].append(cue)
    paired = [sides for sides in groups if all(0 < len(side) <= _MOST_CUES for side in sides)]
    left_out = len(cues) - sum(len(side) for sides in paired for side in sides)
    if 2 * left_out > len(cues):
        raise CorpusError(
            f"{left_out:,} of the {len(cues):,} cues of {source.name} and {target.name} coincide "
            "with none of the other's. Give subtitles that are timed for the same cut of one film."
        )
    report.skipped["cue with no partner"] += left_out
    return ((spoken_text(*sources), spoken_text(*targets)) for sources, targets in paired)
