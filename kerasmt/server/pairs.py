"""The languages that are served, and the translator for each pair of them."""

import re
from collections.abc import Iterable

from kerasmt.corpora.errors import excerpt
from kerasmt.documents.detecting import identifier
from kerasmt.documents.translator import TextTranslator
from kerasmt.prose.languages import Language
from kerasmt.server import detection
from kerasmt.server.messages import Detection, NamedLanguage, ServedLanguage

AUTO = "auto"
_ALIASES = {"zh": "zh-hans", "zt": "zh-hant", "pb": "pt-br"}  # LibreTranslate's own codes
# A word or two could be in any of 140 languages, but a client mostly sends one that is served,
# and seldom the one that it asks for.
_SERVED_WEIGHT, _TARGET_WEIGHT = 500, 100


def named(tag: str) -> NamedLanguage:
    locale = Language(tag).locale
    return NamedLanguage(tag, locale.english_name if locale else tag)


class Pairs:
    def __init__(self, translators: Iterable[TextTranslator]) -> None:
        self._translators: dict[tuple[str, str], TextTranslator] = {}
        for number, translator in enumerate(translators, 1):
            if not (pair := translator.languages):
                raise ValueError(
                    f"Model {number} does not know its languages. Give them, as in "
                    "--languages en fr, or assign translator.languages."
                )
            if self._translators.setdefault(pair, translator) is not translator:
                raise ValueError(f"Two models translate {pair[0]} to {pair[1]}. Keep one.")
        if not self._translators:
            raise ValueError("There is no model to serve.")
        self.first = next(iter(self._translators))
        self._tags = {tag.lower(): tag for pair in self._translators for tag in pair}
        self._detectable = identifier().labels

    def languages(self) -> list[ServedLanguage]:
        return [
            ServedLanguage(tag, named(tag).name, [b for a, b in self._translators if a == tag])
            for tag in self._tags.values()
        ]

    def tag(self, code: str) -> str:
        """The server's own spelling of a client's code."""
        folded = code.lower().replace("_", "-")
        without_region = re.sub(r"-(?:[a-z]{2}|\d{3})$", "", folded)
        for spelling in (folded, _ALIASES.get(folded, ""), without_region):
            if spelling in self._tags:
                return self._tags[spelling]
        served = ", ".join(self._tags.values())
        raise ValueError(f"{excerpt(code)} is not supported. The languages are {served}.")

    def sources(self, target: str) -> list[str]:
        if found := [a for a, b in self._translators if b == target]:
            return found
        raise ValueError(f"{named(target).name} ({target}) is not available as a target language.")

    def translator(self, source: str, target: str) -> TextTranslator:
        if (source, target) not in self._translators:
            raise ValueError(
                f"{named(target).name} ({target}) is not available as a target language "
                f"from {named(source).name} ({source})."
            )
        return self._translators[source, target]

    def detect(self, text: str, target: str | None = None) -> list[Detection]:
        """Up to three languages, likeliest first. With a `target`, the text is to go into that."""
        likely = [*(self.sources(target) if target else ()), *self._tags.values()]
        tags = {Language(tag).code: tag for tag in reversed(likely)}
        prior = {
            code: _TARGET_WEIGHT if tag == target else _SERVED_WEIGHT for code, tag in tags.items()
        }
        # The detector would take a language that it does not know for some other.
        is_blind = target and Language(likely[0]).code not in self._detectable
        found = [] if is_blind else detection.likeliest(text, prior)
        return [
            Detection(each.confidence, tags.get(each.language, each.language)) for each in found
        ] or [Detection(0, likely[0])]
