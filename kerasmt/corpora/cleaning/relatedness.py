"""Which pairs do not translate each other, by the words that the other pairs put together.

Each word has a best partner on the other side, by Dice's coefficient with its own pair left out.
How good that partner is, in true pairs and in shuffled ones, gives the word's evidence. IBM 1
would not do: it lets a pair's rare words explain whatever stands opposite them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np

from kerasmt.corpora.storage import Pair

Stems = tuple[list[str], list[str]]  # of a source and of its target

MOST_PAIRS = 50_000  # to learn from, so that a count fits in 16 bits

_STEMS = 6000  # a side
_MOST_WORDS = 80
_PAIRS_AT_ONCE = 500
_MOST_TO_CALIBRATE = 15_000
_STEM = re.compile(
    r"([\u2e80-\u9fff]|[\u0e00-\u17ff]{1,2})|([^\W\u2e80-\u9fff]{1,5})[^\W\u2e80-\u9fff]*|([?!:(%])"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_DICE_BOUNDS = np.array([0.01, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 1.01])
_COUNT_BOUNDS = 2 ** np.arange(0, 16)
_BINS = (len(_DICE_BOUNDS) + 1) * (len(_COUNT_BOUNDS) + 1)
_MOST_UNRELATED = 0.6  # beyond this share, it is the method that has failed
# A few unrelated pairs say little of their share. So the threshold always catches this much of the
# shuffled pairs, unless that would take more than this much of the corpus.
_LEAST_RECALL, _MOST_DOUBTED = 0.75, 0.03


def _stems(text: str) -> list[str]:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", text[:2000].lower()))
    return list(dict.fromkeys(map("".join, _STEM.findall(plain))))[:_MOST_WORDS]


class _Words:
    """One side of some pairs, end to end. Id 0 is any stem that is too rare to count."""

    def __init__(self, texts: Sequence[list[str]], ids: dict[str, int]) -> None:
        self.lengths = np.array(list(map(len, texts)))
        self.pairs = np.repeat(np.arange(len(texts)), self.lengths)
        self.ids = np.fromiter(map(ids.get, chain.from_iterable(texts), repeat(0)), np.int32)

    def within(self, other: "_Words") -> np.ndarray:
        """Which of the words that count are also in the other's text of the same number."""
        mine, theirs = (words.pairs * (_STEMS + 1) + words.ids for words in (self, other))
        return np.isin(mine, theirs, kind="table") & (self.ids > 0)


def _cells(sources: _Words, targets: _Words) -> tuple[np.ndarray, np.ndarray]:
    """The places of every source word and every target word of the same pair."""
    widths = targets.lengths[sources.pairs]
    rows = np.repeat(np.arange(len(widths)), widths)
    firsts = (np.cumsum(targets.lengths) - targets.lengths)[sources.pairs]
    return rows, np.arange(len(rows)) + (firsts - (np.cumsum(widths) - widths))[rows]


