"""Choosing the sentences to hold out, in one pass and in memory that fits the parts alone."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b

_SPARE_SENTENCES = 1000
_EXACT_FIT = 64


def choose_held_out(sentences: Iterable[str], sizes: Sequence[int], seed: int) -> list[set[str]]:
    """For each size, distinct sentences whose occurrences add up to it, or come nearest."""
    counts = _draw(sentences, sum(sizes) + _SPARE_SENTENCES, seed)
    parts = []
    for size in sizes:
        parts.append(_fill(counts, size))
        for sentence in parts[-1]:
            del counts[sentence]
    return parts


def _draw(sentences: Iterable[str], most: int, seed: int) -> dict[str, int]:
    """The distinct sentences with the lowest seeded hashes, lowest first, with their counts."""
    salt = f"{seed}:"
    counts: Counter[tuple[bytes, str]] = Counter()
    ceiling = b"\xff" * 8
    for sentence in sentences:
        rank = blake2b((salt + sentence).encode(errors="replace"), digest_size=8).digest()
        if rank <= ceiling:
            counts[rank, sentence] += 1
            if len(counts) > 2 * most:
                lowest = heapq.nsmallest(most, counts)
                counts = Counter({key: counts[key] for key in lowest})
                ceiling = lowest[-1][0]
    return {sentence: count for (_, sentence), count in sorted(counts.items())[:most]}


def _fill(counts: dict[str, int], size: int) -> set[str]:
    """Take sentences in order until few places are left, then solve the subset sum."""
    chosen = set()
    room = size
    for sentence, count in counts.items():
        if room - count >= _EXACT_FIT:
            chosen.add(sentence)
            room -= count

    ways: dict[int, tuple[str, ...]] = {0: ()}
    for sentence, count in counts.items():
        if room in ways:
            break
        if sentence not in chosen:
            for total, way in list(ways.items()):
                if total < room:
                    ways.setdefault(total + count, (*way, sentence))
    nearest = min(ways, key=lambda total: (size > 0 and total == 0, abs(total - room), total))
    return chosen.union(ways[nearest])
