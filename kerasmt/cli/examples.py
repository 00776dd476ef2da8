"""A few pairs of a corpus, as lines to print."""

from collections.abc import Sequence

from kerasmt.corpora import ParallelCorpus

_EXAMPLES = 3
_EXAMPLE_WIDTH = 90


def examples(pairs: ParallelCorpus, indices: Sequence[int]) -> list[str]:
    shown = indices[:_EXAMPLES]
    # One pass, since each index into a corpus that stays in its files would cost one.
    passed = zip(range(max(shown, default=-1) + 1), pairs, strict=False)
    found = {index: pair for index, pair in passed if index in shown}
    lines = []
    for index in shown:
        source, target = (
            text if len(text) <= _EXAMPLE_WIDTH else text[:_EXAMPLE_WIDTH] + "…"
            for text in found[index]
        )
        lines += [f"{index + 1:>9,}  {source}", f"{'':>9}  {target}"]
    return lines
