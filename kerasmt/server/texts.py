"""The answer to a request for a translation of texts."""

from typing import Any

from kerasmt.prose.results import Translation
from kerasmt.server.alternatives import alternatives
from kerasmt.server.messages import Translated, TranslatedSentence, TranslateRequest
from kerasmt.server.pairs import AUTO, Pairs, named


def translate_texts(pairs: Pairs, asked: TranslateRequest) -> Translated:
    texts, target = asked.texts, pairs.tag(asked.target)
    detected = pairs.detect(" ".join(texts), target)[0] if asked.source.lower() == AUTO else None
    source = detected.language if detected else pairs.tag(asked.source)
    others: list[list[str]] = [[] for _ in texts]
    if source == target:
        warning = f"untranslated: the text was taken to be in {named(target).name} already."
        found = [Translation(text, warnings=[warning]) for text in texts]
    else:
        translator = pairs.translator(source, target)
        options: dict[str, Any] = {"format": asked.format, "details": True}
        if asked.glossary:  # which needs the prose layer, even round a model that has none
            options |= {"glossary": asked.glossary, "prose": True}
        found = translator.translate(texts, **options)
        if asked.alternatives > 0 and asked.format == "text":
            others = alternatives(translator, texts, found, asked.alternatives, **options)

    columns: dict[str, list[Any]] = {
        "translated_text": [each.text for each in found],
        "warnings": [each.warnings for each in found],
    }
    if detected:
        columns["detected_language"] = [detected] * len(texts)
    if asked.alternatives > 0:
        columns["alternatives"] = others
    if asked.details:
        columns["sentences"] = list(map(_sentences, texts, found))
    is_one = isinstance(asked.q, str)
    return Translated(**{name: column[0] if is_one else column for name, column in columns.items()})


def _sentences(text: str, found: Translation) -> list[TranslatedSentence]:
    whole = [(text, found)] if found.text != text else []  # as a model without prose reads it
    return [
        TranslatedSentence(source, each.text, each.confidence, each.warnings)
        for source, each in found.sentences or whole
    ]
