"""What goes between the prose layer, the model below it and the user above it."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from kerasmt.prose.languages import Language

_WARNINGS_SHOWN = 5


class Draft(NamedTuple):
    """A model's translation of one sentence.

    Attributes:
        text: As the model wrote it.
        confidence: The geometric mean of its tokens' probabilities.
        finished: False if it was stopped at the length limit.
    """

    text: str
    confidence: float = 1.0
    finished: bool = True

    @classmethod
    def of(cls, text: str, tokens: int, log_prob: float, finished: bool) -> Self:
        """A blank source is given no tokens."""
        return cls(text, math.exp(min(log_prob, 0) / tokens), bool(finished)) if tokens else cls("")


@dataclass(frozen=True)
class Translation:
    """A translated text, and how far to trust it.

    Attributes:
        text: The translation.
        confidence: From 0 to 1, for its least sure sentence. It ranks, and is not a probability.
        warnings: Each begins with its kind, such as `unfinished:` or `name lost:`.
        sentences: With prose, each sentence of the source and its part of `text`.
    """

    text: str
    confidence: float = 1.0
    warnings: list[str] = field(default_factory=list)
    sentences: Sequence[tuple[str, "Translation"]] = field(default=(), repr=False, compare=False)


class TranslationWarning(UserWarning):
    """A doubt about a translation. With `details=True`, the results hold the doubts instead."""


def delivered(found: list[Translation], is_one: bool, details: bool) -> Any:
    """What `translate` returns. One warning tells of all the doubts that plain strings hide."""
    doubts = [
        warning if is_one else f"Text {number:,}: {warning}"
        for number, each in enumerate(found, 1)
        for warning in each.warnings
    ]
    if doubts and not details:
        more = f" details=True gives all {len(doubts):,}." * (len(doubts) > _WARNINGS_SHOWN)
        warnings.warn(" ".join(doubts[:_WARNINGS_SHOWN]) + more, TranslationWarning, stacklevel=3)
    results: list[Any] = found if details else [each.text for each in found]
    return results[0] if is_one else results


class Model(NamedTuple):
    """All that the layer knows of what translates. A word of few tokens is common; 0 is unknown."""

    search: Callable[[list[str], list[str]], Sequence[Sequence[Draft]]]  # sources and prefixes
    source: Language = Language(None)
    target: Language = Language(None)
    source_tokens: Callable[[str], int] = lambda word: 0
    knows_marks: bool = False  # whether it was trained with `kerasmt.tokens.marks`
    familiar: frozenset[str] = frozenset()  # capitalised words that it has learned in pieces
    # For sources, targets and places in the targets: log P of each target up to each place.
    score: Callable[[list[str], list[str], list[list[int]]], Sequence[Any]] | None = None
