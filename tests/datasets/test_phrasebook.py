import re
from itertools import combinations

import pytest

from kerasmt.datasets import phrasebook


@pytest.fixture(scope="module")
def parts():
    data = phrasebook()
    return data.train, data.validation, data.test


@pytest.fixture(scope="module")
def french(parts):
    return dict(pair for part in parts for pair in part)


def test_held_out_sentences_are_new_but_their_words_are_not(parts):
    assert [len(part) for part in parts] == [3650, 200, 200]
    assert all(set(a.sources).isdisjoint(b.sources) for a, b in combinations(parts, 2))
    train, *held_out = (set(re.findall(r"\w+", " ".join(map(" ".join, part)))) for part in parts)
    assert all(words <= train for words in held_out)


def test_it_is_the_same_each_time(parts):
    assert phrasebook().test == parts[2]


@pytest.mark.parametrize(
    ("english", "expected"),
    [
        ("I like the white car.", "J'aime la voiture blanche."),
        ("I do not like the plate.", "Je n'aime pas l'assiette."),
        ("She sells the small computer.", "Elle vend le petit ordinateur."),
        ("Does he want the green computer?", "Est-ce qu'il veut l'ordinateur vert ?"),
        ("Do we see the big plate?", "Est-ce que nous voyons la grande assiette ?"),
        ("The house is not green.", "La maison n'est pas verte."),
        ("It is not a small suitcase.", "Ce n'est pas une petite valise."),
    ],
)
def test_the_french_is_right(french, english, expected):
    assert french[english] == expected


def test_no_elision_is_missed(french):
    assert not re.search(r"(?i)\b(je|ne|que|le|la) [aeiou]", "\n".join(french.values()))
