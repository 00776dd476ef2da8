"""Starting from a preset of other languages, back-translating, and a weak model's search."""

import json
import unicodedata

import keras
import numpy as np
import pytest

import kerasmt
from kerasmt.callbacks import BestPreset, Resume
from kerasmt.cli.application import run
from kerasmt.cli.training_run import TrainingRun
from kerasmt.tasks import back_translation
from kerasmt.tasks.transfer import suitable_parent
from kerasmt.tokens.marks import BACK_TRANSLATED
from tests import small

pytestmark = pytest.mark.slow

YORUBA = dict(zip(small.NUMBERS, ["ọ̀kan", "èjì", "ẹ̀ta", "ẹ̀rin", "àrún"], strict=True))


def in_yoruba(count, seed=0):
    sources = small.counting(count, seed, longest=3).sources
    return kerasmt.ParallelCorpus((s, " ".join(map(YORUBA.get, s.split()))) for s in sources)


PAIRS = in_yoruba(320)


def test_the_old_weights_stay_and_a_new_piece_starts_from_its_parts(translator, preset):
    german = kerasmt.ParallelCorpus([("one two", "trun deun")] * 200)
    child = kerasmt.Translator.from_corpus(german, start_from=preset, languages=("en", "de"))
    for new, old in zip(child.get_weights(), translator.get_weights(), strict=True):
        np.testing.assert_array_equal(new[: len(old)], old)
    assert child.source_tokenizer.fingerprint() == translator.source_tokenizer.fingerprint()
    (whole,), parts = (
        each.target_tokenizer.encode(["trun"]).values for each in (child, translator)
    )
    table = child.backbone.target_embedding.table.numpy()
    np.testing.assert_allclose(table[whole], table[parts].mean(axis=0), atol=1e-6)
    assert (child.languages, child.provenance["parent"]) == (("en", "de"), preset.name)


def test_it_learns_tone_marks_composed_or_not_and_keeps_its_recipe(preset, tmp_path):
    apart = kerasmt.ParallelCorpus((e, unicodedata.normalize("NFD", f)) for e, f in PAIRS)
    child = kerasmt.Translator.from_corpus(apart, start_from=preset, dropout=0.0, seed=0)
    assert child.target_tokenizer.encode(YORUBA.values()).lengths.tolist() == [1] * 5
    child.save(tmp_path / "child.keras")
    assert keras.saving.load_model(tmp_path / "child.keras").trainer.recipe.is_transfer
    child.compile(learning_rate=0.02)
    child.fit(apart, epochs=8, batch_size=32, verbose=0)
    assert child.translate("three one") == unicodedata.normalize("NFC", "ẹ̀ta ọ̀kan")


@pytest.mark.parametrize(
    ("languages", "parent"),
    [
        ("en ha", "en_fr"),
        ("ha en", "fr_en"),
        ("wo fr-SN", "en_fr"),
        ("fr wo", "fr_en"),
        ("de es", "en_fr"),
    ],
)
def test_the_parent_is_the_direction_that_knows_most(languages, parent):
    assert suitable_parent("general_en_fr", languages.split()) == f"general_{parent}"
    assert suitable_parent("cho_tatoeba_en_fr", languages.split()) == "cho_tatoeba_en_fr"


@pytest.mark.parametrize("option", [{"hidden_dim": 8}, {"model": "cho"}, {"tokenizer": "word"}])
def test_an_option_that_the_parent_settles_is_refused(preset, option):
    with pytest.raises(ValueError, match=f"has its own {next(iter(option))}"):
        kerasmt.Translator.from_corpus(PAIRS, start_from=preset, **option)


def test_a_blank_row_does_not_lift_the_limit_of_the_search(preset):
    gaps = PAIRS + kerasmt.ParallelCorpus([(" ", "èjì " * 60), ("two " * 60, "")])
    child = kerasmt.Translator.from_corpus(gaps, start_from=preset)
    opposite = back_translation._opposite(child, gaps.reversed())
    assert child.preprocessor.length_ratio == opposite.preprocessor.length_ratio == 2


