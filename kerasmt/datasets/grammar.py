"""A toy corpus from a small grammar, for demonstrations and tests that need no network."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple
from zlib import crc32

from kerasmt.corpora import ParallelCorpus
from kerasmt.corpora.storage import Pair
from kerasmt.datasets.splits import Splits


class Noun(NamedTuple):
    english: str
    french: str
    feminine: bool


class Adjective(NamedTuple):
    english: str
    masculine: str
    feminine: str
    precedes: bool = False

    def agreeing_with(self, noun: Noun) -> str:
        return self.feminine if noun.feminine else self.masculine


class Verb(NamedTuple):
    english: str
    french: tuple[str, str, str, str]  # after je, il or elle, nous, vous


NOUNS = [
    Noun("book", "livre", feminine=False),
    Noun("hat", "chapeau", feminine=False),
    Noun("bicycle", "vélo", feminine=False),
    Noun("boat", "bateau", feminine=False),
    Noun("computer", "ordinateur", feminine=False),
    Noun("car", "voiture", feminine=True),
    Noun("house", "maison", feminine=True),
    Noun("suitcase", "valise", feminine=True),
    Noun("shirt", "chemise", feminine=True),
    Noun("plate", "assiette", feminine=True),
]
ADJECTIVES = [
    Adjective("small", "petit", "petite", precedes=True),
    Adjective("big", "grand", "grande", precedes=True),
    Adjective("green", "vert", "verte"),
    Adjective("white", "blanc", "blanche"),
    Adjective("red", "rouge", "rouge"),
]
VERBS = [
    Verb("see", ("vois", "voit", "voyons", "voyez")),
    Verb("want", ("veux", "veut", "voulons", "voulez")),
    Verb("like", ("aime", "aime", "aimons", "aimez")),
    Verb("sell", ("vends", "vend", "vendons", "vendez")),
]
SUBJECTS = [
    ("I", "je", 0),
    ("he", "il", 1),
    ("she", "elle", 1),
    ("we", "nous", 2),
    ("you", "vous", 3),
]
HELD_OUT = 200


def phrasebook() -> Splits[ParallelCorpus]:
    """About 4,000 short English-French pairs, generated from a grammar and not real text.

    A model must learn gender, the place of adjectives, elision, negation and questions, and can
    do so in seconds. No held-out sentence occurs in training. Scores on it say nothing about
    how well a model translates.
    """
    pairs = [
        (_capitalized(english), _capitalized(french))
        for english, french in (*_actions(), *_descriptions(), *_requests())
    ]
    # The grammar's own order would put near-twins side by side in any slice.
    train, validation, test = (
        ParallelCorpus(sorted(part, key=lambda pair: crc32(pair[0].encode())))
        for part in ParallelCorpus(pairs).split(HELD_OUT, HELD_OUT)
    )
    return Splits(train, validation, test, "Generated from a small grammar. It is not real text.")


def _actions() -> Iterator[Pair]:
    for (subject, pronoun, person), verb, (thing, chose) in product(SUBJECTS, VERBS, _things()):
        form = verb.french[person]
        do, ending = ("does", "s") if person == 1 else ("do", "")
        yield f"{subject} {verb.english}{ending} {thing}.", f"{_elide(pronoun, form)} {chose}."
        yield (
            f"{subject} {do} not {verb.english} {thing}.",
            f"{pronoun} {_elide('ne', form)} pas {chose}.",
        )
        yield (
            f"{do} {subject} {verb.english} {thing}?",
            f"est-ce {_elide('que', _elide(pronoun, form))} {chose} ?",
        )


def _descriptions() -> Iterator[Pair]:
    for noun, adjective in product(NOUNS, ADJECTIVES):
        thing, chose = f"the {noun.english}", _definite(noun, noun.french)
        quality = adjective.agreeing_with(noun)
        yield f"{thing} is {adjective.english}.", f"{chose} est {quality}."
        yield f"{thing} is not {adjective.english}.", f"{chose} n'est pas {quality}."
        yield f"is {thing} {adjective.english}?", f"est-ce que {chose} est {quality} ?"


def _requests() -> Iterator[Pair]:
    for noun, english, french in _noun_phrases():
        a = "une" if noun.feminine else "un"
        yield f"where is the {english}?", f"où est {_definite(noun, french)} ?"
        yield f"here is the {english}.", f"voici {_definite(noun, french)}."
        yield f"here is a {english}.", f"voici {a} {french}."
        yield f"it is a {english}.", f"c'est {a} {french}."
        yield f"it is not a {english}.", f"ce n'est pas {a} {french}."


def _things() -> Iterator[Pair]:
    for noun, english, french in _noun_phrases():
        yield f"the {english}", _definite(noun, french)


def _noun_phrases() -> Iterator[tuple[Noun, str, str]]:
    for noun in NOUNS:
        yield noun, noun.english, noun.french
        for adjective in ADJECTIVES:
            form = adjective.agreeing_with(noun)
            french = f"{form} {noun.french}" if adjective.precedes else f"{noun.french} {form}"
            yield noun, f"{adjective.english} {noun.english}", french


def _definite(noun: Noun, phrase: str) -> str:
    return _elide("la" if noun.feminine else "le", phrase)


def _elide(word: str, following: str) -> str:
    if word in ("je", "ne", "que", "le", "la") and following[0] in "aeiou":
        return f"{word[:-1]}'{following}"
    return f"{word} {following}"


def _capitalized(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]
