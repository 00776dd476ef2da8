"""Which source words each word of a translation came from, for any model, with attention or not.

A word came from those whose absence from the source lowers its probability most.
"""

import numpy as np

from kerasmt.documents.translator import TextTranslator
from kerasmt.prose.marking import word_places
from kerasmt.server.messages import AlignedWord

_LEAST_FALL = 0.3  # nats
_LEAST_SHARE = 0.7  # of the greatest fall


def aligned(translator: TextTranslator, source: str, translation: str) -> list[AlignedWord]:
    source_words, words = word_places(source), word_places(translation)
    if not words:
        return []
    if source.isupper():  # the model has read few sentences in capitals
        source, translation = _in_small_letters(source), _in_small_letters(translation)
    without = [source[:start] + source[end:] for start, end in source_words]
    sources = [" ".join(each.split()) or "." for each in (source, *without)]
    ends, target = [end for _, end in words], translation.replace("\n", " ")
    scores = translator._scores_up_to(sources, [target] * len(sources), [ends] * len(sources))
    log_probs = np.diff(scores, prepend=0)  # (sources, words)
    falls = log_probs[0] - log_probs[1:]
    is_origin = falls >= np.maximum(_LEAST_SHARE * falls.max(axis=0, initial=0), _LEAST_FALL)
    return [
        AlignedWord(place, [source_words[at] for at in np.flatnonzero(origins)])
        for place, origins in zip(words, is_origin.T, strict=True)
    ]


def _in_small_letters(text: str) -> str:
    """Every letter keeps its place."""
    return text[0] + "".join(letter.lower()[0] for letter in text[1:])
