"""The prose layer round functions whose behaviour is known, so that every result is certain."""

import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasmt.marks import MARKS, PLACEHOLDERS
from kerasmt.prose import Draft, translate
from kerasmt.prose.results import Vocabulary
from kerasmt.prose.texts import translate_texts

FOR_PROSE = Vocabulary(knows_marks=True)


def shown(text, **options):
    """What the model is given."""
    calls = []
    translate(lambda sentences: calls.append(sentences) or sentences, text, **options)
    return [sentence for call in calls for sentence in call]


def answering(answer, text, **options):
    return translate(lambda sentences: [answer] * len(sentences), text, details=True, **options)


def test_all_the_sentences_of_a_call_go_in_one_batch_and_each_once():
    calls = []
    texts = [
        "It rains. I stay home. We eat at noon!",
        "Dr. Rey paid at 5 p.m. on Monday. It rains.",
    ]
    assert translate(lambda batch: calls.append(batch) or batch, texts) == texts
    assert calls == [
        ["It rains.", "I stay home.", "We eat at noon!", "Dr. Rey paid at 5 p.m. on Monday."]
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ['He said "Stop.', 'Go home."', "Then he left."],
        ['"Stop!" he said.', "Mme. Roy est là !", "« Oui. »", "Non."],
        ["It is good for me.", "Ms. Roy is ill.", "That is OK.", "Go."],
        ["你好。", "再见。"],
    ],
)
def test_sentences_are_cut_where_a_reader_would(sentences):
    assert shown(" ".join(sentences)) == sentences


@pytest.mark.parametrize("span", ["%s", "{name}", "<br/>%d", "https://example.org/a", "`ls`"])
@pytest.mark.parametrize("second", ["Thanks.", "Bye", "Try again later.", "Is %s gone?"])
def test_a_sentence_may_end_in_a_placeholder(span, second):
    text = f"Cannot open {span}. {second}"
    assert len(shown(text)) == 2
    assert translate(list, text) == text


@pytest.mark.parametrize("span", ["%s", "{name}", "`ls`"])
@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("It failed. {} is gone.", 2),
        ("Stop! {} doesn't exist.", 2),
        ("It failed. {} cannot be read.", 2),
        ("Keep max. {} items.", 1),
        ("Wait approx. {} issues long.", 1),
        ("Dr. {} is here.", 1),
    ],
)
def test_a_placeholder_starts_a_sentence_as_its_subject(span, text, count):
    text = text.format(span)
    assert len(shown(text)) == count
    assert translate(list, text) == text


def test_a_letter_keeps_its_layout():
    letter = (
        "Dear friend,\r\n\r\n  - buy milk\n  2. call me\n\n"
        "\tI write to tell you that the house is\n"
        "  very big.  We like it.\n\nBest regards,\nAnna\n"
    )
    wrapped = "I write to tell you that the house is very big."
    assert shown(letter) == [
        "Dear friend.",
        "Buy milk.",
        "Call me.",
        wrapped,
        "We like it.",
        "Best regards.",
        "Anna.",
    ]
    doubled = translate(lambda batch: [s.replace("e", "ee") for s in batch], letter)
    assert doubled == letter.replace("e", "ee")


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("Close the door.", "Ferme la porte."),
        ("Close the door", "Ferme la porte"),
        ("CLOSE THE DOOR.", "FERME LA PORTE."),
        ("Close The Door", "Ferme la porte"),
        ("close the door", "ferme la porte"),
        ("Close the door…", "Ferme la porte..."),
        ("\tClose\xa0the do\xador\u200b. ", "\tFerme la porte. "),
        ("*** Close the door: 🎉", "*** Ferme la porte: 🎉"),
    ],
)
def test_the_form_changes_nothing_but_the_form(text, result):
    assert shown(text) == ["Close the door."]
    assert answering("Ferme la porte.", text).text == result


@pytest.mark.parametrize(
    "usual", ["Don't close the door.", "Close the well-made door.", 'Close the "front" door.']
)
def test_the_end_of_a_joined_word_does_not_hide_title_case(usual):
    assert shown(" ".join(word.capitalize() for word in usual.split())) == [usual]


