"""Search over bare step functions, with constraints, growing states and output layers that copy."""

import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from keras import ops
from scipy.special import log_softmax

import kerasmt
from kerasmt import layers
from kerasmt.kernels.top_k import best_continuations
from kerasmt.models import Starts
from kerasmt.search import (
    Decoder,
    Logits,
    NoRepeatedNGrams,
    Prefix,
    SearchOptions,
    draw_samples,
    search_beams,
)
from tests import small

TABLES = log_softmax(np.random.default_rng(0).normal(size=(2, 3, 3)), axis=2).astype("float32")
LIMIT = 5
LIMITS = np.array([LIMIT, LIMIT], np.int32)


def bigrams(token_ids, state, memory):
    """Each source has a table of its own. The state is the whole history, so it grows."""
    history = ops.concatenate([state, token_ids[:, None]], axis=1)
    table = ops.repeat(memory, ops.shape(token_ids)[0] // ops.shape(memory)[0], axis=0)
    return tf.gather(table, history[:, -1], batch_dims=1), history


DECODER = Decoder(bigrams, Starts(np.zeros((2, 1), np.int32)), TABLES)


def every_target(source, allowed):
    """By brute force: each target that ends or reaches the limit, with its log-probability."""
    words = [w for m in range(LIMIT + 1) for w in itertools.product((1, 2), repeat=m)]
    targets = [(*ids, 0)[:LIMIT] for ids in words if allowed(ids)]
    return {ids: TABLES[source, (0, *ids[:-1]), ids].sum() for ids in targets}


def found_targets(found, source):
    rows = zip(*(np.array(field[source]) for field in found[:3]), strict=True)
    return {tuple(ids[:length].tolist()): total for ids, length, total in rows if total > -np.inf}


def has_no_repeat(ids, size, exempt=0):
    grams = [ids[at : at + size] for at in range(len(ids) - size + 1)]
    return all(gram not in grams[:at] for at, gram in enumerate(grams) if at + size > exempt)


@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(1, 2), max_size=3), min_size=2, max_size=2), st.integers(1, 6))
def test_a_wide_beam_and_many_draws_find_just_what_the_constraints_allow(prefixes, size):
    exempt = np.array(list(map(len, prefixes)), np.int32)
    constraints = [Prefix(small.padded(prefixes)), NoRepeatedNGrams(size, exempt)]
    beams = search_beams(DECODER, LIMITS, SearchOptions(beam_size=64), constraints)
    uniforms = np.random.default_rng(0).random((2, 50, LIMIT + 1), np.float32)
    draws = draw_samples(DECODER, uniforms, LIMITS, SearchOptions(), constraints)
    for source, prefix in enumerate(map(tuple, prefixes)):
        expected = every_target(
            source, lambda ids, p=prefix: ids[: len(p)] == p and has_no_repeat(ids, size, len(p))
        )
        assert found_targets(beams, source) == pytest.approx(expected, abs=1e-4)
        drawn = found_targets(draws, source)
        assert drawn
        assert drawn == pytest.approx({ids: expected[ids] for ids in drawn}, abs=1e-4)


def test_a_state_may_grow_in_a_graph_and_a_constraint_may_be_a_function():
    def never_two(log_probs, so_far, sources):
        return ops.where(np.arange(3) == 2, -np.inf, log_probs)

    search = tf.function(
        lambda: search_beams(DECODER, LIMITS, SearchOptions(64), [never_two]), autograph=False
    )
    expected = every_target(1, lambda ids: 2 not in ids)
    assert found_targets(search(), 1) == pytest.approx(expected, abs=1e-4)


def test_what_is_constant_is_not_copied_while_every_beam_goes_on():
    seen = []

    def step(token_ids, state, memory):
        seen.append((state, memory))
        return Logits(ops.tile(np.array([[-50.0, 0.0, 0.0]], "float32"), (6, 1))), state

    search_beams(
        Decoder(step, Starts(ops.ones((2, 9))), ops.ones((2, 9))),
        LIMITS,
        SearchOptions(3, 0.0),
        [lambda log_probs, *_: ops.where(np.arange(3) == 0, -np.inf, log_probs)],
    )
    assert len(seen) == LIMIT
    assert all(state is seen[0][0] and memory is seen[0][1] for state, memory in seen)


