import numpy as np
import pytest

import kerasmt
from benchmarks.speed.throughput import FitTimer, multiply_adds_a_token
from tests import small


def test_the_counted_arithmetic_is_that_of_chos_equations_without_padding():
    width, units = 6, 10
    model = kerasmt.Translator.from_corpus(
        small.counting(20), "cho", tokenizer="word", embedding_dim=width, hidden_dim=units
    )
    batch = {
        "source_ids": np.array([[2, 3, 4, 0], [2, 0, 0, 0], [2, 3, 4, 0]], "int32"),
        "target_ids": np.array([[2, 0, 0, 0], [3, 2, 2, 0], [2, 0, 0, 0]], "int32"),
        "mask": np.array([[1, 1, 0, 0], [1, 1, 1, 1], [0, 0, 0, 0]], bool),
    }
    sentences, sources, targets = 2, 6, 6
    cell = 3 * units * (width + units)
    words = model.target_tokenizer.vocabulary_size()
    output = (units + width) * units + (units // 2 + words) * width
    forward = sources * cell + targets * (cell + output) + sentences * 6 * units**2
    assert multiply_adds_a_token(model, [batch]) == pytest.approx(3 * forward / targets)


def test_the_timed_batches_are_those_that_fit_trains_on():
    corpus = small.counting(60)
    model = kerasmt.Translator.from_corpus(corpus, "cho", tokenizer="word", hidden_dim=8)
    timer = FitTimer(model, corpus, steps=3, batch_size=4)
    assert timer() > 0
    assert [len(batch["mask"]) for batch in timer.batches] == [4, 4, 4]
    timer.batches.reverse()
    with pytest.raises(AssertionError):
        timer()
