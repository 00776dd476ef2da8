"""A model that learned single sentences loses none of a longer text."""

import pytest

import kerasmt
from kerasmt.cli.application import run
from tests import small

PARAGRAPH = "It is raining. I am staying home. My sister is reading a book. We will eat at noon."
SENTENCES = [("One two.", "Un deux."), ("Three four!", "Trois quatre !")]


@pytest.mark.parametrize(
    ("pairs", "options", "mode"),
    [
        (SENTENCES, {}, "auto"),
        (SENTENCES, {"prose": False}, False),
        (SENTENCES, {"prose": True, "tokenizer": "subword"}, True),
        ([("Jan. 5, 2020", "2020-01-05")], {}, False),
        ([("List the users.", "SELECT * FROM users")], {}, False),
        ([("It rained. We stayed in.", "A wet day.")], {}, False),
    ],
)
def test_the_default_suits_the_corpus(pairs, options, mode):
    assert small.task(corpus=kerasmt.ParallelCorpus(pairs * 3), **options).prose == mode


@pytest.mark.slow
def test_a_transfer_refuses_an_unknown_mode():
    with pytest.raises(ValueError, match="prose must be"):
        kerasmt.Translator.from_corpus(SENTENCES * 3, start_from="general_en_fr", prose="no")


@pytest.fixture(scope="module")
def auto():
    return kerasmt.Translator.from_preset("attention_tatoeba_en_fr", prose="auto")


def test_only_a_text_of_several_sentences_goes_through_the_layer(auto):
    several, lone = PARAGRAPH, "THE CAT IS BLACK."
    layered, raw = (auto.translate([several, lone], prose=p, details=True) for p in (True, False))
    assert all(a.text != b.text for a, b in zip(layered, raw, strict=True))
    found = auto.translate([several, "", lone], details=True)
    assert [each.text for each in found] == [layered[0].text, "", raw[1].text]
    begun = auto.translate([lone, several], prefix=["Mon", "Dehors"], details=True)
    assert [each.text[:3] for each in begun] == ["Mon", "Deh"]
    assert "matou" in auto.translate("The cat is black.", glossary={"cat": "matou"})
    with pytest.raises(ValueError, match=r"\b2 has"):
        auto.translate([several, "q " * 1500])
    with pytest.raises(ValueError, match='prose must be True, False or "auto"'):
        auto.translate(lone, prose="yes")


def test_an_ensemble_takes_its_members_least(auto):
    other = kerasmt.Translator(auto.backbone, auto.preprocessor, prose=True)
    assert kerasmt.Ensemble([other, auto]).prose == "auto"


@pytest.mark.slow
def test_the_mode_lasts_through_saving_exporting_and_the_command(auto, tmp_path, capsys):
    auto.save_to_preset(tmp_path / "preset")
    auto.save(tmp_path / "model.keras")
    auto.export(tmp_path / "small", format="onnx", quantization="float32")
    assert "It translates en to fr." in (tmp_path / "small/README.md").read_text()
    for name in ("preset", "model.keras", "small"):
        assert run(["translate", "--model", str(tmp_path / name), PARAGRAPH]) == 0
        assert capsys.readouterr().out == auto.translate(PARAGRAPH, prose=True) + "\n"
