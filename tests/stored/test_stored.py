"""What users stored with a release must go on opening. Never write `v1` again: add a folder."""

import json
import shutil
from pathlib import Path

import keras
import pytest

import kerasmt
from kerasmt.cli.application import run

FIRST = Path(__file__).parent / "v1"
PAIRS = kerasmt.read_parallel(FIRST / "pairs.tsv")
EXPECTED = json.loads((FIRST / "perplexities.json").read_text())
SENTENCES = {
    "attention_tatoeba_en_fr": {
        "The patient is sick.": ("Le patient est malade.", -0.975),
        "The patient is dead.": ("Le patient est mort.", -0.83),
    }
}


def test_a_keras_file_and_a_baseline_of_the_first_format_open():
    model = keras.saving.load_model(FIRST / "model.keras")
    assert model.perplexity(PAIRS) == pytest.approx(EXPECTED["stored"], rel=1e-5)
    bigram = kerasmt.baselines.load(FIRST / "bigram.npz")
    assert bigram.perplexity(PAIRS.targets) == pytest.approx(EXPECTED["bigram"])


def test_a_run_of_the_first_format_goes_on(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIRST, tmp_path / "copy"))
    sizes = "embedding_dim=4 hidden_dim=4 dtype=float32 tokenizer=word dropout=0.1 batch_size=8"
    line = f"train --model cho --train pairs.tsv --output run --seed 0 --epochs 2 --set {sizes}"
    assert run(line.split()) == 0
    resumed = kerasmt.Translator.from_preset("run").perplexity(PAIRS)
    assert resumed == pytest.approx(EXPECTED["resumed"], rel=1e-4)


@pytest.mark.parametrize("name", kerasmt.presets())
def test_a_preset_of_the_zoo_keeps_its_translations_and_scores(name):
    model, sources = kerasmt.Translator.from_preset(name), list(SENTENCES[name])
    targets, scores = zip(*SENTENCES[name].values(), strict=True)
    assert model.translate(sources) == list(targets)
    assert model.score(sources, targets).tolist() == pytest.approx(scores, abs=0.01)
