"""The runtime's search against the one in Keras, both over one table of probabilities."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from keras import ops

from kerasmt.kernels.on_tensorflow import Compiled
from kerasmt.models.backbone import Starts
from kerasmt.runtime.search import best_hypotheses
from kerasmt.runtime.translator import _batches
from kerasmt.search import Decoder, SearchOptions, search_beams
from kerasmt.tasks.inference import _constraints
from kerasmt.tokens.requests import Request
from kerasmt.tokens.token_ids import TokenIds

STATES, SIZE = 11, 70


def advanced(state, token_ids, constant, memory):
    return (3 * state + token_ids + constant + memory) % STATES


@partial(Compiled, backbones=[])
def in_keras(table, start, log_prior, forced, limits, options, constraints):
    def step(token_ids, state, memory):
        memory = ops.repeat(memory, tf.size(token_ids) // tf.size(memory))
        new = advanced(state[0], token_ids, state[1], memory)
        return tf.ensure_shape(tf.gather(table, new), [None, SIZE]), (new, state[1])

    decoder = Decoder(
        step, Starts((start, start + 1), log_prior, forced), tf.range(tf.size(limits))
    )
    return search_beams(decoder, limits, options, constraints)


def as_graphs(table, start, log_prior, forced):
    def step(given):
        memory = np.repeat(given["memory_0"], len(given["token_ids"]) // len(given["memory_0"]))
        new = advanced(given["state_0"], given["token_ids"], given["state_1"], memory)
        return {"log_probs": table[new], "state_0": new}

    step.outputs = ["log_probs", "state_0"]
    tensors = {"state_0": start, "state_1": start + 1, "memory_0": np.arange(len(forced))}
    starts = {"log_prior": log_prior, "forced_length": forced, "first_ids": 0 * forced}
    return SimpleNamespace(step=step, encode=lambda _: tensors | starts)


@given(
    seed=st.integers(0, 1000),
    beam_size=st.sampled_from([1, 2, 5, 90]),
    penalty=st.sampled_from([0.0, 1.0, 1.7]),
    forks=st.integers(1, 3),
    has_prefix=st.booleans(),
    ngram_size=st.sampled_from([None, 1, 2]),
)
def test_both_searches_find_the_same(seed, beam_size, penalty, forks, has_prefix, ngram_size):
    draw, rows = np.random.default_rng(seed), np.arange(4)
    logits = draw.normal(0, 3, (STATES, SIZE)) + 4 * np.eye(1, SIZE)
    table = np.asarray(ops.log_softmax(logits.astype("float32")))
    start = draw.integers(0, STATES, 4 * forks, np.int32)
    log_prior = -draw.random((4, forks), np.float32)
    forced = (
        draw.integers(2, 6, (4, forks), np.int32) if forks > 1 else np.full((4, 1), -1, np.int32)
    )
    prefixes = TokenIds.from_lists([[], [3], [5, 5], []]) if has_prefix else None
    limits = draw.integers(2, 8, 4, np.int32)
    request = Request(TokenIds.from_lists([[2]] * 4), limits, prefixes, ngram_size)

    model, options = (table, start, log_prior, forced), SearchOptions(beam_size, penalty)
    expected = [
        field[:, :beam_size].numpy()
        for field in in_keras(*model, limits, options, _constraints(request, rows))
    ]
    found = best_hypotheses(as_graphs(*model), request, rows, beam_size, penalty, {})
    np.testing.assert_allclose(found.log_probs, expected[2], rtol=1e-5)
    for ours, theirs in zip(found[1:], expected[1:], strict=True):
        np.testing.assert_allclose(ours[:, 0], theirs[:, 0], rtol=1e-5)
    # The same steps in another order have the same sum.
    np.testing.assert_array_equal(np.sort(found.token_ids[:, 0]), np.sort(expected[0][:, 0]))


def test_a_beam_may_be_wider_than_all_that_can_be_written():
    table = np.log(np.full((STATES, SIZE), 1 / SIZE, np.float32))
    starts = np.zeros(1, np.int32), np.zeros((1, 1), np.float32), np.full((1, 1), -1)
    request = Request(TokenIds.from_lists([[2]]), np.array([1]))
    found = best_hypotheses(as_graphs(table, *starts), request, np.arange(1), 500, 1.0, {})
    assert sorted(found.token_ids[np.isfinite(found.log_probs), 0]) == list(range(SIZE))


@given(st.lists(st.integers(0, 300), max_size=60), st.floats(0.1, 50))
def test_batches_hold_each_sentence_once_and_are_not_too_large(lengths, most):
    lengths = np.array(lengths, int)
    batches = list(_batches(lengths, most, 200))
    assert sorted(row for rows in batches for row in rows) == np.flatnonzero(lengths).tolist()
    for rows in (rows for rows in batches if len(rows) > 1):
        assert len(rows) <= most and len(rows) * lengths[rows].max() <= 200
