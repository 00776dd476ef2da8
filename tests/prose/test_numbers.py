import re

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from kerasmt.prose import translate
from tests.prose.stand_ins import EN_FR, FR_EN, answering, kinds

RIGHT = [
    ("Take .25 mg of it.", "Prenez-en 0,25 mg."),
    ("We meet at 3 p.m.", "On se voit à 15 heures."),
    ("We meet at 3 p.m.", "On se voit à 3 h de l'après-midi."),
    ("We meet at 5.30 p.m.", "On se voit à 17h30."),
    ("We meet at 9:00 a.m.", "On se voit à 9 h."),
    ("Take two tablets for 2 days.", "Prenez 2 comprimés pendant 2 jours."),
    ("It was in the 19th century.", "C'était au XIXe siècle."),
    ("We have 10 agents.", "Nous avons dix agents."),
    ("We met on November 04.", "On s'est vus le 4 novembre."),
    ("It is 1,250.5 in all.", "C'est 1\u202f250,5 en tout."),
    ("It costs $1.5 million.", "Il coûte 1 500 000 dollars."),
    ("It costs €2 billion.", "Il coûte 2 milliards d'euros."),
    ("It is –5 °C here.", "Il fait -5 °C ici."),
    ("It rose by 3.5 percent.", "Il a pris 3,5 %."),
    ("The disk has 16 GB.", "Le disque a 16 Go."),
    ("It was in the 1990s.", "C'était dans les années 90."),
    ("Read section 4.2 now.", "Lisez la section 4.2 vite."),
    ("I read 5 books.", "J'ai lu 5 livres."),
    ("In 2012 the firm shut.", "En 2012 l'entreprise a fermé."),
    ("It costs USD 4.50.", "Il coûte 4,50 dollars."),
    ("It costs $5m.", "Il coûte 5 M$."),
    ("It is 5 metres or 5 per cent.", "C'est 5 mètres ou 5 %."),
    ("It is 20°C or -5.", "Il fait 20 degrés ou moins 5."),
    ("It weighs 5 kg.", "Il pèse 5 kilos."),
    ("We go from 3 to 5 p.m.", "On y va de 15 h à 17 h."),
    ("We go on 15 March 2024.", "On y va le 15.03.2024."),
    ("Leave at 11:45 tonight.", "Partez à 23h45."),
    ("Come at 5 o'clock in the afternoon.", "Venez à 17 heures."),
    ("It adds another 100 billion.", "Il ajoute 100 autres milliards."),
    ("About 1 per cent agree.", "Un pour-cent environ accepte."),
    ("More than a hundred came.", "Plus de 100 sont venus."),
    ("It was in the seventies.", "C'était dans les années 70."),
    ("I have some 50 shirts.", "J'ai une cinquantaine de chemises."),
    ("It is 450 thousands in all.", "C'est 450 milliers en tout."),
    ("We ran 26.2 miles.", "On a couru 26,2 milles."),
    ("We have 250.000 clients.", "On a 250.000 clients."),
    ("The L-159T1 flies.", "Le L-159T1 vole."),
    ("We close at 12:30 a.m.", "On ferme à 00h30."),
    ("We close at 12 a.m.", "On ferme à minuit."),
    ("The WiFi is down.", "Le Wi-Fi est en panne."),
]


@pytest.mark.parametrize(("english", "french"), RIGHT)
def test_a_right_draft_stands_with_no_warning(english, french):
    for text, draft, languages in ((english, french, EN_FR), (french, english, FR_EN)):
        found = answering(draft, text, languages=languages)
        assert (found.text, found.warnings) == (draft, [])


@pytest.mark.parametrize(("english", "french"), RIGHT)
def test_a_right_draft_stands_when_the_languages_are_unknown(english, french):
    assert answering(french, english).text == french


LOST, INVENTED, SYMBOL = "number lost", "number invented", "symbol lost"


