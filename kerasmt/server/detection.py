"""Which language a text is in, by py3langid, leaning to those that the server expects."""

from collections.abc import Mapping

from kerasmt.documents.detecting import identifier
from kerasmt.prose import spans
from kerasmt.prose.layout import LETTER
from kerasmt.server.messages import Detection

_SAMPLE_CHARACTERS = 1000
_MARKUP_CHARACTERS = 20_000  # in which to find that sample
_NO_LANGUAGE = "zxx"


def likeliest(text: str, prior: Mapping[str, float]) -> list[Detection]:
    """Three, or none if it has only codes and marks. `prior` has weights, which default to 1."""
    text = text[:_MARKUP_CHARACTERS]
    words = spans.edited(text, ((code.start, code.end, " ") for code in spans.find_spans(text)))
    if not LETTER.search(words):
        return []
    ranked = identifier().rank(" ".join(words.split())[:_SAMPLE_CHARACTERS])
    weights = {code: p * prior.get(code, 1) for code, p in ranked if code != _NO_LANGUAGE}
    total = sum(weights.values()) or 1
    best = sorted(weights, key=weights.__getitem__, reverse=True)[:3]
    return [Detection(round(100 * weights[code] / total, 1), code) for code in best]