@pytest.mark.parametrize("usual", ['"Open door."', "(Close it.)"])
def test_nor_does_a_mark_before_the_first_word(usual):
    assert shown(usual.title()) == [usual]


@pytest.mark.parametrize("text", ["", " \n", "...", "2031", "🎉", "-", "\u200b", "%s: %d", "<br/>"])
def test_nothing_to_translate_comes_back_as_it_is(text):
    assert shown(text) == []
    assert answering("Non.", text).text == text


SPANS = [
    *["%s", "%-5.2f", "%1$s", "%(name)s", "%lu", "%<PRIu64>", "{name}", "{0:>4}", "{{ user.id }}"],
    *["${HOME}", "$PATH", "{n, plural, one {# file} other {# files}}", "`make test`", "&amp;"],
    *["https://example.org/t?a=(1)&b", "me@example.org", "/etc/hosts", "C:\\Temp\\a.txt", "~/.ssh"],
    *["src/main.py", "--dry-run", "-v", "max_length", "getValue()", "sha256", "1.2.3", "<file>"],
    *["192.168.1.100", "550e8400-e29b-41d4-a716-446655440000", "src/main/java", "photo.JPG"],
    *["C:\\Program Files\\My App\\run.exe", "_private", "--color[=WHEN]", "o'brien@example.com"],
    *["0x%08x", "H<sub>2</sub>O", "pam_*_item()", "`a\u200bb`", "[![CI](b.svg)](https://x.org)"],
    *["🙂", "👩🏽‍🚀", "🇫🇷", "\ue011"],
]


@pytest.mark.parametrize("span", SPANS)
def test_the_model_never_sees_a_span(span):
    sentence = f"We put {span}, here and/or there, e.g. at 20%-30% of it."
    sources = []
    found = translate_texts(lambda s: sources.extend(s) or s, [sentence], vocabulary=FOR_PROSE)
    assert sources == [sentence.replace(span, MARKS[0])]
    assert found[0].text == sentence


@pytest.mark.parametrize("vocabulary", [Vocabulary(), Vocabulary(knows_marks=True)])
@pytest.mark.parametrize(
    "text",
    [
        "Add the item%(s)s to 100%% of one\\nline.",
        "Use %s_check or choice[*] or r[ab][f][u] now.",
        'Say \x1b[1mhello\x1b[0m to <a title="a > b">the man</a>, and Save &As.',
        "Go to St. John Hospital, it is -5 there.",
        "See **the [big](http://a.b/c) book** and _the rest_ of it.",
    ],
)
def test_a_model_that_copies_changes_nothing(text, vocabulary):
    assert translate_texts(list, [text], vocabulary=vocabulary)[0].text == text


NONSENSE = st.lists(
    st.sampled_from([*MARKS, *SPANS, "Tom", "Mary", "300", "7", "é", "%", "<", ".", "\n", "<b>"])
).flatmap(lambda words: st.sampled_from([" ".join(words), "".join(words)]))
VOCABULARIES = st.sampled_from([Vocabulary(), FOR_PROSE])


def through(answer, text, vocabulary, **options):
    found = translate_texts(lambda s: [answer] * len(s), [text], vocabulary=vocabulary, **options)
    assert 0 <= found[0].confidence <= 1
    return found[0].text


@given(st.lists(st.sampled_from(SPANS), min_size=1, unique=True), NONSENSE, VOCABULARIES)
def test_each_span_comes_out_once_whatever_the_model_writes(spans, answer, vocabulary):
    text = "Use " + " and ".join(spans) + " now."
    result = through(answer, text, vocabulary)
    assert [result.count(span) for span in spans] == [text.count(span) for span in spans]
    assert "\n" not in result


