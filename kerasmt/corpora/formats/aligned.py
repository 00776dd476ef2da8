"""Two files of one language each, where line N of one translates line N of the other."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, zip_longest

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.storage import Pair


def align(
    sources: Iterator[str], targets: Iterator[str], source_name: str, target_name: str
) -> Iterator[Pair]:
    """Blank lines that an editor left after the end of one file are passed over."""
    pairs = zip_longest(sources, targets)
    last = "", ""
    for count, pair in enumerate(pairs):
        if pair[0] is not None and pair[1] is not None:
            yield (last := pair)
            continue
        longer = int(pair[0] is None)
        blank = Counter(not surplus[longer].strip() for surplus in chain([pair], pairs))
        # Where both files end in a blank line, those two fail to meet if a line was lost above.
        if blank[False] or (last[longer].strip() and not last[1 - longer].strip()):
            counts = [count + blank.total() * (side == longer) for side in (0, 1)]
            raise CorpusError(
                f"{target_name} has {counts[1]:,} line{'s' * (counts[1] != 1)} but {source_name} "
                f"has {counts[0]:,}. Line N of one must translate line N of the other."
            )
