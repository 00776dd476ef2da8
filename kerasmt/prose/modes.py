"""Which texts go through the prose layer: none, those of several sentences, or all."""

import itertools
from collections.abc import Iterable
from typing import Final, Literal, TypeAlias

from kerasmt.prose.languages import Language
from kerasmt.prose.layout import ends_a_sentence
from kerasmt.prose.sentences import split_sentences

Mode: TypeAlias = bool | Literal["auto"]

AUTO: Final = "auto"
MODES = (False, AUTO, True)

_LEAST_SHARE_OF_SENTENCES, _MOST_SHARE_OF_PARAGRAPHS = 0.5, 0.2


def check_mode(prose: object) -> None:
    if not isinstance(prose, bool) and prose != AUTO:
        raise ValueError(f'prose must be True, False or "auto", not {prose!r}.')


def _has_several_sentences(text: str, language: Language) -> bool:
    return len(list(itertools.islice(split_sentences(text, language), 2))) > 1


def goes_through(mode: Mode, text: object, language: Language) -> bool:
    if mode == AUTO:
        return isinstance(text, str) and _has_several_sentences(text, language)
    return bool(mode)


def suitable_mode(pairs: Iterable[tuple[str, str]], languages: tuple[str, str] | None) -> Mode:
    """A model that learns from single sentences would drop all but one sentence of a text.

    Dates and code are no sentences, and a model that learns from paragraphs needs them whole.
    """
    sample, language = list(pairs), Language(languages[0] if languages else None)
    sentences = sum(all(ends_a_sentence(side.rstrip()) for side in pair) for pair in sample)
    paragraphs = sum(_has_several_sentences(source, language) for source, _ in sample)
    are_sentences = sentences >= _LEAST_SHARE_OF_SENTENCES * len(sample)
    are_single = paragraphs <= _MOST_SHARE_OF_PARAGRAPHS * len(sample)
    return AUTO if are_sentences and are_single else False
