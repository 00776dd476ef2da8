"""The routes, against the translator's own answers and LibreTranslate's shapes."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.server.helpers import EN_FR, Echo, running

pytestmark = pytest.mark.filterwarnings("ignore::kerasmt.TranslationWarning")

LETTER = "Dear all,\n\nThe meeting is on 12 March. Please call {name}!\n- Bring the café's report."
GERMAN = "Wir haben gestern ein sehr schönes Haus gesehen."


@pytest.mark.parametrize("way", ["json", "data", "params", "files"])
def test_a_text_gets_the_translators_own_answer_however_it_is_sent(server, en_fr, way):
    fields = {"q": LETTER} | EN_FR
    sent = {name: (None, value) for name, value in fields.items()} if way == "files" else fields
    answer = server.post("/translate", **{way: sent}).json()
    assert answer == {"translatedText": en_fr.translate(LETTER), "warnings": []}


def test_a_form_may_hold_bare_utf8_any_line_ends_and_a_glossary(server, fr_en):
    body = 'source=FR&target=en&q=Un été chaud.%0D%0AMerci.&glossary={"été":"heatwave"}'
    expected = fr_en.translate("Un été chaud.\nMerci.", glossary={"été": "heatwave"})
    assert "heatwave" in expected
    assert server.post("/translate", data=body.encode()).json()["translatedText"] == expected


def test_a_list_gets_a_list_in_every_field(server, en_fr):
    texts = ["The cat is black.", "", "😀"]
    answer = server.translate(texts, source="auto", alternatives=2, details=True).json()
    assert answer["translatedText"] == [en_fr.translate(texts[0]), "", "😀"]
    assert [each["language"] for each in answer["detectedLanguage"]] == ["en"] * 3
    assert list(map(len, answer["alternatives"])) == [2, 0, 0]
    assert list(map(len, answer["sentences"])) == [1, 0, 0]
    assert answer["warnings"] == [[], [], []]


def test_alternatives_differ_and_keep_codes_numbers_and_terms(server, en_fr):
    text, glossary = "Send the 25 invoices to {name} today.", {"invoices": "mémoires"}
    answer = server.translate(text, alternatives=4, glossary=glossary).json()
    assert answer["translatedText"] == en_fr.translate(text, glossary=glossary)
    assert (
        len({answer["translatedText"], *answer["alternatives"]})
        == 1 + len(answer["alternatives"])
        > 1
    )
    for other in answer["alternatives"]:
        assert all(other.count(kept) == 1 for kept in ("25", "{name}", "mémoires"))
    assert "alternatives" not in server.translate(text, alternatives=-1).json()


def test_html_keeps_its_tags_and_its_escapes(server, en_fr):
    page = "<p>Do <b>not</b> open the door.</p><p>Type &lt;script&gt; here.</p>"
    answer = server.translate(page, format="html", alternatives=2).json()
    assert answer["translatedText"] == en_fr.translate(page, format="html")
    assert "&lt;script&gt;" in answer["translatedText"]
    assert answer["alternatives"] == []


def test_a_doubt_comes_with_its_sentence(echo_server):
    answer = echo_server.translate("Call {name}. It has 7 doors.", details=True).json()
    first, second = answer["sentences"]
    assert (first["source"], first["warnings"]) == ("Call {name}.", [])
    assert (second["source"], second["warnings"]) == ("It has 7 doors.", answer["warnings"])
    assert answer["warnings"][0].startswith("number lost")


PARTS = ["The cat", " sat", ". ", "! ", "\n", "\n\n- ", "{name}", " <b>", "</b>", " 😀", '"', " 12"]


@settings(max_examples=30)
@given(st.lists(st.sampled_from(PARTS), min_size=1, max_size=12).map("".join))
def test_the_sentences_are_parts_of_the_text_and_of_its_translation_in_order(server, en_fr, text):
    answer = server.translate(text, details=True).json()
    assert answer["translatedText"] == en_fr.translate(text)
    assert bool(answer["sentences"]) == ("cat" in text or "sat" in text)
    for whole, side in [(text, "source"), (answer["translatedText"], "text")]:
        for sentence in answer["sentences"]:
            _, found, whole = whole.partition(sentence[side])
            assert found


@pytest.mark.parametrize("case", [str, str.upper])
def test_words_are_traced_to_their_sources_across_a_change_of_order(server, case):
    source, target = case("😀 She bought a red car."), case("😀 Elle a acheté une voiture rouge.")
    words = server.post("/align", json={"q": source, "translation": target} | EN_FR).json()
    origins = {
        target[slice(*word["place"])].lower(): [source[a:b].lower() for a, b in word["sources"]]
        for word in words
    }
    assert (origins["voiture"], origins["rouge"]) == (["car"], ["red"])
    assert origins["acheté"] == ["bought"]


@pytest.mark.parametrize(
    ("text", "language"),
    [("Hello world", "en"), ("Bonjour", "fr"), (GERMAN, "de"), ("これは日本語の文です。", "ja")],
)
def test_a_language_is_detected(server, text, language):
    found = server.post("/detect", json={"q": text}).json()
    confidences = [each["confidence"] for each in found]
    assert found[0]["language"] == language
    assert confidences == sorted(confidences, reverse=True)
    assert 50 < sum(confidences) < 100.2


def test_tags_and_addresses_are_no_evidence_of_a_language(server):
    link = '<a href="https://example.org/the-weather-is-nice" class="the link with the style">'
    assert server.post("/detect", json={"q": f"{link}Merci</a>"}).json()[0]["language"] == "fr"
    assert server.post("/detect", json={"q": link}).json() == [{"confidence": 0, "language": "en"}]


def test_a_text_in_the_target_language_comes_back_with_a_warning(server):
    answer = server.translate("Le chat est noir.", source="auto").json()
    assert answer["translatedText"] == "Le chat est noir."
    assert answer["warnings"][0].startswith("untranslated")


def test_several_models_make_several_pairs(en_fr):
    klingon, brazilian = Echo(en_fr), Echo(en_fr)
    klingon.languages, brazilian.languages = ("tlh", "en"), ("en", "pt-BR")
    with running(en_fr, klingon, brazilian) as server:
        listed = {each["code"]: each for each in server.get("/languages").json()}
        targets = {code: each["targets"] for code, each in listed.items()}
        assert targets == {"en": ["fr", "pt-BR"], "fr": [], "tlh": ["en"], "pt-BR": []}
        assert listed["pt-BR"]["name"] == "Portuguese (Brazil)"
        for code in ("pt-BR", "pt_br", "pb"):
            assert server.translate("Yes.", target=code).json()["translatedText"] == "Yes."
        unknown_to_the_detector = server.translate("Qapla batlh je", source="auto", target="en")
        assert unknown_to_the_detector.json()["detectedLanguage"]["language"] == "tlh"
        refused = server.translate("Oui.", source="fr", target="en").json()["error"]
        assert refused == "English (en) is not available as a target language from French (fr)."


def test_a_paragraph_is_cut_into_sentences_for_a_model_that_was_saved_without_prose(echo):
    echo.prose = False
    with running(echo) as server:
        texts = ["one cat", "One cat. Two cats.", "two cats"]
        for count in (0, 1):
            echo.calls.clear()
            assert server.translate(texts, alternatives=count).json()["translatedText"] == texts
            seen = {text for call in echo.calls for text in call}
            assert seen == {"one cat", "two cats", "One cat.", "Two cats.", ""}  # it holds a place
    with running(echo, prose=True) as server:
        server.translate("one cat")
        assert echo.calls[-1] == ["One cat"]
    assert not echo.prose


def test_without_prose_a_model_gets_the_text_whole_unless_a_glossary_needs_more(echo):
    with running(echo, prose=False) as server:
        answer = server.translate("one. Two doors", details=True).json()
        assert (
            echo.calls[-1] == [each["source"] for each in answer["sentences"]] == ["one. Two doors"]
        )
        assert server.translate("Cat", glossary={"cat": "Chat"}).json()["translatedText"] == "Chat"


def test_the_settings_and_the_health_have_libretranslates_fields(server):
    found = server.get("/frontend/settings").json()
    assert found["language"] == {
        "source": {"code": "en", "name": "English"},
        "target": {"code": "fr", "name": "French"},
    }
    assert (found["keyRequired"], found["filesTranslation"]) == (False, True)
    assert {".txt", ".docx", ".html", ".srt"} <= set(found["supportedFilesFormat"])
    assert server.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"q": None}, "missing required field `q`"),
        ({"q": ""}, "length >= 1"),
        ({"q": [1]}, "got `int`"),
        ({"q": "\ud800"}, "Invalid request"),
        ({"q": "a" * 100_001}, "100000"),
        ({"q": ["a" * 60_000] * 2}, "request (120000) exceeds text limit (100000)"),
        ({"q": ["a"] * 1001}, "length <= 1000"),
        ({"q": GERMAN, "source": "auto"}, "from German (de)"),
        ({"target": "xx"}, "'xx' is not supported"),
        ({"format": "pdf"}, "'pdf'"),
        ({"alternatives": "some"}, "alternatives"),
        ({"alternatives": 11}, "<= 10"),
        ({"glossary": "/etc/hostname"}, "Expected `object`"),
        ({"glossary": {"cat": " "}}, "blank side"),
        ({"format": "html", "details": True}, "details needs"),
    ],
)
def test_a_mistake_gets_400_and_its_reason(server, fields, complaint):
    response = server.translate(**{"q": "Hello."} | fields)
    assert response.status_code == 400
    assert complaint in response.json()["error"]


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("application/json", b"{"),
        ("application/json", json.dumps([EN_FR]).encode()),
        ("application/json", b'{"q":' + b"[" * 100_000),
        ("application/x-www-form-urlencoded", b"source=en&target=fr&q=%e9"),
        ("multipart/form-data", b"q"),
        ("multipart/form-data; boundary=x", b"--y\r\n"),
    ],
    ids=range(6),
)
def test_a_damaged_body_gets_400(server, media_type, body):
    response = server.post("/translate", data=body, headers={"Content-Type": media_type})
    assert (response.status_code, list(response.json())) == (400, ["error"])


@pytest.mark.parametrize("way", ["params", "data", "files"])
def test_in_a_form_an_empty_text_keeps_its_place_and_an_empty_option_is_unset(echo_server, way):
    fields = [("q", "Yes."), ("q", ""), ("q", "No."), ("source", "en"), ("target", "fr")]
    fields += [(name, "") for name in ("format", "alternatives", "glossary")]
    sent = [(name, (None, value)) for name, value in fields] if way == "files" else fields
    answer = echo_server.post("/translate", **{way: sent}).json()
    assert answer["translatedText"] == ["Yes.", "", "No."]
