"""Keeping to one pair of languages, in formats that name theirs part by part."""

from collections.abc import Iterator, Sequence

from kerasmt.corpora.columns import Columns, folded, is_reversed, positions
from kerasmt.corpora.errors import COLUMNS_OPTION, CorpusError
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair


class Directions:
    """With languages in `columns`, parts in others are skipped. Without, a mixture is refused."""

    def __init__(self, columns: Columns | None, report: ReadReport) -> None:
        self._columns, self._report = columns, report
        self._first: list[str] = []
        self._refusal: CorpusError | None = None

    def pairs(self, languages: Sequence[str], pairs: list[Pair], place: str) -> Iterator[Pair]:
        try:
            turned = is_reversed(languages, self._columns, place)
        except CorpusError as error:
            self._refusal = self._refusal or error
            self._report.skipped["pair in other languages"] += len(pairs)
            return
        sides = [languages[turned], languages[not turned]]
        # A catalogue's source is whatever `columns` does not match, so its target must not vary.
        self._check_same(list(map(folded, sides if languages[0] else languages)), place)
        self._report.columns = [sides[0] or "source", sides[1] or "target"]
        yield from ((pair[1], pair[0]) if turned else pair for pair in pairs)

    def _check_same(self, languages: list[str], place: str) -> None:
        for first, own in zip(self._first or languages, languages, strict=True):
            if first and own and not positions([first], own):
                raise CorpusError(
                    f"{place} has {own!r} where earlier pairs have {first!r}. "
                    f"Choose the two languages with {COLUMNS_OPTION}."
                )
        self._first = [
            first or own for first, own in zip(self._first or languages, languages, strict=True)
        ]

    def check_found(self) -> None:
        if self._refusal and not self._first:
            raise self._refusal
