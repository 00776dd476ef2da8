"""Which texts are not in their side's language, by a model of each side's letters."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from kerasmt.corpora.storage import Pair

_CELLS = 1 << 20
_ORDER = 4
_BACK_OFF = 8.0  # the weight of the shorter history, as a count
_WORD = re.compile(r"[^\W\d_]+")
_ROUNDS = 5
_LEAST_CONTRAST = 0.25  # nats a letter, below which the two sides are one language
_LEAST_EVIDENCE = 12.0  # nats
_ONE_ODD_WORD = 15.0  # nats
_DOUBTFUL, _FOREIGN = -1.5, -4.0  # standard deviations
_FEW_KNOWN_WORDS = 0.4  # of the share that a usual text has


def _telling_words(text: str) -> str:
    """Names belong to no language."""
    words = _WORD.findall(text)
    small = [word for word in words if not word[0].isupper()]
    return " ".join(small if 2 * len(small) >= len(words) else words).lower()


class _Letters:
    """The n-grams that end at each letter of some texts, hashed."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.spelt = spelt = [f"{_telling_words(text)} " for text in texts]
        self.lengths = np.array(list(map(len, spelt)))
        codes = np.frombuffer("".join(spelt).encode("utf-32-le"), np.uint32)
        self.grams, hashes = [], np.zeros_like(codes)
        for _ in range(_ORDER):
            hashes = (np.roll(hashes, 1) + codes + np.uint32(1)) * np.uint32(2654435761)
            self.grams.append(hashes >> np.uint32(12))


class _LetterModel:
    def __init__(self, letters: _Letters, trusted: np.ndarray) -> None:
        inside = np.repeat(trusted, letters.lengths)
        self._total = int(inside.sum())
        self._counts = [
            np.bincount(grams[inside], minlength=_CELLS).astype(np.float32)
            for grams in letters.grams
        ]

    def log_probs(self, letters: _Letters, counted: np.ndarray | None = None) -> np.ndarray:
        """Each text's mean. One that was `counted` in training does not vouch for itself."""
        own = None if counted is None else np.repeat(counted.astype(np.float32), letters.lengths)
        probabilities, histories = np.array([[1e-4], [self._total]], np.float32)
        for counts, grams in zip(self._counts, letters.grams, strict=True):
            seen = counts.take(grams) if own is None else np.maximum(counts.take(grams) - own, 0)
            probabilities = (seen + _BACK_OFF * probabilities) / (
                np.maximum(histories, seen) + _BACK_OFF
            )
            histories = np.roll(seen, 1)
        starts = np.cumsum(letters.lengths) - letters.lengths
        return np.add.reduceat(np.log(probabilities), starts, dtype=float) / letters.lengths


class _Side:
    """A side's language, learned again without the texts that do not fit it."""

    def __init__(self, letters: _Letters) -> None:
        trusted = np.ones(len(letters.lengths), bool)
        for _ in range(_ROUNDS):
            self.model = _LetterModel(letters, trusted)
            means = self.model.log_probs(letters, trusted)
            self._usual = np.median(means)
            self._spread = 1.4826 * np.median(np.abs(means - self._usual) / _noise(letters))
            trusted = self._deviations(means, letters) > _DOUBTFUL
        # Foreign texts would vouch for each other's words, so only the better half lends its own.
        lends = means >= self._usual
        self._words = Counter(w for text in compress(letters.spelt, lends) for w in {*text.split()})
        self._usually_known = np.median(list(map(self._known, letters.spelt[:5000], lends)))

    def _known(self, text: str, lent_its_own: bool = False) -> float:
        words = text.split()
        return sum(self._words[word] > lent_its_own for word in words) / max(len(words), 1)

    def are_foreign(self, means: np.ndarray, letters: _Letters) -> np.ndarray:
        """Rare words spell oddly too, but they stand among the language's common ones."""
        odd = self._deviations(means, letters) < _FOREIGN
        known = np.array([self._known(text) for text in compress(letters.spelt, odd)])
        odd[np.flatnonzero(odd)] = known <= _FEW_KNOWN_WORDS * self._usually_known
        return odd

    def _deviations(self, means: np.ndarray, letters: _Letters) -> np.ndarray:
        """One odd word does not make a short text foreign, so each is forgiven a few nats."""
        forgiven = means + _ONE_ODD_WORD / letters.lengths
        return (forgiven - self._usual) / (max(self._spread, 0.08) * _noise(letters))


def _noise(letters: _Letters) -> np.ndarray:
    """A short text's mean strays further by chance."""
    return np.sqrt(0.5 + 50 / letters.lengths)


class Languages:
    def __init__(self, sample: Sequence[Pair]) -> None:
        letters = [_Letters(side) for side in zip(*sample, strict=True)]
        self._sides = list(map(_Side, letters))
        contrast = np.mean([np.median(own - other) for own, other in self._means(letters)])
        self._differ = contrast > _LEAST_CONTRAST

    def _means(self, letters: list[_Letters]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each side, under its own language and under the other's."""
        return [
            (self._sides[at].model.log_probs(own), self._sides[1 - at].model.log_probs(own))
            for at, own in enumerate(letters)
        ]

    def judge(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
        """Which pairs are swapped, and which have a side in a wrong language."""
        letters = [_Letters(side) for side in zip(*pairs, strict=True)]
        against, foreign = [], np.zeros(len(pairs), bool)
        for side, texts, (own, other) in zip(
            self._sides, letters, self._means(letters), strict=True
        ):
            against.append((other - own) * texts.lengths * self._differ)
            foreign |= side.are_foreign(own, texts) | (against[-1] > _LEAST_EVIDENCE)
        swapped = (np.minimum(*against) > 0) & (np.add(*against) > _LEAST_EVIDENCE / 2)
        return swapped, foreign & ~swapped
