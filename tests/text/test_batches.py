import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import kerasmt
from kerasmt.tokens import tokenizing
from kerasmt.tokens.batches import RunningTextBatches, SentenceBatches
from kerasmt.tokens.token_ids import StoredTokenIds, TokenIds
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


def test_the_ids_of_a_large_corpus_are_on_disk_and_leave_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tokenizing, "LARGEST_IN_MEMORY", 10)
    monkeypatch.setenv("KERASMT_CACHE", str(tmp_path))
    corpus, rows = small.counting(50), np.array([49, 3, 7])
    preprocessor = kerasmt.text.TranslatorPreprocessor.from_corpus(corpus, tokenizer="word")
    stored = tokenizing.tokenize_corpus(preprocessor.tokenizers(), corpus, verbose=True)[
        "target_ids"
    ]
    expected = preprocessor.target_tokenizer.encode(corpus.targets)
    assert isinstance(stored, StoredTokenIds)
    np.testing.assert_array_equal(stored.padded(rows), expected.padded(rows))
    np.testing.assert_array_equal(stored.values, expected.values)
    assert "Tokenizing 50 lines: 0%" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
