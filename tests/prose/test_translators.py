"""The prose layer with real models, from Python and from the command line."""

import json

import keras
import pytest
import tensorflow as tf

import kerasmt
from kerasmt.cli.application import run
from kerasmt.exports.sentences import doubtful
from kerasmt.saving.zoo import DEFAULT_PRESET
from tests import small

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def general():
    return kerasmt.Translator.from_preset(DEFAULT_PRESET)


@pytest.fixture(scope="module", params=[DEFAULT_PRESET, "attention_tatoeba_en_fr"])
def either(request, general):
    return (
        general
        if request.param == DEFAULT_PRESET
        else kerasmt.Translator.from_preset(request.param)
    )


def test_a_paragraph_and_a_letter_are_translated_part_by_part(either):
    parts = [
        "It is raining.",
        "I am staying home.",
        "My sister is reading a book.",
        "We will eat at noon.",
    ]
    a, b, c, d = either.translate(parts)
    assert either.translate(" ".join(parts)) == f"{a} {b} {c} {d}"
    letter = either.translate(
        "{}\n\n- {}\n- {}\n\n{}\n".format(*parts).replace("eat at", "eat\nat")
    )
    assert letter.startswith(f"{a}\n\n- {b}\n- {c}\n\n")
    assert (letter.split("\n\n")[-1].split(), letter.count("\n")) == (d.split(), 7)


def test_the_form_of_a_sentence_does_not_change_its_meaning(either):
    assert either.translate("The door is open") == "La porte est ouverte"
    plain = either.translate("Close the door.")
    assert "la porte" in plain
    assert either.translate("CLOSE THE DOOR.") == plain.upper()
    assert either.translate("Close The Door") == plain.rstrip(" !.\xa0\u202f")
    assert either.translate("close the door") == plain.rstrip(" !.\xa0\u202f").lower()
    assert either.translate("\tClose\xa0the do\xador\u200b.") == f"\t{plain}"
    curly, straight = either.translate(["“Don’t go.”", '"Don\'t go."'])
    assert curly.strip('«»"\xa0 .') == straight.strip('«»"\xa0 .')


def test_known_places_are_translated_and_a_count_stays_before_its_noun(general):
    assert general.translate("I live in Australia.") == "Je vis en Australie."
    assert general.translate("You have %d messages.").endswith(" %d messages.")


def test_the_french_to_english_preset_takes_prose_too():
    translator = kerasmt.Translator.from_preset("general_fr_en")
    letter = "Le patient est malade. LA PORTE EST OUVERTE\n\n- J’ai vu {name} en 1998."
    assert translator.translate(letter) == (
        "The patient is sick. THE DOOR IS OPEN\n\n- I saw {name} in 1998."
    )


@pytest.mark.parametrize(
    ("word", "translation"),
    [("dog", "chien"), ("Thanks", "Merci"), ("Yes", "Oui"), ("Cancel", "Annuler")],
)
def test_single_words(general, word, translation):
    assert general.translate(word) == translation


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("We sold 2500 books.", ["500 livres"]),
        ("It costs $49.99.", ["49", "99"]),
        ("Take 250 mg twice a day.", ["250"]),
        ("Mr Kowalski called.", ["Kowalski"]),
        ("Hello {name}, you are late.", [" {name},", "retard"]),
        ("%s of %d", ["%s ", " %d"]),
        ("<b>Save</b> it", ["<b>", "</b>"]),
        ("Write to me@example.org today 🙂", ["me@example.org", "🙂"]),
    ],
)
def test_numbers_names_and_spans_come_out_once(either, text, kept):
    translation = either.translate(text)
    assert [translation.count(part) for part in kept] == [1] * len(kept), translation


def test_a_glossary_term_has_its_sentence_round_it(either):
    found = either.translate("Open the invoice.", glossary={"invoice": "note d'honoraires"})
    assert found.startswith("Ouvr")
    assert found.endswith(("note d'honoraires.", "note d'honoraires !"))


def test_marks_change_no_word_and_go_round_the_right_ones(either):
    assert either.translate("The dog is <b>black</b>.") == "Le chien est <b>noir</b>."
    marked = either.translate("I have a **red** car.")
    assert marked == either.translate("I have a red car.").replace("rouge", "**rouge**")


def test_a_model_without_prose_says_that_it_dropped_a_sentence(translator):
    with pytest.warns(kerasmt.TranslationWarning, match="sentence lost.*prose=True"):
        translator.translate("One two. Three four.")


def test_a_saved_model_translates_every_sentence_and_flags_what_it_loses(general, tmp_path):
    general.export(tmp_path)
    loaded = tf.saved_model.load(str(tmp_path))
    parts = ["A dog runs.", "Mr. Smith sits on a bench.", "We sold 2500 books."]
    texts = ["{} {}\n\n{}".format(*parts), "", "Open {file_name} and {other_name}.", "word " * 2000]
    found = loaded.signatures["serving_default"](source=tf.constant(texts))
    first, blank, coded, _ = (text.decode() for text in found["translation"].numpy())
    assert (first, blank) == ("{} {}\n\n{}".format(*general.translate(parts, prose=False)), "")
    is_lost = "{file_name}" not in coded or "{other_name}" not in coded
    assert found["doubtful"].numpy().tolist() == [False, False, is_lost, True]
    assert loaded.signatures["serving_default"](source=tf.constant([], tf.string))[
        "doubtful"
    ].shape == [0]
    assert loaded.signatures["languages"]()["languages"].numpy().tolist() == [b"en", b"fr"]


