"""The figures that show a bad corpus before any time is spent training on it."""

from array import array
from dataclasses import dataclass

import numpy as np

from kerasmt.corpora.corpus import ParallelCorpus
from kerasmt.corpora.shifts import Shift, find_shift, look_unrelated

IMPLAUSIBLE_RATIO = 3
PERCENTILES = (0, 25, 50, 75, 95, 100)
# Added to each length, so that "Hi." beside "Bonjour à tous." is not a large ratio.
_SLACK = 10
# Questions show a shift where lengths cannot, in a corpus that is sorted by length.
_QUESTION_MARKS = ("?", "？", "؟")
_QUESTION_WEIGHT = np.float32(0.5)


@dataclass(frozen=True)
class Findings:
    """Pairs are named by their index."""

    blank: list[int]
    duplicates: int
    repeated_sources: int
    untranslated: int
    implausible: list[int]  # the worst first
    words: list[list[int]]  # for each side, at each of the PERCENTILES
    characters: list[list[int]]
    shift: Shift | None
    unrelated: bool


def inspect_corpus(corpus: ParallelCorpus) -> Findings:
    """One pass, which keeps a few numbers for each pair and none of its text."""
    lengths, hashes, questions = array("i"), array("q"), array("b")
    for source, target in corpus:
        source, target = source.strip(), target.strip()
        lengths.extend((len(source), len(target), len(source.split()), len(target.split())))
        hashes.extend((hash(source), hash(target), hash((source, target))))
        questions.extend((source.endswith(_QUESTION_MARKS), target.endswith(_QUESTION_MARKS)))
    characters, words = np.split(np.asarray(lengths).reshape(-1, 4).T, 2)
    whole = characters.all(axis=0)
    sources, targets, pairs = np.asarray(hashes).reshape(-1, 3)[whole].T

    # Scripts differ in how many characters they need, so lengths are brought to one scale.
    means = characters.mean(axis=1, keepdims=True) + 1e-9
    sizes = np.log(characters * (means.max() / means) + _SLACK, dtype=np.float32)
    imbalance = np.abs(sizes[0] - sizes[1]) * whole
    implausible = np.flatnonzero(imbalance > np.log(IMPLAUSIBLE_RATIO))
    profiles = sizes + _QUESTION_WEIGHT * np.asarray(questions).reshape(-1, 2).T
    shift = find_shift(profiles[0], profiles[1])
    return Findings(
        blank=np.flatnonzero(~whole).tolist(),
        duplicates=len(pairs) - len(np.unique(pairs)),
        repeated_sources=len(sources) - len(np.unique(sources)),
        untranslated=int((sources == targets).sum()),
        implausible=implausible[np.argsort(-imbalance[implausible], kind="stable")].tolist(),
        words=_percentiles(words),
        characters=_percentiles(characters),
        shift=shift,
        unrelated=shift is None and look_unrelated(sizes[0], sizes[1]),
    )


def _percentiles(lengths: np.ndarray) -> list[list[int]]:
    return np.percentile(lengths, PERCENTILES, axis=1, method="nearest").T.tolist()
