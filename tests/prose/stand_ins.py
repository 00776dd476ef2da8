"""Functions in a model's place, whose behaviour is known, so that every result is certain."""

from kerasmt.prose import Draft, translate
from kerasmt.prose.results import Model
from kerasmt.prose.texts import translate_texts

EN_FR, FR_EN = ("en", "fr"), ("fr", "en")


def shown(text, **options):
    """What the model is given."""
    calls = []
    translate(lambda batch: calls.extend(batch) or batch, text, details=True, **options)
    return calls


def answering(answer, text, **options):
    return translate(lambda sentences: [answer] * len(sentences), text, details=True, **options)


def kinds(translation):
    return sorted(warning.partition(":")[0] for warning in translation.warnings)


def through(function, text, glossary=None, **traits):
    """`function` makes a draft of a source."""

    def search(sources, prefixes):
        drafts = map(function, sources)
        return [[Draft(each) if isinstance(each, str) else each] for each in drafts]

    return translate_texts(Model(search, **traits), [text], glossary)[0]