def test_fine_tuning_on_another_language_names_start_from(preset):
    with pytest.warns(UserWarning, match="do not suit the targets.*start_from"):
        kerasmt.Translator.from_preset(preset).fit(PAIRS, epochs=0, verbose=0)


def test_monolingual_text_is_back_translated_once_and_tagged(tmp_path, monkeypatch):
    def fit():
        model, seen = small.task("attention", PAIRS, embedding_dim=24, hidden_dim=48), []
        note = keras.callbacks.LambdaCallback(
            on_train_begin=lambda _: seen.extend(model.trainer.run.feed.data.source)
        )
        options = {"monolingual": text, "callbacks": [note, Resume(tmp_path)], "verbose": 0}
        model.fit(PAIRS, epochs=12, **options)
        return model.get_weights(), seen

    text = in_yoruba(60, seed=1)
    text, sources = text.targets, dict(text.reversed())
    weights, seen = fit()
    made = [(e, f) for e, f in seen if e.startswith(BACK_TRANSLATED)]
    assert seen[len(made) :] == list(PAIRS)
    assert sum(e == f"{BACK_TRANSLATED} {sources[f]}" for e, f in made) > 0.6 * len(sources)
    monkeypatch.setattr(back_translation, "_opposite", None)
    small.assert_same_weights(fit()[0], weights)


def test_fit_checks_its_input_first_and_back_translates_no_validation_target(monkeypatch):
    def noted(translator, pairs, text, folder, **budget):
        raise InterruptedError(list(text), budget["batch_size"])

    monkeypatch.setattr(back_translation, "_back_translations", noted)
    model, text = small.task("rctm1", PAIRS), ["èjì", "àrún"]
    with pytest.raises(InterruptedError) as stop:
        model.fit(PAIRS, batch_size=4, validation_data=[("two", "èjì")], monolingual=text)
    assert stop.value.args == (["àrún"], 4)
    with pytest.raises(ValueError, match="2 sources but 1 target"):
        model.fit(PAIRS, validation_data=(["one", "two"], ["èjì"]), monolingual=text)
    with pytest.raises(TypeError, match="use read_text"):
        model.fit(PAIRS, monolingual="news.yo")


def test_the_opposite_model_takes_half_the_steps(monkeypatch):
    class Opposite:
        def fit(self, pairs, **budget):
            raise InterruptedError(budget["epochs"], budget["steps_per_epoch"])

    monkeypatch.setattr(back_translation, "_opposite", lambda *_: Opposite())
    with pytest.raises(InterruptedError) as stop:
        small.task("rctm1", PAIRS).fit(PAIRS, epochs=3, steps_per_epoch=8, monolingual=["èjì"])
    assert stop.value.args == (3, 4)


def test_minutes_to_spare_do_not_go_to_learning_a_few_pairs_by_heart(preset):
    child = kerasmt.Translator.from_corpus(PAIRS[:8], start_from=preset, seed=0)
    assert len(child.fit(PAIRS[:8], minutes=10, verbose=0).epoch) == 30


def test_monolingual_text_that_comes_to_nothing_is_not_dropped_in_silence(monkeypatch):
    monkeypatch.setattr(back_translation, "_back_translations", lambda *_, **__: [])
    with pytest.warns(UserWarning, match="No back-translation is usable"):
        small.task("rctm1", PAIRS).fit(PAIRS, epochs=0, monolingual=["èjì"], verbose=0)