@given(
    st.permutations([*MARKS[:9], "Tom", "Mary", "John", "un", "mot"]),
    st.integers(0, 14),
    VOCABULARIES,
)
def test_tags_and_unnumbered_codes_keep_their_order(words, count, vocabulary):
    text = 'Put %d of <b>the <a href="x y">big</a> ones</b> in %s, <i>not</i> in {}.'
    codes = re.compile(r"<[^>]*>|%.|\{\}")
    assert codes.findall(through(" ".join(words[:count]), text, vocabulary)) == codes.findall(text)


@given(
    st.lists(st.sampled_from(["7", "25", "2500", "49.99", "1,250.75", "10:30"]), min_size=1),
    NONSENSE,
    VOCABULARIES,
)
def test_digits_and_terms_are_kept_whatever_the_model_writes(numbers, answer, vocabulary):
    text = "Each INVOICE has " + " or ".join(numbers) + " in the invoice."
    result = through(answer, text, vocabulary, glossary={"Invoice": "note d'honoraires"})
    assert not Counter(numbers) - Counter(re.findall(r"\d+(?:[.,:]\d+)*", result))
    assert result.lower().count("note d'honoraires") == 2


@given(st.text(), st.text(), VOCABULARIES)
def test_any_text_survives_any_answer(text, answer, vocabulary):
    result = through(answer, text, vocabulary)
    assert not Counter(filter(str.isdecimal, text)) - Counter(result)


@pytest.mark.parametrize(
    ("text", "answer", "result"),
    [
        ("We sold 2500 books.", "On a vendu 25 livres.", "On a vendu 2500 livres."),
        ("It is 2,500.5 at 9:30.", "C'est 2 500,5 à 9h30.", "C'est 2 500,5 à 9h30."),
        ("It is 1.5 long.", "Il fait 15 de long.", "Il fait 1.5 de long."),
        ("Take 250 mg.", "Prends 250 250 mg.", "Prends 250 mg."),
        ("Room 12 is free.", "La 12 est libre 12.", "La 12 est libre."),
        ("Twenty of 200.", "20 sur 200.", "20 sur 200."),
        ("It is -5 here.", "Il fait 5 ici.", "Il fait -5 ici."),
        ("<b>Save</b> the file", "Garde le fichier.", "<b>Garde</b> le fichier"),
        ("Give {a} to {b}.", "À Mary, donne Tom.", "À {b}, donne {a}."),
    ],
)
def test_a_draft_is_mended(text, answer, result):
    assert answering(answer, text).text == result


def test_what_is_lost_gets_a_second_try_under_another_name():
    answers = {"I have 3 cats.": "J'ai trois chats.", "I have 300 cats.": "J'ai 300 chats."}
    found = translate(lambda batch: [answers[s] for s in batch], "I have 3 cats.", details=True)
    assert (found.text, found.warnings) == ("J'ai 3 chats.", [])