@pytest.mark.parametrize(
    ("text", "draft", "doubts"),
    [
        ("The total is 1,250 euros.", "Le total est 1,250 euros.", [INVENTED, LOST]),
        ("Take .25 mg of it.", "Prenez-en 25 mg.", [INVENTED, LOST]),
        ("It is 2 billion in all.", "C'est 2 millions en tout.", [INVENTED, LOST]),
        ("It is –5 here.", "Il fait 5 ici.", [INVENTED, LOST]),
        ("We meet at 3 p.m.", "On se voit à 13 h.", [INVENTED, LOST]),
        ("We meet at 3 p.m.", "On se voit à 3 h du matin.", [LOST]),
        ("Come at 5 o'clock.", "Venez à 17 heures.", [INVENTED, LOST]),
        ("It adds another 100.", "Il ajoute 100 autres milliards.", [INVENTED, LOST]),
        ("It is 2 in all.", "C'est 2 millions en tout.", [INVENTED, LOST]),
        ("Take the pills.", "Prenez 30 pilules.", [INVENTED]),
        ("Room 12 is free.", "La 12 est libre 12.", [INVENTED]),
        ("Read section 4.2 now.", "Lisez la section 4,2.", [LOST]),
        ("Get version 3.5 now.", "Prenez la version 3,5.", [LOST]),
        ("The price is $5.", "Le prix est 5.", [LOST]),
        ("The price is $5.", "Le prix est 5 euros.", [LOST]),
        ("Take 50 µg of it.", "Prenez-en 50 g.", [LOST]),
        ("It has 25 m² in all.", "Il a 25 m en tout.", [LOST]),
        ("Take 2 mg for 5 days.", "Prenez 5 mg pendant 2 jours.", [LOST, LOST]),
        ("It is 5 million dollars.", "C'est 5 millions d'euros.", [LOST]),
        ("It costs CHF 50.", "Il coûte 50 €.", [LOST]),
        ("Add 200 µl of it.", "Ajoutez-en 200 Ōl.", [LOST]),
        ("It has 20 Mbps in all.", "Il a 20 Mops en tout.", [LOST]),
        ("It has 900 mAh in all.", "Il a 900 en tout.", [LOST]),
        ("We close at 12 a.m.", "On ferme à 12 heures.", [INVENTED, LOST]),
        ("Take 1.500 mg of it.", "Prenez-en 1 500 mg.", [INVENTED, LOST]),
        ("Take 5 mg/kg.", "Prenez 5 mg.", [LOST]),
        ("Take 5 mcg.", "Prenez 5 mg.", [INVENTED]),
        ("Take 20 pills.", "Prenez vingt-cinq pilules.", [LOST]),
        ("Take 100 pills.", "Des pilules au centre.", [LOST]),
        ("You may take pills.", "Prenez 5 pilules.", [INVENTED]),
        ("The code is 0420.", "Le code est 420.", [LOST]),
        ("It has 10⁶ cells.", "Il a 10 cellules.", [SYMBOL]),
        ("Let A < 5 and B < 6.", "Soit A < 5 et B > 6.", [SYMBOL]),
        ("≥ 18 is the age.", "L'âge est 18.", [SYMBOL]),
        ("It must be ≥ 18.", "Il doit être 18.", [SYMBOL]),
        ("It must be < 5.", "Il doit être 5.", [SYMBOL]),
        ("Add ½ cup of it.", "Ajoutez une tasse.", [SYMBOL]),
        ("The angle θ is small.", "L'angle est petit.", [SYMBOL]),
        ("See #123 for more.", "Voir 123 pour plus.", [SYMBOL]),
    ],
)
def test_a_wrong_draft_stands_with_a_warning_if_there_is_no_other(text, draft, doubts):
    found = answering(draft, text, languages=EN_FR)
    assert (found.text, kinds(found)) == (draft, doubts)


@pytest.mark.parametrize(
    ("language", "text", "draft"),
    [
        ("de", "It is $5 million for 5 km.", "Es sind 5 Mio. Dollar für 5 Kilometer."),
        ("zh", "Take 3 of 50,000.", "取5万中的三片。"),
    ],
)
def test_other_languages_have_their_own_words(language, text, draft):
    assert answering(draft, text, languages=("en", language)).warnings == []


def test_a_later_draft_that_keeps_the_value_is_taken():
    drafts = ["On a vendu 25 livres.", "On a vendu 2 500 livres.", "On vendit 2500 livres."]
    found = answering(drafts, "We sold 2,500 books.", languages=EN_FR)
    assert (found.text, found.warnings) == (drafts[1], [])


@pytest.mark.parametrize(
    ("text", "languages", "result"),
    [
        ("The total is 1,250 euros.", EN_FR, "The total is 1 250 euros."),
        ("Il y a 12.500 habitants.", FR_EN, "Il y a 12,500 habitants."),
        ("Read section 4.2 now.", EN_FR, "Read section 4.2 now."),
        ("Pay $5 for ≥ 50 µg.", EN_FR, "Pay $5 for ≥ 50 µg."),
    ],
)
def test_what_a_model_spoils_is_hidden_from_it_the_second_time(text, languages, result):
    def spoiling(batch):
        return [re.sub("[$≥µ]", "", source).replace("4.2", "4,2") for source in batch]

    found = translate(spoiling, text, languages=languages, details=True)
    assert (found.text, found.warnings) == (result, [])


VALUES = st.decimals(-(10**9), 10**9, places=3).filter(lambda value: abs(value) > 40)
LANGUAGES = st.sampled_from(["en", "fr", "de", "pt-BR", "es", "hi", "ru", "ha", "sv"])


@given(VALUES, VALUES, LANGUAGES, LANGUAGES)
def test_numbers_as_babel_writes_them_agree_just_if_their_values_do(one, other, source, target):
    def sentence(value, language):
        return f"Xx yy {format_decimal(value, locale=language.replace('-', '_'))} zz."

    for value in (one, other):
        found = answering(
            sentence(value, target), sentence(one, source), languages=(source, target)
        )
        assert bool(found.warnings) == (value != one)
