"""JSON, YAML, Android and Java properties, and the ICU messages in them."""

import json
import time

import pytest
import yaml

import kerasmt
from benchmarks.documents import parsers
from benchmarks.documents.programs import formatted_by_icu
from tests.documents.outside import needs, needs_icu


@pytest.fixture
def message(translated):
    def run(text, language, **options):
        return json.loads(
            translated("a.json", json.dumps({"m": text}), f"{language}.json", **options)
        )["m"]

    return run


def test_json_keeps_its_keys_their_order_and_what_is_not_text(doubles):
    tree = {
        "see": {"the": "Th@ {{name}} $t(the.key)", "be": ["Y@s", 1, None]},
        "e": "https://e.org/e",
    }
    doubles("a.json", json.dumps(tree, indent="\t").replace("\n", "\r\n") + "\r\n")


def test_arb_keeps_its_notes_and_changes_its_locale(translated, french):
    tree = {"@@locale": "en", "hi": "See {name}", "@hi": {"description": "The greeting"}}
    written = json.loads(translated("app_en.arb", json.dumps(tree), "app_fr.arb"))
    assert written == tree | {"@@locale": "fr", "hi": "Seeee {name}"}


@pytest.mark.parametrize(
    ("language", "forms"), [("ru", ["one", "few", "many", "other"]), ("ja", ["other"])]
)
def test_i18next_gets_the_targets_plural_keys(translated, language, forms):
    tree = {"a": "A", "day_one": "One day", "day_other": "{{count}} days", "sex_other": "Other"}
    written = json.loads(translated("en.json", json.dumps(tree), f"{language}.json"))
    assert list(written) == ["a", *(f"day_{form}" for form in forms), "sex_other"]
    assert all("{{count}} day" in written[f"day_{form}"] for form in forms)


ITEMS = "{count, plural, =0 {No items} one {You have one item} other {You have # items}}"


@needs_icu
def test_each_icu_branch_is_translated_with_the_targets_categories(message):
    written = message(ITEMS, "ru")
    assert all(f" {name} {{" in written for name in ("=0", "one", "few", "many", "other"))
    assert formatted_by_icu([(written, "ru", {"count": n}) for n in (0, 21, 5)]) == [
        "No iteems",
        "You havee 21 iteem",
        "You havee 5 iteems",
    ]


@needs_icu
def test_the_words_round_a_selector_are_translated_with_each_branch(message, model):
    text = "{g, select, female {She} other {He}} left."
    nested = (
        "{g, select, female {She has {n, plural, one {# pet} other {# pets}} here.} other {No}}"
    )
    arguments = {"g": "female", "n": 2}
    cases = [(message(text, "fr"), "fr", arguments), (message(nested, "de"), "de", arguments)]
    assert formatted_by_icu(cases) == ["Shee leeft.", "Shee has 2 peets heeree."]
    assert {"She left.", "She has 25 pets here."} <= set(model.seen)


@needs_icu
@pytest.mark.parametrize("extra", ["l'", "'", "{", "} ", "# ", "''"])
def test_what_the_model_adds_to_an_icu_message_is_only_text(message, model, extra):
    model.change = lambda sentence: sentence.replace("See ", f"See {extra}")
    written = message("{n, plural, other {See {name} and '{'this'}' #}}", "ja")
    (shown,) = formatted_by_icu([(written, "ja", {"n": 7, "name": "Ann"})])
    assert shown.replace("’", "'").replace(" ", "") == f"See{extra.strip()}Annand{{this}}7"


def test_a_broken_icu_message_is_left_and_reported(message, translated):
    assert message("{n, plural, one {The end", "fr") == "{n, plural, one {The end"
    assert translated.warnings[0].startswith("key m: left: it is not a sound ICU message")


def test_the_real_model_translates_an_icu_plural(message, real):
    written = message(ITEMS, "fr", translator=real)
    assert "one {Vous avez # élément}" in written
    assert "other {Vous avez # éléments}" in written


