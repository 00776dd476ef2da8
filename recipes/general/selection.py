"""Ordering sentences so that those which teach the student most come first."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

ROUNDS = 200
_WORD = re.compile(r"[^\W\d_]+")
_PROMPT_WORDS = 3  # what a sentence costs the teacher beyond its own words


def _phrases(sentences: Iterable[str]) -> sparse.csr_array:
    """A row for each sentence, with a one for each word and each pair of words that it holds."""
    ids: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    lengths = []

    def numbered(sentence: str) -> Iterable[int]:
        words = _WORD.findall(sentence.lower())
        lengths.append(len(words))
        return map(ids.__getitem__, words)

    words = np.fromiter(itertools.chain.from_iterable(map(numbered, sentences)), np.int64)
    rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    is_pair = rows[1:] == rows[:-1]
    distinct, pairs = np.unique((words[:-1] * len(ids) + words[1:])[is_pair], return_inverse=True)
    places = np.append(rows, rows[1:][is_pair]), np.append(words, pairs + len(ids))
    shape = len(lengths), len(ids) + len(distinct)
    return sparse.csr_array((np.ones(len(places[0]), bool), places), shape).astype(np.float32)


def by_novelty(sentences: Sequence[str], known: Iterable[str]) -> list[str]:
    """Feature decay: a phrase is worth more the commoner it is, and less each time it is taken.

    `known` is what the student reads anyway. A phrase that comes once is worth nothing, or lists
    of names and misspellings would lead.
    """
    phrases = _phrases(itertools.chain(sentences, known))
    seen, phrases = phrases[len(sentences) :].sum(axis=0), phrases[: len(sentences)]
    worth = np.log(np.maximum(phrases.sum(axis=0), 1))
    cost = np.array([len(sentence.split()) for sentence in sentences]) + _PROMPT_WORDS
    left, order = np.arange(len(sentences)), []
    while left.size:
        gain = (phrases @ (worth / (1 + seen)))[left] / cost[left]
        best, rest = np.split(np.argsort(-gain, kind="stable"), [len(sentences) // ROUNDS + 1])
        taken, left = left[best], left[np.sort(rest)]
        seen += phrases[taken].sum(axis=0)
        order += taken.tolist()
    return [sentences[at] for at in order]
