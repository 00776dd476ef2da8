import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kerasmt
from kerasmt.text import cache
from kerasmt.text.batches import RunningTextBatches, SentenceBatches
from kerasmt.token_ids import StoredTokenIds, TokenIds
from tests import small

LENGTHS = st.lists(st.integers(1, 20), min_size=1, max_size=60)
SIZES = st.sampled_from([{"batch_size": 1}, {"batch_size": 7}, {"batch_tokens": 64}])


def numbered(lengths, **options):
    """Sentence i is the id i + 1, repeated."""
    ids = TokenIds.from_lists([[row + 1] * length for row, length in enumerate(lengths)])
    return SentenceBatches({"target_ids": ids}, np.arange(len(lengths)), **options)


@given(LENGTHS, SIZES, st.integers(1, 4), st.integers(0, 2))
def test_the_batches_of_an_epoch_hold_each_sentence_once(lengths, size, shards, epoch):
    batches, seen = numbered(lengths, **size), []
    for step in range(epoch * batches.steps_per_epoch, (epoch + 1) * batches.steps_per_epoch):
        batch = batches.batch(step, shards)
        assert len(batch["mask"]) % shards == 0
        seen += list(batch["target_ids"][batch["mask"][:, 0], 0])
    assert sorted(seen) == list(range(1, len(lengths) + 1))


@given(LENGTHS, st.integers(0, 200))
def test_a_batch_depends_on_the_step_alone_and_keeps_its_budget(lengths, step):
    fresh, used = numbered(lengths, batch_tokens=64), numbered(lengths, batch_tokens=64)
    used.batch(step + 1000)
    np.testing.assert_array_equal(fresh.batch(step)["target_ids"], used.batch(step)["target_ids"])
    assert fresh.batch(step)["target_ids"].size <= 64


def test_shuffling_mixes_a_sorted_corpus_anew_each_epoch():
    batches = numbered([5] * 10_000, batch_size=100)
    assert np.ptp(batches.rows(0)) > 9000
    assert set(batches.rows(0)) != set(batches.rows(batches.steps_per_epoch))


@given(LENGTHS, st.integers(1, 5), st.booleans())
def test_running_text_predicts_each_token_once_from_the_one_before(lengths, streams, shuffle):
    text = TokenIds.from_lists([range(1, length + 1) for length in lengths])
    batches, seen = RunningTextBatches(text, streams, 8, shuffle=shuffle), []
    for batch in map(batches.batch, range(batches.steps_per_epoch)):
        pairs = batch["previous_ids"][batch["mask"]], batch["target_ids"][batch["mask"]]
        seen += zip(*pairs, strict=True)
    assert sorted(seen) == sorted(zip(np.roll(text.stream(), 1), text.stream(), strict=True))


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "LARGEST_IN_MEMORY", 10)
    monkeypatch.setenv("KERASMT_CACHE", str(tmp_path))
    return lambda: sorted(tmp_path.glob("token-ids/*"))


def test_ids_on_disk_are_kept_apart_by_text_and_tokenizer_and_mended(entries, capsys):
    corpus = small.counting(50)
    words, letters = (
        kerasmt.text.TranslatorPreprocessor.from_corpus(corpus, tokenizer=kind)
        for kind in ("word", "character")
    )

    def assert_right(preprocessor, corpus):
        stored = cache.tokenize_corpus(preprocessor, corpus, verbose=True)["target_ids"]
        expected, rows = preprocessor.target_tokenizer.encode(corpus.targets), np.array([49, 3, 7])
        assert isinstance(stored, StoredTokenIds)
        np.testing.assert_array_equal(stored.padded(rows), expected.padded(rows))
        return capsys.readouterr().err

    assert "Tokenizing 50 lines: 0%" in assert_right(words, corpus)
    assert assert_right(words, corpus) == ""
    (entries()[0] / "target_ids.values").write_bytes(b"cut")
    assert_right(words, corpus)
    assert_right(letters, corpus)
    assert_right(words, small.counting(50, seed=1))
    assert len(entries()) == 3
