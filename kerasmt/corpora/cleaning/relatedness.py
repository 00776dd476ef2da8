"""Which pairs do not translate each other, by the words that the other pairs put together.

Each word has a best partner on the other side, by Dice's coefficient with its own pair left out.
How good that partner is, in true pairs and in shuffled ones, gives the word's evidence. IBM 1
would not do: it lets a pair's rare words explain whatever stands opposite them.
"""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from kerasmt.corpora.storage import Pair

MOST_PAIRS = 50_000  # to learn from, so that a count fits in 16 bits

_STEMS = 6000  # a side
_MOST_WORDS = 80
_PAIRS_AT_ONCE = 500
_STEM = re.compile(
    r"([\u2e80-\u9fff]|[\u0e00-\u17ff]{1,2})|([^\W\u2e80-\u9fff]{1,5})[^\W\u2e80-\u9fff]*|([?!:(%])"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_DICE_BOUNDS = np.array([0.01, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 1.01])
_COUNT_BOUNDS = 2 ** np.arange(0, 16)
_KINDS = (len(_DICE_BOUNDS) + 1) * (len(_COUNT_BOUNDS) + 1)
_MOST_UNRELATED = 0.6  # beyond this share, it is the method that has failed


def _stems(text: str) -> list[str]:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", text[:2000].lower()))
    return list(dict.fromkeys(map("".join, _STEM.findall(plain))))[:_MOST_WORDS]


class _Words:
    """One side of some pairs, end to end. Id 0 is any stem that is too rare to count."""

    def __init__(self, texts: Sequence[list[str]], ids: dict[str, int]) -> None:
        self.lengths = np.array(list(map(len, texts)))
        self.pairs = np.repeat(np.arange(len(texts)), self.lengths)
        self.ids = np.array([ids.get(stem, 0) for text in texts for stem in text], np.int32)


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
            common = Counter(itertools.chain.from_iterable(side)).most_common(_STEMS)
            self._ids.append({stem: at for at, (stem, _) in enumerate(common, 1)})
            self._counts.append(np.array([0, *(count for _, count in common)], np.float32))
        self._together = np.zeros([len(counts) for counts in self._counts], np.uint16)
        for start in range(0, len(stems), _PAIRS_AT_ONCE):
            sources, targets = self._sides(stems[start : start + _PAIRS_AT_ONCE])
            rows, columns = _cells(sources, targets)
            np.add.at(self._together, (sources.ids[rows], targets.ids[columns]), np.uint16(1))
        self._together[0], self._together[:, 0] = 0, 0
        self._calibrate(stems)

    def _sides(self, stems: Sequence[tuple[list[str], list[str]]]) -> list[_Words]:
        return list(map(_Words, zip(*stems, strict=True), self._ids))

    def _kinds(
        self,
        stems: Sequence[tuple[list[str], list[str]]],
        words_seen: np.ndarray,
        pairs_seen: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each word of both sides: its pair, and a class of its count and its best partner."""
        found = []
        for start in range(0, len(stems), _PAIRS_AT_ONCE):
            part = stems[start : start + _PAIRS_AT_ONCE]
            sides = self._sides(part)
            places = _cells(*sides)
            counts = [
                np.maximum(counts[side.ids] - words_seen[start + side.pairs], 0)
                for counts, side in zip(self._counts, sides, strict=True)
            ]
            together = self._together[sides[0].ids[places[0]], sides[1].ids[places[1]]]
            together = together.astype(np.float32) - pairs_seen[start + sides[0].pairs][places[0]]
            dice = 2 * together / (counts[0][places[0]] + counts[1][places[1]] + 1)
            for at, side in enumerate(sides):
                best = np.zeros(len(side.ids), np.float32)
                np.maximum.at(best, places[at], dice)
                shared = ((stem in pair[1 - at]) for pair in part for stem in pair[at])
                best[np.fromiter(shared, bool, len(best))] = 2  # a name, a number or a cognate
                kind = np.digitize(counts[at], _COUNT_BOUNDS) * (len(_DICE_BOUNDS) + 1)
                found.append((start + side.pairs, kind + np.digitize(best, _DICE_BOUNDS)))
        pairs, kinds = map(np.concatenate, zip(*found, strict=True))
        return pairs, kinds

    def _calibrate(self, stems: list[tuple[list[str], list[str]]]) -> None:
        """Take the threshold at which, going by the shuffled pairs, half of what goes is wrong."""
        count, seen = len(stems), np.ones(len(stems), np.float32)
        lengths = np.array([len(target) for _, target in stems])
        order = np.argsort(lengths + np.random.default_rng(0).random(count))
        shuffled = [
            (stems[a][0], stems[b][1]) for a, b in zip(order, np.roll(order, 1), strict=True)
        ]
        real, false = self._kinds(stems, seen, seen), self._kinds(shuffled, seen, 0 * seen)
        by_chance, kept = _shares(false[1]), np.ones(count, bool)
        for _ in range(2):
            self._evidence = np.log(_shares(real[1][kept[real[0]]]) / by_chance).ravel()
            scores, chance = (np.bincount(p, self._evidence[k], count) for p, k in (real, false))
            share = 2 * np.mean(scores <= np.median(chance))
            ranked = np.sort(scores)
            wrong = share * np.searchsorted(np.sort(chance), ranked, side="right")
            gains = 2 * wrong - np.arange(1, count + 1)
            self._threshold = min(ranked[gains.argmax()], 0) if gains.max() > 0 else -np.inf
            self.can_tell = bool(share < _MOST_UNRELATED)
            kept = scores >= self._threshold

    def judge(self, pairs: Sequence[Pair], in_sample: np.ndarray) -> np.ndarray:
        """Which pairs are unrelated."""
        stems, seen = [(_stems(e), _stems(f)) for e, f in pairs], in_sample.astype(np.float32)
        owners, kinds = self._kinds(stems, seen, seen)
        return np.bincount(owners, self._evidence[kinds], len(pairs)) < self._threshold


def _shares(kinds: np.ndarray) -> np.ndarray:
    """How often each grade of partner comes, among words that are equally common."""
    counts = np.bincount(kinds, minlength=_KINDS).reshape(-1, len(_DICE_BOUNDS) + 1) + 2.0
    return counts / counts.sum(axis=1, keepdims=True)