RAILS = """# The head
---
en:
  # The note
  hello: H@llo %{name} # the end
  flag: yes
  order:
    - :year
  base: &base
    save: 'Sav@'
  other:
    <<: *base
    one_more: &more "Mor@"
    again: *more
  long: |
    Th@ door.
    Th@ wall.
"""


def test_rails_keeps_its_comments_aliases_and_styles(translated, french):
    written = translated("en.yml", RAILS.replace("@", "e"), "fr.yml")
    assert written == RAILS.replace("@", "ee").replace("en:", "fr:")


def test_a_translation_that_looks_like_another_type_stays_text(translated, model):
    model.change = lambda sentence: "No"
    assert yaml.safe_load(translated("a.yml", "a: Non\n")) == {"a": "No"}


def test_rails_gets_the_targets_plural_forms(translated):
    text = "en:\n  files:\n    zero: None\n    one: One file\n    other: '%{count} files'\n"
    forms = yaml.safe_load(translated("en.yml", text, "pl.yml"))["pl"]["files"]
    assert list(forms) == ["zero", "one", "few", "many", "other"]
    assert (forms["one"], forms["few"]) == ("Onee filee", "%{count} filees")


@pytest.mark.parametrize("item", ["[{0}, {0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}, {0}]}}"])
def test_an_alias_bomb_is_refused_at_once(translated, item):
    lines = [f"a{n}: &a{n} " + item.format(f"*a{n - 1}") for n in range(1, 40)]
    start = time.process_time()
    with pytest.raises(kerasmt.CorpusError, match=r"aliases .* limit"):
        translated("a.yml", "\n".join(["a0: &a0 {k: Yes sir}", *lines]))
    assert time.process_time() - start < 2


ANDROID = """<?xml version='1.0' encoding='UTF-8'?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- The note -->
    <string name="app" translatable="false">The name</string>
    <string name="a">I\\'m <b>th@ \\"@nd\\"</b>, <xliff:g id="e">%1$s eel</xliff:g>.\\nY@s</string>
    <string name="b">&lt;b&gt;Th@&lt;/b&gt; %d%% on@</string>
    <string-array name="c"><item>Y@s</item><item>?attr/the_end</item></string-array>
</resources>
"""


def test_android_keeps_its_escapes_and_what_is_not_to_be_translated(doubles):
    doubles("strings.xml", ANDROID)


@needs("aapt2")
def test_android_compiles_with_the_targets_plurals(translated, model):
    model.change = lambda sentence: f"@l'{sentence}"
    items = '<item quantity="one">One song</item><item quantity="other">%d songs</item>'
    text = f'<resources><plurals name="p">{items}</plurals></resources>'
    translated("strings.xml", text, "values-ru/strings.xml")
    dump = "\n".join(parsers.android(translated.output))
    assert all(f"{name}=\"@l'%d song" in dump for name in ("one", "few", "many", "other"))


def test_properties_keep_their_comments_and_separators(doubles):
    doubles(
        "a.properties", "# The note\r\nthe.key = Y@s\r\n\r\nthe\\ other:S@@ {0}, it''s h@r@\r\n"
    )


@needs("java")
def test_java_reads_the_apostrophes_and_accents_as_they_were_meant(translated, model):
    model.change = lambda sentence: sentence.replace("The ", "L'été ")
    assert translated("a.properties", "a=The end\nb=The \\\n  end of {0}\n").isascii()
    assert parsers.properties(translated.output)[:2] == ["a=L'été end", "b=L''été end of {0}"]


def strings(*pairs):
    return "".join(f'<string name="{key}">{text}</string>' for key, text in pairs)


SPELLINGS = {
    ".json": lambda pairs: json.dumps(dict(pairs)),
    ".yml": lambda pairs: "# Mine\n" + yaml.safe_dump(dict(pairs), sort_keys=False),
    ".xml": lambda pairs: f"<resources><!-- Mine -->{strings(*pairs)}</resources>",
    ".properties": lambda pairs: "# Mine\n" + "\n".join(f"{key}={text}" for key, text in pairs),
}