@pytest.mark.parametrize(("top_p", "kept"), [(0.1, 1), (0.6, 2), (0.85, 3), (1.0, 4)])
def test_top_p_keeps_the_fewest_tokens_that_reach_it(top_p, kept):
    shares = np.array([0.15, 0.5, 0.05, 0.3], "float32")
    decoder = Decoder(
        lambda ids, state, _: (np.log(shares) + 0 * state, state), Starts(ops.zeros((1, 1)))
    )
    uniforms = np.random.default_rng(0).random((1, 8000, 2), np.float32)
    drawn = draw_samples(decoder, uniforms, np.array([1]), SearchOptions(top_p=top_p)).token_ids
    expected = np.where(shares >= np.sort(shares)[-kept], shares, 0)
    counts = np.bincount(np.ravel(drawn), minlength=4)
    np.testing.assert_allclose(counts / 8000, expected / expected.sum(), atol=0.02)
    assert (counts > 0).sum() == kept


@settings(max_examples=25)
@given(st.integers(2, 700), st.integers(1, 20), st.booleans(), st.integers(0, 99))
def test_the_best_continuations_are_those_of_a_full_sort(size, beam_size, are_logits, seed):
    random = np.random.default_rng(seed)
    scores = random.normal(0, 5, (3 * beam_size, size)).astype("float32")
    totals = random.normal(0, 5, (3, beam_size)).astype("float32")
    every = (log_softmax(scores, axis=1) if are_logits else scores).reshape(3, beam_size, size)
    every = every + totals[:, :, None]
    sums, parents, tokens = best_continuations(ops.array(scores), ops.array(totals), are_logits)
    np.testing.assert_allclose(sums, -np.sort(-every.reshape(3, -1))[:, :beam_size], atol=1e-4)
    np.testing.assert_allclose(every[np.arange(3)[:, None], parents, tokens], sums, atol=1e-4)


class CopyingOutput(layers.SoftmaxOutput):
    """Half of the probability goes to the source's tokens, in equal parts."""

    def call(self, features):
        states, source_ids = features
        counts = ops.sum(ops.one_hot(source_ids, self.vocabulary_size), axis=-2)
        counts = ops.where(np.arange(self.vocabulary_size) == 0, 1.0, counts)
        copied = counts / ops.sum(counts, axis=-1, keepdims=True)
        return ops.log((ops.exp(super().call(states)) + copied) / 2)

    def target_losses(self, features, target_ids, smoothing=0.0, training=False):
        log_probs = ops.take_along_axis(self(features), target_ids[:, None], axis=1)[:, 0]
        return log_probs, -log_probs


@keras.saving.register_keras_serializable("tests")
class Copier(kerasmt.models.RCTM1):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.output_layer = CopyingOutput(self.output_layer.vocabulary_size, self.recurrence.units)

    def call(self, inputs, training=False):
        at_each_position = inputs["source_ids"][:, None, :] + 0 * inputs["target_ids"][:, :, None]
        return super().call(inputs, training), at_each_position

    def initial_state(self, memory):
        return super().initial_state(memory[0] if isinstance(memory, tuple) else memory)

    def encode(self, source_ids, training=False):
        return super().encode(source_ids, training), source_ids

    def step(self, token_ids, state, memory):
        states, state = super().step(token_ids, state, memory[0])
        hypotheses = ops.shape(token_ids)[0] // ops.shape(memory[1])[0]
        return (states, ops.repeat(memory[1], hypotheses, axis=0)), state


@pytest.mark.slow
def test_an_output_layer_that_sees_the_source_keeps_the_contract_and_trains():
    kerasmt.testing.check_backbone(Copier, source_vocabulary_size=4)
    corpus = kerasmt.ParallelCorpus((source, source) for source, _ in small.counting(60))
    model = kerasmt.Translator.from_corpus(
        corpus, Copier, tokenizer="whitespace", shared_vocabulary=True, hidden_dim=8
    )
    assert model.score("two", "two") > model.score("two", "one") + 1
    first, last = model.fit(corpus, epochs=6, verbose=0).history["loss"][::5]
    assert last < first
