"""A test set as sacreBLEU wants it: sources, each with one or more references."""

import itertools
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sacrebleu.metrics import CHRF

from kerasmt.corpora import CorpusError, ParallelCorpus
from kerasmt.prose.results import TranslationWarning

_SHAPES = (
    "Give a ParallelCorpus, (source, reference) tuples, (source, [references]) tuples, or a "
    "dictionary from each source to its references."
)


def composed(text: str) -> str:
    """A letter and its accent may be stored as one character or as two, and are the same word."""
    return unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class ReferenceSet:
    sources: Sequence[str]
    references: Sequence[Sequence[str]]
    may_lack_sources: bool = False  # as lists of two references look like pairs
    was_decomposed: bool = False

    @classmethod
    def of(cls, test: Any) -> Self:
        """From pairs, which count one by one, or from a dictionary of each source's references."""
        if isinstance(test, cls):
            return test
        items = list(test.items() if isinstance(test, Mapping) else test)
        if not items:
            raise CorpusError("The test set is empty.")
        if any(isinstance(item, str) or len(item) != 2 for item in items):
            raise CorpusError(f"The test set is not made of pairs. {_SHAPES}")
        sources, targets = zip(*items, strict=True)
        references = [[each] if isinstance(each, str) else list(each) for each in targets]
        if not all(references):
            raise CorpusError(f"Source {references.index([]) + 1:,} has no reference.")
        are_lists = all(isinstance(item, list) and isinstance(item[1], str) for item in items)
        tidy = [list(map(composed, each)) for each in references]
        return cls(list(sources), tidy, are_lists, tidy != references)

    def signature(self, sacrebleus: Any) -> str:
        """sacreBLEU's own program would not compose the references, so the signature says it."""
        return sacrebleus.format() + "|unicode:NFC" * self.was_decomposed

    def pairs(self) -> ParallelCorpus:
        rows = zip(self.sources, self.references, strict=True)
        return ParallelCorpus((source, target) for source, targets in rows for target in targets)

    def texts(self) -> Iterable[str]:
        return itertools.chain.from_iterable(self.references)

    def streams(self, rows: Iterable[int] | None = None) -> list[Any]:
        """The first references, then the second ones, with None where a source has no more."""
        chosen = self.references if rows is None else [self.references[row] for row in rows]
        return [list(stream) for stream in itertools.zip_longest(*chosen)]

    def translations(self, system: Any, **search: Any) -> list[str]:
        """`system` is a translator, or its translations."""
        with warnings.catch_warnings(action="ignore", category=TranslationWarning):  # only scored
            is_model = hasattr(system, "translate")
            found = system.translate(self.sources, **search) if is_model else system
        if isinstance(system, str) or not isinstance(found, Iterable):
            raise TypeError(
                f"Expected a translator or its translations, not {type(system).__name__}."
            )
        lines = [composed(" ".join(text.splitlines())) for text in found]
        if len(lines) != len(self.sources):
            raise ValueError(
                f"There are {len(lines):,} translations of {len(self.sources):,} sources. {_SHAPES}"
            )
        if self.may_lack_sources and found is system:
            self._check_sources(lines[:100])
        return lines

    def _check_sources(self, translations: list[str]) -> None:
        columns = self.sources, [each[0] for each in self.references]
        first, second = (
            CHRF().corpus_score(translations, [c[: len(translations)]]).score for c in columns
        )
        if first > 0.6 * second:
            raise CorpusError(
                f"The test set's lists seem to hold two references each, and no source. {_SHAPES}"
            )
