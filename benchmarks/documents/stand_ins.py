"""Translators whose results are known."""

from collections.abc import Callable
from typing import Any

from kerasmt import Translation, prose
from kerasmt.prose.spans import edited, find_spans


class StandIn:
    """Changes all but the codes of each passage, with no prose layer to tidy it."""

    def __init__(self, change: Callable[[str], str]) -> None:
        self._change = change

    def translate(self, texts: list[str], **options: Any) -> list[Translation]:
        kept = ([(one.start, one.end, one.text) for one in find_spans(text)] for text in texts)
        return [Translation(edited(*each, self._change)) for each in zip(texts, kept, strict=True)]


class Recorder:
    """Through the prose layer, it notes each sentence that a model would get, and adds a word."""

    def __init__(self) -> None:
        self.seen: list[str] = []

    def translate(self, texts: list[str], **options: Any) -> list[Translation]:
        def function(sentences: list[str]) -> list[str]:
            self.seen += sentences
            return [f"Voici {sentence}" for sentence in sentences]

        return prose.translate(function, texts, details=True)


ECHO = StandIn(str)
# It makes each format write every passage again, and changes nothing but the case.
SWAPPING = StandIn(lambda text: text.encode().swapcase().decode())