@pytest.mark.parametrize("is_shared", [False, True])
def test_the_opposite_model_is_fine_tuned_only_if_it_has_the_weights(is_shared, tmp_path):
    small.task("attention", PAIRS, shared_vocabulary=is_shared).save_to_preset(tmp_path)
    model = kerasmt.Translator.from_preset(tmp_path)
    model.backbone.enable_lora(2)
    opposite = back_translation._opposite(model, PAIRS.reversed())
    assert opposite.trainer.recipe.is_fine_tuning == is_shared
    if is_shared:
        small.assert_same_weights(opposite.get_weights(), model.get_weights())


@pytest.mark.tensorflow
def test_a_weak_model_gets_settings_that_every_copy_of_it_uses(tmp_path, monkeypatch):
    def tuned(model, corpus):
        model.length_penalty, model.no_repeat_ngram_size = 1.2, 1

    monkeypatch.setattr("kerasmt.tasks.translator.tune_search", tuned)
    monkeypatch.setattr("kerasmt.tasks.translator._FEWEST_STEPS_TO_TUNE", 1)
    model, sources = small.task("rctm1", PAIRS), ["one one one", "two three"]
    model.fit(PAIRS, validation_data=PAIRS, verbose=0)
    assert model.no_repeat_ngram_size is None  # seven tokens cannot make it that perplexed
    monkeypatch.setattr("kerasmt.tasks.translator.WEAK_PERPLEXITY", 1)
    model.backbone.output_layer.bias.assign([0, -9, 9, 8, 0, 0, 0])
    model.fit(PAIRS, validation_data=PAIRS, callbacks=[BestPreset(tmp_path / "best")], verbose=0)

    model.export(tmp_path / "onnx", format="onnx", quantization="float32")
    model.export(tmp_path / "saved")
    loaded = small.tf.saved_model.load(tmp_path / "saved")
    served = loaded.serve(small.tf.constant(sources))
    expected = model.translate(sources, length_penalty=1.2, no_repeat_ngram_size=1)
    assert expected != model.translate(sources, no_repeat_ngram_size=0)
    assert [text.decode() for text in served["translation"].numpy()] == expected
    best, export = (
        kerasmt.Translator.from_preset(tmp_path / "best"),
        kerasmt.runtime.load(tmp_path / "onnx"),
    )
    assert all(each.translate(sources) == expected for each in (model, best, export))


def test_the_command_transfers_reports_and_resumes(preset, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kerasmt.Translator.from_preset(preset, languages=("en", "fr")).save_to_preset("parent")
    small.write_pairs(tmp_path / "pairs.tsv", in_yoruba(150))
    (tmp_path / "news.yo").write_text("\n".join(in_yoruba(20, seed=1).targets), encoding="utf-8")
    line = "train --from parent --languages en yo --train pairs.tsv --output run --epochs 1"
    assert run(f"{line} --monolingual news.yo".split()) == 0
    printed = capsys.readouterr().err
    for words in (
        "new subwords",
        "held out",
        "opposite direction",
        "Copying the source",
        "too weak",
    ):
        assert words in printed
    metadata = json.loads((tmp_path / "run" / "metadata.json").read_text())
    assert metadata["task_options"]["languages"] == ["en", "yo"]
    assert run(line.split()) != 0
    assert "other settings: monolingual" in capsys.readouterr().err


@pytest.mark.parametrize(("pairs", "tag"), [(PAIRS, "yo"), (small.counting(320), "fr")])
def test_the_subwords_decide_for_a_parent_without_languages(
    preset, pairs, tag, tmp_path, monkeypatch, capsys
):
    started = []
    monkeypatch.setattr(TrainingRun, "start_or_resume", lambda run, *_, **__: started.append(run))
    monkeypatch.chdir(tmp_path)
    small.write_pairs(tmp_path / "pairs.tsv", pairs)
    line = f"train --languages en {tag} --train pairs.tsv --output run --patience 2 --from"
    run([*line.split(), str(preset)])
    assert [each.settings["start_from"] for each in started] == [["en", "yo"]] * (tag == "yo")
    assert ("--patience needs --validation" in capsys.readouterr().err) == (tag == "fr")
