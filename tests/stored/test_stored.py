"""What users stored with a release must keep opening. Never write a folder again: add one."""

import json
import shutil
from pathlib import Path

import keras
import pytest

import kerasmt
from kerasmt.cli.application import run
from kerasmt.saving.zoo import ZOO

pytestmark = pytest.mark.slow

FIRST = Path(__file__).parent / "v1"
PAIRS = kerasmt.read_parallel(FIRST / "pairs.tsv")
EXPECTED = json.loads((FIRST / "perplexities.json").read_text())
SENTENCES = {
    "attention_tatoeba_en_fr": {
        "The patient is sick.": ("Le patient est malade.", -0.975),
        "The patient is dead.": ("Le patient est mort.", -0.83),
    },
    "attention_tatoeba_fr_en": {
        "Mon frère aime ce jardin.": ("My brother likes this garden.", -1.31),
        "Le patient est malade.": ("The patient is sick.", -1.152),
    },
    "cho_tatoeba_en_fr": {
        "My brother likes this garden.": ("Mon frère aime ce jardin.", -3.301),
        "The patient is sick.": ("Le patient est malade.", -1.486),
    },
    "rctm1_tatoeba_en_fr": {
        "My brother likes this garden.": ("Mon frère aime ce jardin.", -2.005),
        "The patient is sick.": ("Le patient est malade.", -1.566),
    },
    "rctm2_tatoeba_en_fr": {
        "My brother likes this garden.": ("Mon frère aime le jardin.", -3.968),
        "The patient is sick.": ("Le patient est malade.", -3.325),
    },
}
SCORES = {"rnn_tatoeba_fr": {"Le patient est malade.": -18.923, "Malade est patient le.": -47.25}}


def test_a_keras_file_and_a_baseline_of_the_first_format_open():
    model = keras.saving.load_model(FIRST / "model.keras")
    assert model.perplexity(PAIRS) == pytest.approx(EXPECTED["stored"], rel=1e-5)
    bigram = kerasmt.baselines.load(FIRST / "bigram.npz")
    assert bigram.perplexity(PAIRS.targets) == pytest.approx(EXPECTED["bigram"])


def test_a_run_of_the_first_format_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIRST, tmp_path / "copy"))
    sizes = "embedding_dim=4 hidden_dim=4 dtype=float32 tokenizer=word dropout=0.1 batch_size=8"
    line = f"train --model cho --train pairs.tsv --output run --seed 0 --epochs 2 --set {sizes}"
    assert run(line.split()) == 0
    resumed = kerasmt.Translator.from_preset("run").perplexity(PAIRS)
    assert resumed == pytest.approx(EXPECTED["resumed"], rel=1e-4)


@pytest.mark.parametrize("name", ["onnx_v1", "onnx_v1_shortlist"])
def test_an_onnx_export_of_the_first_format_translates(name):
    export = kerasmt.runtime.load(FIRST.with_name(name))
    assert export.translate(PAIRS.sources) == PAIRS.targets


def test_what_the_second_release_stored_opens_and_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIRST.parent, tmp_path / "copy") / "4427191")
    expected = json.loads(Path("expected.json").read_text())
    export = kerasmt.runtime.load("onnx")
    assert export.translate(PAIRS.sources, prose=False) == expected.pop("onnx")
    assert export.languages is None
    assert export.translate("<b>{name}</b>, " + PAIRS.sources[0]).count("<b>") == 1
    sizes = "embedding_dim=16 hidden_dim=16 dtype=float32 prose=true shared_vocabulary=true"
    line = "train --train ../v1/pairs.tsv --output run --seed 0 --epochs 2 --set batch_size=8"
    assert run(f"{line} {sizes} dropout=0.1".split()) == 0
    models = {
        "keras": keras.saving.load_model("model.keras"),
        "int8": kerasmt.Translator.from_preset("int8"),
        "ibm": kerasmt.baselines.load("ibm.npz"),
        "resumed": kerasmt.Translator.from_preset("run"),
    }
    found = {name: model.perplexity(PAIRS) for name, model in models.items()}
    # The noise of training has changed a little, and so has what a resumed run reads.
    assert found.pop("resumed") == pytest.approx(expected.pop("resumed"), rel=0.02)
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", SENTENCES)
def test_a_preset_of_the_zoo_keeps_its_translations_and_scores(name):
    model, sources = kerasmt.Translator.from_preset(name), list(SENTENCES[name])
    targets, scores = zip(*SENTENCES[name].values(), strict=True)
    assert model.translate(sources) == list(targets)
    assert model.score(sources, targets).tolist() == pytest.approx(scores, abs=0.01)


@pytest.mark.parametrize("name", SCORES)
def test_a_language_model_of_the_zoo_keeps_its_scores(name):
    scores = kerasmt.LanguageModel.from_preset(name).score(list(SCORES[name]))
    assert scores.tolist() == pytest.approx(list(SCORES[name].values()), abs=0.01)


def test_the_zoo_is_these_presets_with_their_recipes_and_cards(capsys):
    general = ("general_en_fr", "general_fr_en")
    assert kerasmt.presets() == sorted([*SENTENCES, *SCORES, *general])
    assert sum(file.stat().st_size for file in ZOO.glob("*/*")) < 104e6  # for a wheel under 100 MB
    for name in general:
        assert sum(file.stat().st_size for file in ZOO.glob(f"{name}/*")) < 22e6
    assert run(["list"]) == 0
    rows = capsys.readouterr().out.splitlines()[1:]
    for name, row in zip(kerasmt.presets(), rows, strict=True):
        assert row.startswith(name)
        assert (ZOO / name / "recipe.json").is_file()
        scores = json.loads((ZOO / name / "scores.json").read_text())["tatoeba"]
        headline = scores.get("bleu", scores["word_perplexity"])
        assert f"| {headline:.1f} |" in (ZOO / name / "README.md").read_text(encoding="utf-8")