class Relatedness:
    def __init__(self, sample: Sequence[Pair]) -> None:
        stems = [(_stems(source), _stems(target)) for source, target in sample]
        self._ids, self._counts = [], []
        for side in zip(*stems, strict=True):
            common = Counter(chain.from_iterable(side)).most_common(_STEMS)
            self._ids.append({stem: at for at, (stem, _) in enumerate(common, 1)})
            self._counts.append(np.array([0, *(count for _, count in common)], np.float32))
        self._together = np.zeros([len(counts) for counts in self._counts], np.uint16)
        for start in range(0, len(stems), _PAIRS_AT_ONCE):
            sources, targets = self._sides(stems[start : start + _PAIRS_AT_ONCE])
            rows, columns = _cells(sources, targets)
            flat = (sources.ids * self._together.shape[1])[rows] + targets.ids[columns]
            np.add.at(self._together.ravel(), flat, np.uint16(1))  # it is slow with two indices
        self._together[0], self._together[:, 0] = 0, 0
        self._calibrate(stems[:: 1 + len(stems) // _MOST_TO_CALIBRATE])

    def _sides(self, stems: Sequence[Stems]) -> list[_Words]:
        return list(map(_Words, zip(*stems, strict=True), self._ids))

    def _bins(self, stems: list[Stems], *left_out: list[Stems]) -> tuple[np.ndarray, np.ndarray]:
        """For each word of both sides: its pair, and a bin for its count and its best partner.

        A pair must not vouch for itself, so `left_out` has the counted pairs that it was made of.
        """
        found = []
        for start in range(0, len(stems), _PAIRS_AT_ONCE):
            part = stems[start : start + _PAIRS_AT_ONCE]
            sides = self._sides(part)
            places = _cells(*sides)
            counts = [counts[side.ids] for counts, side in zip(self._counts, sides, strict=True)]
            together = self._together[sides[0].ids[places[0]], sides[1].ids[places[1]]]
            for counted in left_out:
                made_of = counted[start : start + len(part)]
                own = list(
                    map(_Words.within, sides, sides if made_of == part else self._sides(made_of))
                )
                counts = [counts[0] - own[0], counts[1] - own[1]]
                together -= own[0][places[0]] & own[1][places[1]]
            dice = together / (counts[0][places[0]] + counts[1][places[1]] + 1) * 2
            for at, side in enumerate(sides):
                best = np.zeros(len(side.ids), np.float32)
                np.maximum.at(best, places[at], dice)
                shared = (map(set(pair[1 - at]).__contains__, pair[at]) for pair in part)
                best[np.fromiter(chain.from_iterable(shared), bool)] = (
                    2  # a name, a number or a cognate
                )
                row = np.digitize(counts[at], _COUNT_BOUNDS) * (len(_DICE_BOUNDS) + 1)
                found.append((start + side.pairs, row + np.digitize(best, _DICE_BOUNDS)))
        pairs, bins = map(np.concatenate, zip(*found, strict=True))
        return pairs, bins

    def _calibrate(self, stems: list[Stems]) -> None:
        """Take the threshold at which, going by the shuffled pairs, half of what goes is wrong."""
        count, draws = len(stems), np.random.default_rng(0).random(len(stems))
        stems = [stems[at] for at in np.argsort([len(target) for _, target in stems] + draws)]
        alike = stems[1:] + stems[:1]
        shuffled = [(one[0], other[1]) for one, other in zip(stems, alike, strict=True)]
        real, false = self._bins(stems, stems), self._bins(shuffled, stems, alike)
        by_chance, kept = _shares(false[1]), np.ones(count, bool)
        for _ in range(2):
            self._evidence = np.log(_shares(real[1][kept[real[0]]]) / by_chance).ravel()
            scores, chance = (np.bincount(p, self._evidence[k], count) for p, k in (real, false))
            share = 2 * np.mean(scores <= np.median(chance))
            ranked = np.sort(scores)
            wrong = share * np.searchsorted(np.sort(chance), ranked, side="right")
            gains = 2 * wrong - np.arange(1, count + 1)
            least = min(np.quantile(chance, _LEAST_RECALL), np.quantile(scores, _MOST_DOUBTED))
            self._threshold = min(max(ranked[gains.argmax()], least), 0)
            self.can_tell = bool(share < _MOST_UNRELATED)
            kept = scores >= self._threshold

    def judge(self, pairs: Sequence[Pair], in_sample: np.ndarray) -> np.ndarray:
        """Which pairs are unrelated."""
        stems = [(_stems(source), _stems(target)) for source, target in pairs]
        counted = [pair if seen else ([], []) for pair, seen in zip(stems, in_sample, strict=True)]
        owners, bins = self._bins(stems, counted)
        return np.bincount(owners, self._evidence[bins], len(pairs)) < self._threshold


def _shares(bins: np.ndarray) -> np.ndarray:
    """How often each grade of partner comes, among words that are equally common."""
    counts = np.bincount(bins, minlength=_BINS).reshape(-1, len(_DICE_BOUNDS) + 1) + 2.0
    return counts / counts.sum(axis=1, keepdims=True)
