import pytest

from recipes.general.formulas import formulas, people
from recipes.general.mixes import translated_words
from recipes.general.repairs import Repairs, fault, in_one_style
from recipes.general.selection import by_novelty


def test_sentences_with_common_new_phrases_come_first_and_their_repeats_later():
    known, repeat, new = "the cat sat", "red foxes run fast", "blue birds sing"
    order = by_novelty([known, "zq xv wk", repeat, f"{repeat}!", new, f"{new}!"], [known])
    assert {each.rstrip("!") for each in order[:2]} == {repeat, new}
    assert set(order[-2:]) == {known, "zq xv wk"}


@pytest.mark.parametrize(
    ("english", "raw", "french"),
    [
        ("My sister.", "Ma s\ufffdur, ma soeur.", "Ma sœur, ma sœur."),
        ("In Kōken.", "\ufffd K\ufffdken.", "À Kōken."),
        ("The senator or he?", "Le senateur ou lui?", "Le sénateur ou lui ?"),
        ('"Go," he said.', "« Partez, a-t-il dit.", '"Partez", a-t-il dit.'),
    ],
)
def test_the_teachers_known_faults_are_repaired(english, raw, french):
    assert Repairs(["sœur sénateur où ou"] * 5)(english, raw) == french


@pytest.mark.parametrize(
    ("french", "reason"),
    [
        ("Nous avons vendu 25 livres hier.", None),
        ("Nous avons vendu 26 livres hier.", "numbers"),
        ("Wir haben 25 und nicht mehr.", "another language"),
        ("25 livres.", "length"),
        ("Nous avons vendu 25 l\ufffdvres hier.", "unknown letter"),
    ],
)
def test_the_others_are_named(french, reason):
    assert fault("We sold 25 books yesterday.", french) == reason


def test_french_has_one_style():
    assert in_one_style("Il dit: «\xa0Où?\xa0» à 9:30!") == 'Il dit : "Où ?" à 9:30 !'


def test_formulas_are_filled_with_the_names_of_people():
    news = [("So Mr Roy met Ann Roy in New York.", "M. Roy a vu Ann Roy à New York.")]
    pairs = set(formulas(people(news)))
    assert {("Ann Roy", "Ann Roy"), ("Dear Mr Roy,", "Cher Monsieur Roy,")} < pairs
    assert not any("{" in side or "York" in side for pair in pairs for side in pair)


def test_only_words_that_are_translated_are_familiar():
    assert translated_words([("Roy saw Spain.", "Roy a vu l'Espagne.")] * 2) == "Spain"
    pairs = [("dark mark", "a")] * 40 + [("Dark Mark Mark", "Dark Mark Darkroom")]
    assert translated_words(pairs) == "Dark"
