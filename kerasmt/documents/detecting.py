"""Noticing a text that is in the target language already, which a model copies and spoils."""

import dataclasses
import functools
import re
from typing import Any

from kerasmt.prose.results import Model, Translation

_WORD = re.compile(r"\b[^\W\d_]+\b")
_FEWEST_WORDS, _COPIED_SHARE, _SURE = 4, 0.6, 0.9
_SAMPLE_CHARACTERS = 1000


@functools.cache
def identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # most calls never need it

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def with_language_checked(source: str, found: Translation, model: Model) -> Translation:
    """Only a text whose words came back is identified. Names do not count, since all of them do."""
    before, after = model.source.code, model.target.code
    sample = source[:_SAMPLE_CHARACTERS]
    words = set(filter(str.islower, _WORD.findall(sample)))
    if before == after or len(words) < _FEWEST_WORDS:
        return found
    copied = words.intersection(_WORD.findall(found.text[: 2 * _SAMPLE_CHARACTERS]))
    if len(copied) < _COPIED_SHARE * len(words):
        return found
    language, probability = identifier().classify(sample)
    if language != after or probability < _SURE:
        return found
    doubt = f"wrong language: the text seems to be in {after}, and this model reads {before}."
    return dataclasses.replace(
        found, confidence=found.confidence / 2, warnings=[*found.warnings, doubt]
    )
