"""Where a corpus keeps its items: in a list if they are few, else in their files."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

Pair = tuple[str, str]
Item = TypeVar("Item", str, Pair)

MEMORY_BUDGET = 16_000_000
_OBJECT_BYTES = 60


class Stream(Generic[Item]):
    """Items that are read afresh on each iteration."""

    def __init__(self, read: Callable[[], Iterable[Item]], length: int) -> None:
        self._read: Callable[[], Iterable[Item]] = read
        self._length = length

    def __iter__(self) -> Iterator[Item]:
        return iter(self._read())

    def __len__(self) -> int:
        return self._length


def collect(
    read: Callable[[], Iterable[Item]], first_pass: Iterable[Item] | None = None
) -> list[Item] | Stream[Item]:
    """Go through all the items once, which raises any fault, and keep them if they are few."""
    items = iter(read() if first_pass is None else first_pass)
    kept: list[Item] = []
    size = 0
    for item in items:
        kept.append(item)
        if isinstance(item, str):
            size += len(item) + _OBJECT_BYTES
        else:
            size += len(item[0]) + len(item[1]) + 3 * _OBJECT_BYTES
        if size > MEMORY_BUDGET:
            count = len(kept)
            kept.clear()
            return Stream(read, count + sum(1 for _ in items))
    return kept
