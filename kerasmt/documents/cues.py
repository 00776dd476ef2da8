"""The cues of subtitles in any format, and pairing those of two languages by their times."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

TAG = r"</?(?i:[bisucv]|font|lang|ruby|rt)\b[^<>]*+>|<[\d:.]++>|\{\\[^{}]*+\}"

_LEAST_OVERLAP = 0.5  # of the shorter cue
_MOST_CUES = 4  # a side


class Cue(NamedTuple):
    number: int
    start: float
    end: float
    text: str
    unescape: Callable[[str], str] = str
    escape: Callable[[str], str] = str

    def visible(self, text: str) -> str:
        return self.unescape(re.sub(TAG, "", text))


def spoken_text(*cues: Cue) -> str:
    lines = (cue.visible(line).strip() for cue in cues for line in cue.text.split("\n"))
    return " ".join(filter(None, lines))


def _coincide(one: Cue, other: Cue) -> bool:
    overlap = min(one.end, other.end) - max(one.start, other.start)
    return overlap >= _LEAST_OVERLAP * min(one.end - one.start, other.end - other.start)


def joined_by_times(sides: list[list[Cue]], names: list[str], report: ReadReport) -> Iterator[Pair]:
    """A pair is a run of cues on each side that coincide, such as two short ones and a long one."""
    report.format, report.columns = "subtitles", names
    cues = [(cue, side) for side, own in enumerate(sides) for cue in own if spoken_text(cue)]
    groups: list[tuple[list[Cue], list[Cue]]] = []
    for cue, side in sorted(cues, key=lambda each: each[0].start):
        if not (groups and any(_coincide(cue, other) for other in groups[-1][1 - side][-2:])):
            groups.append(([], []))
        groups[-1][side].append(cue)
    paired = [group for group in groups if all(0 < len(side) <= _MOST_CUES for side in group)]
    left_out = len(cues) - sum(len(side) for group in paired for side in group)
    if 2 * left_out > len(cues):
        raise CorpusError(
            f"{left_out:,} of the {len(cues):,} cues of {' and '.join(names)} coincide with none "
            "of the other's. Give subtitles that are timed for the same cut of one film."
        )
    report.skipped["cue with no partner"] += left_out
    return ((spoken_text(*sources), spoken_text(*targets)) for sources, targets in paired)


def not_a_cue(name: str, text: str, position: int, example: str) -> CorpusError:
    start = len(text) - len(text[position:].lstrip())
    line, content = text.count("\n", 0, start) + 1, text[start:].partition("\n")[0]
    return CorpusError(
        f"{name}, line {line:,}: {content[:40]!r} is not a cue. Each needs times such as {example}."
    )
