"""The prose layer round functions whose behaviour is known, so that every result is certain."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kerasmt
from kerasmt.prose import Draft, glossary, translate
from kerasmt.tokens.marks import MARKS, PLACEHOLDERS
from tests.prose.stand_ins import EN_FR, FR_EN, answering, kinds, shown, through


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
        ['He said "Stop."', "Go home.", "Then he left."],
        ['"Stop!" he said.', "Mme. Roy est là !", "« Oui. »", "Non."],
        ["It is good for me.", "Ms. Roy is ill.", "That is OK.", "Go."],
        ["It is approx. 5 km.", "J.-P. Sartre came."],
        ["M. Roy est là.", "L. Martin aussi.", "D. Petit non."],
        ["你好。", "再见。"],
    ],
)
def test_sentences_are_cut_where_a_reader_would(sentences):
    assert shown(" ".join(sentences)) == sentences


@pytest.mark.parametrize("span", ["%s", "{name}", "https://example.org/a", "`ls`"])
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


@pytest.mark.parametrize("usual", ['"Open the door."', "(Close it.)"])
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
    *["0x%08x", "pam_*_item()", "`a\u200bb`", "[![CI](b.svg)](https://x.org)"],
    *["%NAME%", ":name", "$1", "[[name]]", "INV-2024-0315", "SKU-00417-RED", "[y/N]"],
    "+44 (0)20 7946 0958",
]


@pytest.mark.parametrize("span", SPANS)
def test_the_model_never_sees_a_span(span):
    sentence = f"We put {span}, here and/or there, e.g. at 20%-30% of it."
    sources = []
    found = through(lambda source: sources.append(source) or source, sentence, knows_marks=True)
    assert sources == [sentence.replace(span, MARKS[0])]
    assert found.text == sentence


@pytest.mark.parametrize("knows_marks", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "Add the item%(s)s to 100%% of one\\nline.",
        "Use %s_check or choice[*] or r[ab][f][u] now.",
        'Say \x1b[1mhello\x1b[0m to <a title="a > b">the man</a>, and Save &As.',
        "Go to St. John Hospital, it is -5 there.",
        "See **the [big](http://a.b/c) book** and _the rest_ of it.",
        "We drink H<sub>2</sub>O 🙂 and 👩🏽‍🚀 un<b>believ</b>ably, 🇫🇷 \ue011 often.",
        "It is <b>5%</b> of 10<sup>3</sup>, in %<quotes%>.",
        "iPhone users are 5'10\" tall, and choose a) red or b) blue.",
        "It is (-1 indicates no limit) at +44 (0)20 7946 0958.",
    ],
)
def test_a_model_that_copies_changes_nothing(text, knows_marks):
    assert through(str, text, knows_marks=knows_marks) == kerasmt.Translation(text)


NONSENSE = st.lists(
    st.sampled_from([*MARKS, *SPANS, "Tom", "Mary", "300", "7", "é", "%", "<", ".", "\n", "<b>"])
).flatmap(lambda words: st.sampled_from([" ".join(words), ", ".join(words)]))


@given(st.lists(st.sampled_from(SPANS), min_size=1, unique=True), NONSENSE, st.booleans())
def test_each_span_comes_out_once_whatever_the_model_writes(spans, answer, knows_marks):
    text = "Use " + " and ".join(spans) + " now."
    result = through(lambda _: answer, text, knows_marks=knows_marks).text
    assert [result.count(span) for span in spans] == [text.count(span) for span in spans]
    assert "\n" not in result


@given(
    st.permutations([*MARKS[:9], "Tom", "Mary", "John", "un", "mot"]),
    st.integers(0, 14),
    st.booleans(),
)
def test_unnumbered_codes_keep_their_order(words, count, knows_marks):
    text = "Put %d of <b>the big ones</b> in %s, <i>not</i> in {} or %x."
    result = through(lambda _: " ".join(words[:count]), text, knows_marks=knows_marks).text
    assert re.findall(r"%.|\{\}", result) == ["%d", "%s", "{}", "%x"]


@given(NONSENSE, st.booleans())
def test_terms_are_kept_whatever_the_model_writes(answer, knows_marks):
    text, terms = "Each INVOICE has 25 in the invoice.", {"Invoice": "note d'honoraires"}
    result = through(lambda _: answer, text, terms, knows_marks=knows_marks).text
    assert result.lower().count("note d'honoraires") == 2


@given(st.text(), st.text(), st.booleans())
def test_any_text_survives_any_answer(text, answer, knows_marks):
    assert 0 <= through(lambda _: answer, text, knows_marks=knows_marks).confidence <= 1


WORDS = st.lists(
    st.sampled_from(
        ["the", "Smith", "25", "1,250.5", "$3", "19th", "µg", "WiFi", "7 p.m.", "θ", "été"]
    ),
    min_size=1,
    max_size=12,
).map(" ".join)


@given(WORDS, WORDS, st.sampled_from([None, EN_FR, FR_EN]))
def test_no_word_or_number_of_a_draft_is_rewritten(words, draft, languages):
    found = answering(
        f"Voici {draft} ici.",
        f"Here is {words} now.".replace("m. S", "m., S").replace("m. W", "m., W"),
        languages=languages,
    )
    assert found.text.startswith(f"Voici {draft} ici.")


def test_a_code_goes_where_its_stand_in_is_and_a_lost_one_is_reported():
    assert answering("À Mary, donne Tom.", "Give {a} to {b}.").text == "À {b}, donne {a}."
    lost = answering("Donne-le maintenant.", "Give {a} now.")
    assert (lost.text, kinds(lost)) == ("Donne-le {a} maintenant.", ["placeholder lost"])


@pytest.mark.parametrize(
    "text",
    ["John Smith", "Pierre Martin", "Hi Tom,", "Dear Rose White,", "Meeting With John Smith"],
)
def test_lowering_a_heading_damages_no_name(text):
    assert text.rstrip(",").split()[-1] in translate(list, text)
    common = {"rose", "white", "meeting", "with", "hi", "dear", "John", "Tom"}
    tokens = {"source_tokens": lambda word: 1 if word in common else 2}
    found = through(
        lambda source: source.replace("smith", "foi").replace("white", "blanc"), text, **tokens
    )
    assert found.text.endswith(text.split()[-1])


def rarity(word):
    return max(len(word) // 3, 1) + word[:-3].istitle()


WELL_READ = {
    "source_tokens": rarity,
    "knows_marks": True,
    "familiar": frozenset({"Australia", "Wednesday"}),
}


def test_a_name_that_is_lost_gets_a_second_try_and_then_a_warning():
    def forgetful(source):
        return source.replace("Kowalski ", "")

    assert through(forgetful, "Mr Kowalski saw.", **WELL_READ) == kerasmt.Translation(
        "Mr Kowalski saw."
    )
    unsure = through(lambda _: Draft("On se voit là.", 0.5), "We met Szymanski there.", **WELL_READ)
    assert (unsure.text, kinds(unsure)) == ("On se voit là.", ["name lost"])


COMMON = {"best", "price", "hope", "green", "will", "hi", "dear", "text", "mark", "good", "morning"}
KNOWS_WORDS = WELL_READ | {"source_tokens": lambda word: 1 + (word not in COMMON)}


def word_for_word(source):
    """It turns the words round, and translates each one that it knows."""
    words = re.findall(r"[^\s,!]+", source)[::-1]
    return " ".join(word[::-1].lower() if word.lower() in COMMON else word for word in words)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *[(name, name) for name in ("Patricia Price", "Hope Green", "Ada Okafor", "Jo F. O'Neil")],
        ("Dear Patricia Price,", "Patricia Price"),
        *[(text, "Will") for text in ("Hi Will", "Good morning, Will!", "Best,\nWill")],
        ("We asked Mr Green about all of it.", "Green"),
    ],
)
def test_a_name_with_no_sentence_round_it_is_kept_whole(text, name):
    found = through(word_for_word, text, **KNOWS_WORDS)
    assert (name in found.text, found.warnings) == (True, [])


def test_a_name_that_is_two_words_keeps_its_capitals_in_a_heading():
    calls = []
    through(lambda each: calls.append(each) or each, "The Text Of Hope Green", **KNOWS_WORDS)
    assert [each[-10:] for each in calls] == ["Hope Green"] * 2


@pytest.mark.parametrize("text", ["Best Price", "Mark Text", "Good Morning,", "Hope", "Ada Texts"])
def test_a_heading_is_not_taken_for_a_name(text):
    assert through(lambda _: "Un titre", text, **KNOWS_WORDS).text.startswith("Un titre")


@pytest.mark.parametrize(("text", "small"), [("Dog", "dog"), ("Green Text", "Green text")])
@pytest.mark.parametrize("confidence", [0.4, 0.8])
def test_a_label_is_shown_in_two_cases_and_the_surer_draft_is_taken(text, small, confidence):
    drafts = {text: Draft("Grand", 0.6), small: Draft("Petit", confidence)}
    assert through(drafts.get, text, **KNOWS_WORDS).text == ("Grand", "Petit")[confidence > 0.6]


@pytest.mark.parametrize("word", ["Łukasz", "спасибо", "x²", "CO₂", "µm", "J.-P."])
def test_a_word_whose_letters_are_garbled_is_hidden_the_second_time(word):
    text = f"We all wrote {word} on the wall."
    found = through(lambda source: source.replace(word, "Ōlt"), text, **WELL_READ)
    assert found == kerasmt.Translation(text)


def test_a_code_whose_label_is_lost_is_shown_as_a_placeholder():
    found = through(lambda source: source.replace(" X7", ""), "See page %s now.", **WELL_READ)
    assert found == kerasmt.Translation("See page %s now.")


def test_french_inclusive_endings_are_not_shown():
    text = "Cher·e·s ami.e.s, un·e lecteur.rice est là."
    assert shown(text, languages=FR_EN) == ["Chers amis, un lecteur est là."]


def test_a_familiar_name_stays_translated():
    draft = Draft("J'ai vu l'Australie mercredi.", 0.5)
    found = through(lambda _: draft, "I saw Australia on Wednesday.", **WELL_READ)
    assert (found.text, found.warnings) == (draft.text, [])


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Open the file", "Open the file"),
        ("Dear Sir,", "Dear Sir,"),
        ("You have %d messages.", "You have 300 messages."),
        ("I see {count} of %lu rows.", "I see 300 of 500 rows."),
        ("%s is there.", f"{PLACEHOLDERS[0]} is there."),
        ("I see X7 in row %d.", "I see X7 in row Z2."),
    ],
)
def test_a_model_for_prose_is_shown_the_form_that_it_knows_best(text, source):
    calls = []
    found = through(lambda each: calls.append(each) or each, text, **WELL_READ)
    assert (calls, found.text) == ([source], text)


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (
            "You shouldn&#39;t go to the caf&eacute;&nbsp;now.",
            ["You shouldn't go to the café now."],
        ),
        ("The ﬁrst ﬂoor is the oﬃce.", ["The first floor is the office."]),
        ("The exami-\nnation is hard.", ["The examination is hard."]),
        ("Les ami.e.s sont là.", ["Les ami.e.s sont là."]),
        ("Le 1ᵉʳ mai du XIXᵉ siècle.", ["Le 1er mai du XIXe siècle."]),
        ("The `old way' and `ours' differ.", ["The 'old way' and 'ours' differ."]),
        ("Some -among them we- agree.", ["Some -among them we- agree."]),
    ],
)
def test_the_model_reads_plain_letters(text, sources):
    assert shown(text) == sources


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        *[(f"{mark} Open the door", ["Open the door."]) for mark in "●✓►→"],
        ("News | Sport | Weather", ["News.", "Sport.", "Weather."]),
        ("Tools > Options", ["Tools.", "Options."]),
        ("Introduction" + "." * 50 + "1", ["Introduction."]),
        ("Introduction " + ". " * 50 + "1", ["Introduction."]),
        ("IV. The war is over.", ["The war is over."]),
        ("(It is shut. Come back.)", ["It is shut.", "Come back."]),
        ('She said: "It is cold. Go."', ["She said: It is cold.", "Go."]),
        ("It is shut 🙂 Come back.", ["It is shut.", "Come back."]),
        ("It is shut. 🙂 Come back.", ["It is shut.", "Come back."]),
        ("It is shut.¹ Come back.[2][3] Go.", ["It is shut.", "Come back.", "Go."]),
        ("{% if x %}my friend{% endif %}", ["My friend."]),
    ],
)
def test_layout_stays_and_each_sentence_is_shown_once(text, sources):
    assert shown(text) == sources
    assert translate(list, text) == text


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        (
            "fr",
            [
                "Le Pr. Martin voit le Dr. Roy.",
                "J.-P. Sartre va p. ex. Paris le 3 janv. 1950.",
                "Oui.",
            ],
        ),
        ("de", ["Am 3. Mai kam z.B. Hr. Roy.", "Gut."]),
        ("el", ["Τι κάνεις;", "Καλά."]),
        ("ur", ["یہ ہے۔", "وہ ہے۔"]),
        ("am", ["ሰላም ነው።", "ደህና ነኝ።"]),
        ("hy", ["Բարեւ։", "Ինչպես ես։"]),
        ("my", ["မင်္ဂလာပါ။", "နေကောင်းလား။"]),
    ],
)
def test_the_source_language_chooses_the_sentence_rules(language, sentences):
    found = shown(" ".join(sentences), languages=(language, "en"))
    assert [each[:-1] for each in found] == [each[:-1] for each in sentences]


@pytest.mark.parametrize(
    ("languages", "text", "draft", "result"),
    [
        (EN_FR, "Name:", "Nom.", "Nom :"),
        (FR_EN, "Nom :", "Name.", "Name:"),
        (None, "Nom :", "Name.", "Name :"),
        (("zh", "en"), "你好。再见。", "Hello.", "Hello. Hello."),
        (None, "你好。再见。", "Hello.", "Hello. Hello."),
        (("en", "zh"), "Hello. Bye.", "你好。", "你好。你好。"),
        (EN_FR, 'Say "yes" now.', 'Dis "oui ».', 'Dis "oui".'),
        (EN_FR, "Say “a ‘b’ c” now.", 'Dis « a "b" c ».', 'Dis « a "b" c ».'),
        (EN_FR, "TAKE 50 MICROGRAMS.", "Prenez 50 µg.", "PRENEZ 50 µg."),
        (EN_FR, "Save The Image", "Enregistrer l'image.", "Enregistrer l'image"),
        (EN_FR, "Pens and so on", "Stylos, etc.", "Stylos, etc."),
        (("zh", "en"), "名称：", "Name.", "Name:"),
        (("en", "de"), "house", "Haus.", "Haus"),
        (EN_FR, "Hi {name}, see TOM.", "Salut Tom, vois TOM.", "Salut {name}, vois TOM."),
        (EN_FR, "Pay now[1] 2,500.75.", "Payez 2 500,75.", "Payez 2 500,75[1]."),
        (EN_FR, "Say “yes” now.", 'Dis "oui".', "Dis «\xa0oui\xa0»."),
        (FR_EN, "Dis « oui » vite.", 'Say "yes".', "Say “yes”."),
        (("en", "de"), "“Go. Go now.”", "Geh.", "„Geh. Geh.“"),
    ],
)
def test_a_draft_gets_the_sources_form_in_the_target_languages_way(languages, text, draft, result):
    assert answering(draft, text, languages=languages).text == result


@pytest.mark.parametrize("languages", ["en", ("en",), ("en", "French"), ("en", None)])
def test_what_is_not_two_tags_is_refused(languages):
    with pytest.raises(ValueError, match="tag"):
        translate(list, "Hi.", languages=languages)


def test_the_doubts_of_a_call_are_one_warning_unless_the_results_hold_them(recwarn):
    def stopped(batch):
        return [Draft(each, finished=False) for each in batch]

    translate(stopped, ["One.", "Two."], details=True)
    translate(list, ["One.", "Two."])
    assert not recwarn
    translate(stopped, ["One.", "", "Two."])
    (warning,) = recwarn
    assert (warning.category, warning.filename) == (kerasmt.TranslationWarning, __file__)
    assert re.search("Text 1: unfinished.*Text 3: unfinished", str(warning.message))


@pytest.mark.parametrize("cell", [None, float("nan"), 7])
def test_a_cell_that_is_no_text_is_named_by_its_row(cell):
    with pytest.raises(TypeError, match=f"Sentence 2 .*{cell}"):
        translate(list, ["One.", cell])


def test_a_term_alone_needs_no_model_and_capitals_match_only_capitals():
    terms = {"Best regards": "Cordialement", "US": "USA", "bill": "addition"}
    assert shown("Best regards,", glossary=terms) == []
    assert answering("Le Tom.", "Best regards,", glossary=terms).text == "Cordialement,"
    assert translate(list, "The US told us.", glossary=terms) == "The USA told us."
    found = answering("Voici la Tom.", "Here is the bill.", glossary=terms, languages=EN_FR)
    assert found.text == "Voici l'addition."


def test_a_glossary_is_built_again_only_if_it_has_changed(tmp_path):
    terms, path = {"one": "un"}, tmp_path / "terms.tsv"
    path.write_text("one\tun\n")
    for given_terms in (terms, path):
        assert glossary.Glossary.of(given_terms) is glossary.Glossary.of(given_terms)
    terms["one"] = "une"
    path.write_text("one\tune\n")
    assert [translate(list, "one", glossary=each) for each in (terms, path)] == ["une", "une"]


def test_what_passes_a_limit_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="Text 2 has 50,000,001 characters"):
        translate(list, ["Hi.", "a" * 50_000_001])
    monkeypatch.setattr(glossary, "MAX_GLOSSARY_TERMS", 2)
    for terms in ({"a" * 501: "b"}, dict.fromkeys("abc", "d")):
        with pytest.raises(ValueError, match="passes a limit"):
            translate(list, "Hi.", glossary=terms)


def test_a_glossary_matches_whole_words_and_the_longest(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("English;French\r\nbank;banque\r\nbank note;billet\r\nC++;Cxx\r\n")
    text = "Bank notes, a BANK\xa0note, bankers and C++."
    assert translate(list, text, glossary=path) == "Banque notes, a billet, bankers and Cxx."
    assert translate(list, "An MP3 player.", glossary={"mp3 player": "iPod"}) == "An iPod."
    with pytest.warns(UserWarning, match="only the second column"):
        translate(list, "Un billet.", glossary=path)
    for terms, message in [
        ({"ab": "x", "Ab": "y"}, "both 'x' and 'y'"),
        ({"a": " "}, "blank side"),
    ]:
        with pytest.raises(ValueError, match=message):
            translate(list, text, glossary=terms)


def test_the_users_own_patterns_are_protected():
    found = answering("Tom est là.", "Blue Moon is here.", protect=[r"Blue \w+"])
    assert found.text == "Blue Moon est là."
    with pytest.raises(ValueError, match="regular expressions"):
        shown("Hi.", protect="(")


@pytest.mark.parametrize(
    ("draft", "doubts"),
    [
        (Draft("La maison de ma sœur est très grande.", 0.8), []),
        (Draft("La maison de ma sœur est très", 0.8, finished=False), ["unfinished"]),
        (Draft("La maison est de la de la de la de la de la.", 0.8), ["repeating"]),
        (Draft("La.", 0.8), ["too short"]),
        (
            Draft(" ".join(map(chr, range(1072, 1104))) + " ÀÉÎÕÜ àéîõü, puis il partit.", 0.8),
            ["too long"],
        ),
    ],
)
def test_doubts_are_named_and_lower_the_confidence(draft, doubts):
    found = answering(draft, "My sister's house is very big.")
    assert kinds(found) == doubts
    assert (found.confidence < 0.8) == bool(doubts)


@pytest.mark.parametrize(
    ("unit", "ending"), [("and so on, ", "on."), ("word ", "word."), ("é", "é.")]
)
def test_an_endless_sentence_is_cut_at_its_pauses(unit, ending):
    text = unit * 9000
    found = translate(list, text, details=True)
    assert found.text == text
    assert found.warnings[0].startswith("cut:")
    assert all(len(part.encode()) <= 501 and part.endswith(ending) for part in shown(text))
