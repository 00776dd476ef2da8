"""Tokenizers and training noise for text as people write it."""

import json
import random
import re

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import kerasmt
from kerasmt.tokens import marks
from kerasmt.tokens.kinds import learn_tokenizer, tokenizer_from_json
from kerasmt.training import noise
from kerasmt.training.feeds import Batching, feed_of
from kerasmt.training.inputs import Data
from kerasmt.training.noise import PairNoise
from kerasmt.training.word_pairs import learn_word_pairs
from tests import small

ANIMALS = {"horse": "cheval", "rabbit": "lapin", "sheep": "mouton", "snake": "serpent"}
VERBS = {"sees": "voit", "feeds": "nourrit", "follows": "suit"}
CORPUS = kerasmt.ParallelCorpus(
    (f"{name} {verb} the {animal} in 1999.", f"En 1999, {name} {VERBS[verb]} le {ANIMALS[animal]}.")
    for name in ("Anna", "Boris", "Chloe")
    for verb in VERBS
    for animal in ANIMALS
)
WORD_PAIRS = {e: {f} for e, f in (ANIMALS | VERBS).items()}


@pytest.fixture(scope="module")
def tokenizer():
    return learn_tokenizer(CORPUS.sources, prose=True)


def ids(tokenizer, text):
    return tokenizer.encode([text]).values.tolist()


def prose_model(**options):
    return small.task("rctm1", CORPUS, tokenizer="subword", prose=True, **options)


def test_odd_spaces_and_marks_are_folded_also_after_storing(tokenizer):
    odd = "\ufeff\tIt’s\u00a0a  “rab\u00adbit”\u200b\u202f… "
    for each in (tokenizer, tokenizer_from_json(tokenizer.to_json())):
        assert ids(each, odd) == ids(each, 'It\'s a "rabbit" ...')
    assert tokenizer.decode([ids(tokenizer, "👩\u200d👧 a")]) == ["👩\u200d👧 a"]


def test_each_digit_and_each_mark_is_one_token(tokenizer):
    pieces = tokenizer.get_vocabulary()
    assert [pieces[id] for id in ids(tokenizer, "in 1999")][-4:] == list("1999")
    assert set(marks.MARKS) <= set(pieces)


def test_a_tokenizer_lists_no_word_of_its_corpus_beyond_its_pieces():
    tokenizer = learn_tokenizer(["In Zanzibar it rains."] * 9, vocabulary_size=300, prose=True)
    assert "Zanzibar" not in tokenizer.to_json() + " ".join(tokenizer.get_vocabulary())


@pytest.mark.slow
def test_familiar_words_may_be_edited_in_a_preset_and_reach_its_export(tmp_path):
    prose_model().save_to_preset(tmp_path / "preset")
    path = tmp_path / "preset" / "preprocessor.json"
    stored = json.loads(path.read_text())
    stored["config"]["source_tokenizer"]["config"]["familiar_words"] = "Zanzibar Okinawa"
    path.write_text(json.dumps(stored))
    kerasmt.Translator.from_preset(path.parent).export(tmp_path / "export", format="onnx")
    exported = kerasmt.runtime.load(tmp_path / "export")
    assert exported.source_tokenizer.familiar_words == "Zanzibar Okinawa"


@pytest.mark.slow
def test_the_saved_model_folds_too(tmp_path):
    prose_model().export(tmp_path)
    served = tf.saved_model.load(tmp_path)
    plain, odd = served.score(tf.constant(["it's a", " it’s\u00a0a"]), tf.constant(["le"] * 2))[
        "log_prob"
    ]
    assert float(plain) == pytest.approx(float(odd), rel=1e-6)


def test_prose_needs_subwords():
    with pytest.raises(ValueError, match='needs tokenizer="subword"'):
        small.task(prose=True)


def test_the_aligner_finds_the_dictionary():
    found = learn_word_pairs(
        [(e.replace(" in 1999", ""), f.removeprefix("En 1999, ")) for e, f in CORPUS]
    )
    assert {word: found[word] for word in WORD_PAIRS} == WORD_PAIRS


@given(st.sampled_from(list(CORPUS)), st.integers())
def test_a_changed_pair_is_still_a_translation(pair, seed):
    change = PairNoise(WORD_PAIRS, random.Random(seed))
    source, target = change.rare_names(pair)
    name, verb, _, animal, _, year = source[:-1].split()
    assert target == f"En {year}, {name} {VERBS[verb]} le {ANIMALS[animal]}."

    source, target = change.placeholders(pair)
    used = [mark for mark in marks.PLACEHOLDERS if mark in source]
    assert used
    assert all(source.count(mark) == target.count(mark) == (mark in used) for mark in marks.MARKS)
    for english, french in (ANIMALS | VERBS).items():
        assert (english in source) == (french in target)

    source, target = change.glossary_terms(pair)
    terms = re.findall(marks.with_term("(.*?)", "(.*?)"), source)
    assert terms
    assert all(term in target for _, term in terms)
    assert re.sub(marks.with_term("(.*?)", ".*?"), r"\1", source) == pair[0]


@given(st.tuples(st.text(max_size=30), st.text(max_size=30)), st.sampled_from(list(noise.SHARES)))
def test_any_pair_takes_any_change(pair, change):
    source, target = change(PairNoise(WORD_PAIRS, random.Random(0)), pair)
    assert bool(source.strip()) >= bool(pair[0].strip())
    assert bool(target.strip()) >= bool(pair[1].strip())


def test_noise_is_new_in_each_epoch_and_a_function_of_the_seed_and_the_step():
    def targets(seed, steps):
        model = prose_model(seed=seed)
        batches = feed_of(
            model, Data(CORPUS), Batching(len(CORPUS), training=True, seed=model.seed)
        ).batches
        drawn = [batches.batch(step) for step in steps]
        return [model.target_tokenizer.decode(batch["target_ids"][:1])[0] for batch in drawn]

    epochs = targets(0, range(600))
    assert epochs[::-50] == targets(0, range(600)[::-50])
    assert epochs[:50] != targets(1, range(50))
    clean = CORPUS.targets[0]
    assert 0.5 < np.mean([text == clean for text in epochs]) < 0.8
    assert {clean[:-1], clean.lower(), clean.upper(), " ".join(CORPUS.targets[:2])} <= set(epochs)


def test_a_pairs_own_codes_are_masked_as_translate_masks_them():
    pair = "Copy %s to {place}, or %d.", "Vers {place}, copie %s."
    first, second = marks.PLACEHOLDERS[:2]
    found = PairNoise({}, random.Random(0)).masked_spans(pair)
    assert found == (f"Copy {first} to {second}, or %d.", f"Vers {second}, copie {first}.")