@pytest.mark.parametrize(
    ("source", "translation", "is_doubtful"),
    [
        ("It is 1,250 for {name}.", "C'est 1 250 pour {name}.", False),
        ("Hello {name}.", "Bonjour nom.", True),
        ("Take the pills.", "Prenez 30 pilules.", True),
        ("It is ≥ 5.", "C'est 5.", True),
        ("It rains. We go.", "Il pleut bien.", True),
    ],
)
def test_the_graph_notices_a_loss(source, translation, is_doubtful):
    found = doubtful(tf.constant(["Fine.", source]), tf.constant(["Bien.", translation]))
    assert found.numpy().tolist() == [False, is_doubtful]


def test_languages_are_stored_in_every_form(translator, tmp_path):
    assert translator.languages is None
    assert kerasmt.Translator.from_preset("attention_tatoeba_fr_en").languages == ("fr", "en")
    model = small.task("attention", languages=["EN", "pt_br"])
    model.save(tmp_path / "a.keras")
    model.save_to_preset(tmp_path / "preset")
    model.export(tmp_path / "export", format="onnx")
    for opened in (
        keras.saving.load_model(tmp_path / "a.keras"),
        kerasmt.Translator.from_preset(tmp_path / "preset"),
        kerasmt.runtime.load(tmp_path / "export"),
        kerasmt.Ensemble([model, small.task("cho")]),
    ):
        assert opened.languages == ("en", "pt-BR")
    with pytest.raises(ValueError, match="different languages"):
        kerasmt.Ensemble([model, small.task("cho", languages=("en", "de"))])


def test_the_command_trains_a_model_that_knows_its_languages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small.write_pairs(tmp_path / "pairs.tsv", small.counting(20))
    command = "train --train pairs.tsv --epochs 1 --set hidden_dim=8 embedding_dim=8 --output run"
    assert run([*command.split(), "--languages", "en", "French"]) == 1
    assert run([*command.split(), "--languages", "en", "fr"]) == 0
    assert run(["train", "--config", "run/training/run.toml"]) == 0
    assert kerasmt.Translator.from_preset("run").languages == ("en", "fr")


def test_the_setting_is_stored_and_can_be_overridden(translator, tmp_path):
    assert translator.prose is False
    with pytest.raises(ValueError, match="need prose=True"):
        translator.translate("one", glossary={"one": "1"})
    assert translator.translate("%s", prose=True) == "%s"
    model = small.task("attention", tokenizer="subword", prose=True)
    model.save(tmp_path / "a.keras")
    model.save_to_preset(tmp_path / "a")
    assert keras.saving.load_model(tmp_path / "a.keras").prose is True
    assert kerasmt.Translator.from_preset(tmp_path / "a").prose is True
    assert model.translate("%s", prose=False) == model.candidates("%s", 1, beam_size=5)[0].text


def test_the_command_warns_with_the_line_and_translates_files(
    general, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("kerasmt.cli.translate.load_models", lambda *_: general)
    monkeypatch.chdir(tmp_path)
    assert (
        run(
            ["translate", "--json", "--max-length", "4", "...", "My sister is reading a long book."]
        )
        == 0
    )
    printed = capsys.readouterr()
    first, second = map(json.loads, printed.out.splitlines())
    assert first == {"text": "...", "confidence": 1.0, "warnings": []}
    assert f"Warning: line 2: {second['warnings'][0]}" in printed.err
    assert second["warnings"][0].startswith("unfinished")

    (tmp_path / "a.md").write_text("# The invoice\n\n    the invoice\n")
    (tmp_path / "terms.tsv").write_text("invoice\tnote\n")
    assert run(["translate", "--file", "a.md", "--output", "b.md", "--glossary", "terms.tsv"]) == 0
    assert (tmp_path / "b.md").read_text().endswith(" note\n\n    the invoice\n")
    for wrong in ("--file a.md", "--raw --glossary terms.tsv Hi", "--n-best 2 --json Hi"):
        assert run(["translate", *wrong.split()]) == 1


def test_names_headings_and_labels_in_the_light_install():
    translate = kerasmt.runtime.load(DEFAULT_PRESET).translate
    names = ["Faith Church", "Leroy Logan", "Teresa Roman"]
    assert translate(names) == names
    labels = ["Good Morning", "Tomato Salad", "Page {0} of {1}"]
    assert [each.split()[0] for each in translate(labels)] == ["Bonjour", "Salade", "Page"]


def test_a_limit_keeps_its_direction_or_gets_a_warning(general):
    found = general.translate("Do not go beyond ≥ 18 without asking.", details=True)
    assert "≥ 18" in found.text or "symbol lost" in found.warnings[0]