def test_a_garbled_name_is_mended_and_a_lost_one_is_reported():
    vocabulary = Vocabulary(*[lambda word: len(word) // 2] * 2, knows_marks=True)
    assert through("Kovalsky a vu.", "Kowalski saw.", vocabulary) == "Kowalski a vu."
    (lost,) = translate_texts(lambda s: ["M. a vu."], ["Mr Kowalski saw."], vocabulary=vocabulary)
    assert "Kowalski" in lost.text
    assert lost.warnings[0].startswith("name lost: 'Kowalski'")


WELL_READ = Vocabulary(
    *[lambda word: max(len(word) // 3, 1) + word[:-3].istitle()] * 2,
    knows_marks=True,
    familiar=frozenset({"Australia", "Wednesday", "Mark"}),
)


def searched(text, draft, vocabulary=WELL_READ, **options):
    """What each search is given, and the result, when `draft` is always the answer."""
    calls = []
    (result,) = translate_texts(
        lambda batch: calls.extend(batch) or [draft], [text], vocabulary=vocabulary, **options
    )
    return calls, result


def test_a_familiar_name_stays_translated():
    text, draft = "I saw Australia on Wednesday.", Draft("J'ai vu l'Australie mercredi.", 0.5)
    calls, result = searched(text, draft)
    assert (calls, result.text, result.warnings) == ([text], draft.text, [])
    _, unread = searched(text, draft, WELL_READ._replace(familiar=frozenset()))
    assert "Australia" in unread.text


def test_an_unknown_name_that_an_unsure_model_drops_is_put_back():
    _, result = searched("We met Szymanski there.", Draft("On se voit là.", 0.5))
    assert "Szymanski" in result.text
    assert result.warnings[0].startswith("name lost")
    for text, confidence in [("Open the Dashboard.", 0.9), ("Dashboards are shut.", 0.5)]:
        assert searched(text, Draft("On le voit.", confidence))[1].text == "On le voit."


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Track it.", "track it."),
        ("Mark left.", "Mark left."),
        ("Szymanski left.", "Szymanski left."),
        ("You have %d messages.", "You have 300 messages."),
        ("I see {count} of %lu rows.", "I see 300 of 500 rows."),
        ("I see %s there.", f"I see {PLACEHOLDERS[0]} there."),
        ("I see row %d.", f"I see row {PLACEHOLDERS[0]}."),
    ],
)
def test_the_model_is_shown_the_form_that_it_knows_best(text, source):
    calls, result = searched(text, source)
    assert (calls, result.text) == ([source], text)


def test_a_long_sentence_is_searched_again_only_for_a_term():
    text, draft = "We sold 25 of the " + "very " * 30 + "old books.", "On a vendu des livres."
    calls, result = searched(text, draft)
    assert len(calls) == 1
    assert "25" in result.text
    assert result.warnings[-1].startswith("number lost")
    assert len(searched(text, draft, glossary={"books": "tomes"})[0]) == 2


def test_a_glossary_matches_whole_words_and_the_longest(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("English;French\r\nbank;banque\r\nbank note;billet\r\nC++;Cxx\r\n")
    text = "Bank notes, a BANK\xa0note, bankers and C++."
    assert translate(list, text, glossary=path) == "Banque notes, a billet, bankers and Cxx."
    assert translate(list, "An MP3 player.", glossary={"mp3 player": "iPod"}) == "An iPod."
    with pytest.warns(UserWarning, match="only the second column"):
        translate(list, "Un billet.", glossary=path)
    for terms, message in [({"a": "x", "A": "y"}, "both 'x' and 'y'"), ({"a": " "}, "blank side")]:
        with pytest.raises(ValueError, match=message):
            translate(list, text, glossary=terms)


def test_the_users_own_patterns_are_protected():
    found = answering("Tom est là.", "Blue Moon is here.", protect=[r"Blue \w+"])
    assert found.text == "Blue Moon est là."
    with pytest.raises(ValueError, match="regular expressions"):
        shown("Hi.", protect="(")


@pytest.mark.parametrize(
    ("draft", "kinds"),
    [
        (Draft("La maison de ma sœur est très grande.", 0.8), []),
        (Draft("La maison de ma sœur est très", 0.8, finished=False), ["unfinished"]),
        (Draft("La maison est de la de la de la de la de la.", 0.8), ["repeating"]),
        (Draft("La.", 0.8), ["too short"]),
        (Draft(" ".join(map(chr, range(1072, 1104))) + " ÀÉÎÕÜ àéîõü", 0.8), ["too long"]),
    ],
)
def test_doubts_are_named_and_lower_the_confidence(draft, kinds):
    found = answering(draft, "My sister's house is very big.")
    assert [warning.partition(":")[0] for warning in found.warnings] == kinds
    assert (found.confidence < 0.8) == bool(kinds)


@pytest.mark.parametrize(
    ("unit", "ending"), [("and so on, ", "on."), ("word ", "word."), ("é", "é.")]
)
def test_an_endless_sentence_is_cut_at_its_pauses(unit, ending):
    text = unit * 9000
    found = translate(list, text, details=True)
    assert found.text == text
    assert found.warnings[0].startswith("cut:")
    assert all(len(part.encode()) <= 501 and part.endswith(ending) for part in shown(text))
