"""A test set's segments, which have ids."""

from collections.abc import Iterator
from typing import NamedTuple

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.storage import Pair


class Segment(NamedTuple):
    key: tuple[str, str]  # the document's id and its own
    line: int
    text: str


def joined_by_ids(
    sources: list[Segment], targets: list[Segment], source: Document, target: Document
) -> Iterator[Pair]:
    """References may list the documents in another order, or more than once."""
    if [one.key for one in sources] == [one.key for one in targets]:
        yield from ((one.text, other.text) for one, other in zip(sources, targets, strict=True))
        return
    _check_covered(sources, source, targets, target)
    _check_covered(targets, target, sources, source)
    translations: dict[tuple[str, str], list[str]] = {}
    for segment in targets:
        translations.setdefault(segment.key, []).append(segment.text)
    for segment in sources:
        if segment.key not in translations:
            raise CorpusError(
                f"{source.name}, line {segment.line:,}: {_describe(segment)} comes twice. "
                "Give each source segment an id of its own."
            )
        yield from ((segment.text, text) for text in translations.pop(segment.key))


def _check_covered(
    segments: list[Segment], document: Document, others: list[Segment], other: Document
) -> None:
    keys = {segment.key for segment in others}
    if alone := next((segment for segment in segments if segment.key not in keys), None):
        raise CorpusError(
            f"{document.name}, line {alone.line:,}: {_describe(alone)} is not in {other.name}. "
            f"They have {len(segments):,} and {len(others):,} segments. Give two files of one set."
        )


def _describe(segment: Segment) -> str:
    return f"segment {segment.key[1]!r} of document {segment.key[0]!r}"