@pytest.mark.parametrize("suffix", SPELLINGS)
@pytest.mark.filterwarnings("ignore:.*left out")
def test_a_catalogue_is_merged_and_read_as_pairs(translated, model, tmp_path, suffix):
    reviewed = [("b", "Menu"), ("d", ""), ("old", "Vieux")]
    (tmp_path / f"out{suffix}").write_text(SPELLINGS[suffix](reviewed))
    source = [("a", "See"), ("b", "Menu"), ("c", "Be"), ("d", "Get")]
    written = translated(f"a{suffix}", SPELLINGS[suffix](source))
    places = [written.index(text) for text in ("Seeee", "Menu", "Bee", "Geet", "Vieux")]
    assert places == sorted(places)
    assert suffix == ".json" or "Mine" in written
    pairs = [("See", "Seeee"), ("Menu", "Menu"), ("Be", "Bee"), ("Get", "Geet")]
    assert list(kerasmt.read_parallel(tmp_path / f"a{suffix}", translated.output)) == pairs
    model.seen.clear()
    assert translated(f"a{suffix}", SPELLINGS[suffix](source)) == written
    assert not model.seen


def test_reviewed_plural_forms_stay_as_they_are(translated, french, tmp_path):
    (tmp_path / "fr.yml").write_text("fr:\n  n:\n    one: un\n    other: des\n")
    text = "en:\n  n:\n    one: a pen\n    other: pens\n  m: Hello\n"
    assert yaml.safe_load(translated("en.yml", text, "fr.yml")) == {
        "fr": {"n": {"one": "un", "other": "des"}, "m": "Heello"}
    }


def test_forms_that_are_parted_by_a_bar_are_translated_apart(doubles, model):
    doubles("a.json", '{"a": "It is on@ f@@t.|It is %count% f@@t."}')
    assert len(model.seen) == 2


@pytest.mark.parametrize("new", ['{"one": "The pen", "other": "The pens"}', '["The pen"]'])
def test_messages_that_the_output_has_no_place_for_are_reported(translated, tmp_path, new):
    (tmp_path / "out.json").write_text('{"a": "Stylo"}')
    assert translated("a.json", f'{{"a": {new}, "b": "Yes"}}') == '{"a": "Stylo", "b": "Yees"}'
    assert translated.warnings == ["key a: left: the output has another kind of value there."]


def test_a_value_that_a_repeated_key_hides_is_reported(translated, tmp_path):
    (tmp_path / "out.json").write_text('{"a": "Stylo", "a": "Plume"}')
    translated("a.json", '{"a": "Pen", "a": "Pen", "b": "Yes", "b": "No"}')
    assert [one.partition(" repeats")[0] for one in translated.warnings] == [
        "key a: left: out.json",
        "key b: left: a.json",
    ]


@pytest.mark.parametrize("value", ["2020-13-45", "!!bool maybe", "!!int many", "The\x01end"])
def test_a_value_that_yaml_cannot_read_is_refused_in_one_line(translated, value):
    with pytest.raises(kerasmt.CorpusError, match=r"a\.yml: not YAML \(.*\)\.$"):
        translated("a.yml", f"a: Yes.\nb: {value}\n")


def test_an_empty_plural_form_in_the_output_is_filled(translated, french, tmp_path):
    (tmp_path / "out.json").write_text('{"a_one": "Un", "a_many": "", "a_other": "Des"}')
    text = translated("a.json", '{"a_one": "{{count}} pen", "a_other": "{{count}} pens"}')
    assert text == '{"a_one": "Un", "a_many": "{{count}} peens", "a_other": "Des"}'


def test_an_output_with_no_keys_gets_the_language_key(translated, french, tmp_path):
    (tmp_path / "out.json").write_text("{}")
    assert translated("a.json", '{"en": {"a": "Yes"}}') == '{"fr": {"a": "Yees"}}'


def test_an_array_that_has_grown_is_reported(translated, tmp_path):
    array = '<resources><string-array name="a">{}</string-array></resources>'
    (tmp_path / "out.xml").write_text(array.format("<item>Oui</item>"))
    assert "Oui" in translated("a.xml", array.format("<item>Yes</item><item>No</item>"))
    assert translated.warnings == ["line 1: left: the output's array has fewer items."]
