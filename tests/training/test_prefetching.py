import itertools
import os
import time
import types

import numpy as np
import pytest

from kerasmt.tokens import tokenizing
from kerasmt.training import prefetching
from kerasmt.training.feeds import Batching, feed_of
from kerasmt.training.inputs import Data
from tests import small


def slow_batches():
    """Each says which step it is for, and which process made it. Workers need not import this."""

    def batch(step, multiple):
        time.sleep(0.01)
        return {"step": step, "maker": os.getpid()}

    return types.SimpleNamespace(batch=batch)


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr(prefetching.loky, "cpu_count", lambda: 4)


@pytest.mark.parametrize(("patience", "by_workers"), [(0.02, True), (1e9, False)])
def test_workers_take_over_only_once_the_model_has_waited(patience, by_workers, monkeypatch):
    monkeypatch.setattr(prefetching, "_PATIENCE", patience)
    made = list(itertools.islice(prefetching.made_ahead(slow_batches(), 5, 1), 20))
    assert [batch["step"] for batch in made] == list(range(5, 25))
    assert made[0]["maker"] == os.getpid()
    assert (made[-1]["maker"] != os.getpid()) == by_workers


def test_workers_make_the_same_noisy_batches_of_a_corpus_on_disk(monkeypatch, tmp_path):
    monkeypatch.setenv("KERASMT_CACHE", str(tmp_path))
    monkeypatch.setattr(tokenizing, "LARGEST_IN_MEMORY", 10)
    task, corpus = small.task("rctm1", tokenizer="subword", prose=True), small.counting(60)
    feed = feed_of(task, Data(corpus), Batching(4, training=True, shuffle=True))
    by_workers = prefetching._by_workers(feed.batches, 0, 1, workers=2)
    np.testing.assert_equal(
        *(list(itertools.islice(each, 40)) for each in (by_workers, feed.endless(0, 0)))
    )
