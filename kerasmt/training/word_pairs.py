"""Finding the words of a sentence pair that surely translate each other."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from kerasmt.baselines import IBMModel2
from kerasmt.corpora.storage import Pair

WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")

_LONGEST = 40  # words
_FEWEST_LINKS = 2
_LEAST_DICE = 0.3
_SHORTEST_CONTENT_WORD = 4
_FUNCTION_WORD_SHARE = 0.002


def learn_word_pairs(pairs: Sequence[Pair]) -> dict[str, set[str]]:
    """Each source content word's usual translations, in lower case, by IBM 2's alignments."""
    split = [[WORD.findall(text.lower()) for text in pair] for pair in pairs]
    split = [sides for sides in split if all(0 < len(words) <= _LONGEST for words in sides)]
    if not split:
        return {}
    spaced = [(" ".join(e), " ".join(f)) for e, f in split]
    alignments = IBMModel2.from_corpus(spaced, iterations=4).align(*zip(*spaced, strict=True))
    links: Counter[tuple[str, str]] = Counter()
    for (e, f), alignment in zip(split, alignments, strict=True):
        for link in alignment.split():
            j, i = map(int, link.split("-"))
            links[e[j], f[i]] += 1

    in_sources, in_targets = (
        Counter(w for words in side for w in words) for side in zip(*split, strict=True)
    )
    # In a small corpus every word is common, so the commonest few are the function words.
    common = {
        w
        for w, n in in_sources.most_common(len(in_sources) // 20)
        if n > _FUNCTION_WORD_SHARE * in_sources.total()
    }
    found: dict[str, set[str]] = {}
    for (source, target), count in links.items():
        is_sure = count >= _FEWEST_LINKS and 2 * count >= _LEAST_DICE * (
            in_sources[source] + in_targets[target]
        )
        if (
            is_sure
            and source not in common
            and min(len(source), len(target)) >= _SHORTEST_CONTENT_WORD
        ):
            found.setdefault(source, set()).add(target)
    return found


def linked_words(
    pair: Pair, word_pairs: Mapping[str, set[str]]
) -> list[tuple[re.Match[str], re.Match[str]]]:
    """Words that come once on each side, and are usual translations or the same name or number."""
    sources, targets = map(_single_words, pair)
    links = []
    for word, source in sources.items():
        partners = sorted(word_pairs.get(word, set()) & targets.keys())
        if word in targets and source[0] == targets[word][0] and not source[0].islower():
            partners = [word]
        if len(partners) == 1:
            links.append((source, targets.pop(partners[0])))
    return links


def _single_words(text: str) -> dict[str, re.Match[str]]:
    words = [(match[0].lower(), match) for match in WORD.finditer(text)]
    counts = Counter(word for word, _ in words)
    return {word: match for word, match in words if counts[word] == 1}
