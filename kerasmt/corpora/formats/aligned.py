"""Two files of one language each, where line N of one translates line N of the other."""

from collections.abc import Iterator
from itertools import zip_longest

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.storage import Pair


def align(
    sources: Iterator[str], targets: Iterator[str], source_name: str, target_name: str
) -> Iterator[Pair]:
    pairs = zip_longest(sources, targets)
    for count, pair in enumerate(pairs):
        if pair[0] is None or pair[1] is None:
            longer = count + 1 + sum(1 for _ in pairs)
            in_source, in_target = (count, longer) if pair[0] is None else (longer, count)
            raise CorpusError(
                f"{target_name} has {in_target:,} line{'s' * (in_target != 1)} but {source_name} "
                f"has {in_source:,}. Line N of one must translate line N of the other."
            )
        yield pair
