"""Translating subtitles. A sentence is translated whole, and shared out among its cues."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from kerasmt.documents.codes import Codes, Half
from kerasmt.documents.cues import TAG, Cue
from kerasmt.documents.job import Job
from kerasmt.prose.codes import CLOSER, MARK, OPENER
from kerasmt.prose.layout import divide, ends_a_sentence

LINE_WIDTH = 42

_BEFORE = regex.compile(rf"(?:{TAG}|[\s♪♫#–-]|>>|&gt;&gt;)*+")
_AFTER = regex.compile(rf"(?r)(?:{TAG}|[\s♪♫–—]|---?)*+")
_LABEL = regex.compile(r"\p{Lu}[\w.'’#-]*+(?: [\p{Lu}\d(#][\w.'’)-]*+){0,2}: ?(?!\d)")
_NEW_SPEAKER = re.compile(r"<v\b|(?:^|[>}\s])[–-]|>>|&gt;|: ?")
_ASIDE = re.compile(r"[\[(].*[\])]")
_DOTS = ("...", "…")
_PAIR = re.compile(f"{OPENER}(.).*?{CLOSER}\\1")
_WORD = re.compile(rf"(?:{TAG}|« | (?=[?!:;»♪♫])|(?<![^\s>}}])[–♪♫-] |[^ ])++")
_LONGEST_PAUSE = 2  # seconds
_MOST_TURNS = 6


class _Turn(NamedTuple):
    """What one speaker says in one cue, between its marks, tags and label."""

    cue: Cue
    before: str
    words: str
    after: str

    @classmethod
    def of(cls, cue: Cue, text: str, speakers: set[str]) -> "_Turn":
        start = _BEFORE.match(text).end()
        if (label := _LABEL.match(text, start)) and label[0].strip() in speakers:
            start = _BEFORE.match(text, label.end()).end()
        end = max(_AFTER.match(text).start(), start)
        # The other half of a tag at an end may be in the middle.
        for name in set(re.findall(r"</?([bisuc]|font)\b", text[start:end])):
            if f"<{name}" in text[:start]:
                start = text.rindex(f"<{name}", 0, start)
            if f"</{name}>" in text[end:]:
                end = text.index(f"</{name}>", end) + len(f"</{name}>")
        return cls(cue, text[:start], text[start:end], text[end:])

    @property
    def said(self) -> str:
        return self.cue.visible(self.words)

    def is_apart_from(self, following: "_Turn") -> bool:
        """A caption in capitals, a sound, a song or an interruption is no part of what follows."""
        return bool(
            _NEW_SPEAKER.search(following.before)
            or re.search("[♪♫–—]|--", self.after)
            or re.search("[♪♫]", following.before)
            or any(not one.said or _ASIDE.fullmatch(one.said) for one in (self, following))
            or (self.said.isupper() != following.said.isupper() and len(self.said) > 3)
        )

    def runs_on_to(self, following: "_Turn") -> bool:
        pause, first = following.cue.start - self.cue.end, following.said.lstrip(".… ")
        is_sung = re.search("[♪♫]", self.before + following.after)
        if self.cue is following.cue or is_sung or pause > _LONGEST_PAUSE:
            return False
        if self.is_apart_from(following) or not first:
            return False
        if self.said.endswith(_DOTS):
            return first[0].islower()
        # A capital begins a new sentence, unless the words before it cannot end one.
        is_new = first.split()[0].istitle() and not re.match(r"I\b", first)
        is_open = re.search(r"(,|\b[a-z]{1,4})$", self.said)
        return not ends_a_sentence(self.said) and bool(is_open or not is_new)


def _speakers(cues: Sequence[Cue]) -> set[str]:
    """A label is in capitals, or it comes again. "Listen:" does neither."""
    lines = (line for cue in cues for line in cue.text.split("\n"))
    found = (_LABEL.match(line, _BEFORE.match(line).end()) for line in lines)
    counts = Counter(label[0].strip() for label in found if label)
    return {label for label, count in counts.items() if label.isupper() or count > 1}


def _turns(cue: Cue, speakers: set[str]) -> list[_Turn]:
    lines = re.sub(r"</([biu])> *\n<\1>(?![–-])", "\n", cue.text).split("\n")
    turns = [_Turn.of(cue, line, speakers) for line in lines]
    starts = [at for at in range(1, len(lines)) if turns[at - 1].is_apart_from(turns[at])]
    return [
        _Turn.of(cue, " ".join(map(str.strip, lines[start:end])), speakers)
        for start, end in itertools.pairwise([0, *starts, len(lines)])
    ]


def _coded(turn: _Turn, codes: Codes) -> str:
    parts: list[str | Half] = []
    for at, part in enumerate(re.split(f"({TAG})", turn.words)):
        if at % 2 == 0:
            parts.append(codes.plain(turn.cue.unescape(part)))
        elif name := re.match(r"<(/?)([A-Za-z]+)", part):
            parts.append(Half(not name[1], name[2].lower(), part))
        else:
            parts.append(codes.add(MARK, part))
    return codes.joined(parts)


def _wrapped(text: str, cue: Cue) -> list[str]:
    """In as few lines as it can be, and those as even as they can be."""
    words = [(word, len(cue.visible(word))) for word in _WORD.findall(text)]

    def lines(width: int) -> list[str]:
        found, room = list[str](), -1
        for word, size in words:
            found += [f"{found.pop()} {word}" if size < room else word]
            room = room - size - 1 if size < room else width - size
        return found

    fewest = len(lines(LINE_WIDTH))
    least = min(sum(size for _, size in words) // max(fewest, 1), LINE_WIDTH)
    return next(one for one in map(lines, range(least, LINE_WIDTH + 1)) if len(one) <= fewest)


class _Sentence:
    def __init__(self, turns: list[_Turn], job: Job) -> None:
        self.turns, codes = turns, Codes()
        text = "\n".join(_coded(turn, codes) for turn in turns)
        # Dots that only lead from one cue to the next are not shown.
        self._sources = re.split(r"(?:\.{3}|…)?\n(?:\.{3}|…)?", text)
        self.passage = job.add(f"cue {turns[0].cue.number:,}", " ".join(self._sources), codes)

    def parts(self) -> Iterator[str]:
        """One for each turn. A pair of tags stays within one."""
        passage, last = self.passage, len(self.turns) - 1
        text = _PAIR.sub(lambda pair: pair[0].replace(" ", "\0"), passage.translation)
        parts = divide(text, self._sources)
        for at, (turn, part) in enumerate(zip(self.turns, parts, strict=True)):
            words = passage.codes.spelt(part.replace("\0", " "), turn.cue.escape)
            lead = "..." * (at > 0 and turn.words.startswith(_DOTS))
            trail = "..." * (at < last and turn.words.endswith(_DOTS))
            # If the words run out, a cue must still show something.
            yield (
                turn.before
                + (lead + words + trail if part else "..." * bool(turn.words))
                + turn.after
            )


def translated_cues(cues: Sequence[Cue], job: Job) -> Callable[[], list[str]]:
    """What gives the new text of each, once the job's passages are translated."""
    speakers, runs = _speakers(cues), list[list[_Turn]]()
    for turn in (turn for cue in cues for turn in _turns(cue, speakers)):
        if runs and len(runs[-1]) < _MOST_TURNS and runs[-1][-1].runs_on_to(turn):
            runs[-1].append(turn)
        else:
            runs.append([turn])
    sentences = [_Sentence(run, job) for run in runs]

    def texts() -> list[str]:
        lines: dict[int, list[str]] = {id(cue): [] for cue in cues}
        changed = set()
        for sentence in sentences:
            for turn, part in zip(sentence.turns, sentence.parts(), strict=True):
                lines[id(turn.cue)] += _wrapped(part, turn.cue)
                changed |= {id(turn.cue)} if sentence.passage.is_changed else set()
        return ["\n".join(lines[id(cue)]) if id(cue) in changed else cue.text for cue in cues]

    return texts
