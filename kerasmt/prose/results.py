"""What goes between the prose layer, the model below it and the user above it."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeAlias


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
    """

    text: str
    confidence: float = 1.0
    warnings: list[str] = field(default_factory=list)


Search: TypeAlias = Callable[..., Sequence[Draft | str]]


@functools.lru_cache(maxsize=8)
def _as_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Vocabulary(NamedTuple):
    """What a model's tokenizers tell of words. One that takes few tokens is a common one."""

    source_tokens: Callable[[str], int] = lambda word: 1
    target_tokens: Callable[[str], int] = lambda word: 1
    knows_marks: bool = False  # whether it was trained with `kerasmt.marks`
    familiar: frozenset[str] = frozenset()  # capitalised words that it has learned in pieces

    @classmethod
    def of(cls, source: Any, target: Any) -> Self:
        """From two tokenizers. Each word is looked up once."""
        counts = functools.cache(source.tokens_in), functools.cache(target.tokens_in)
        return cls(*counts, source.prose and target.prose, _as_set(source.familiar_words))
