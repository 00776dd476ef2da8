import collections

import numpy as np
import pytest
from keras import ops

from kerasmt import layers
from kerasmt.models import Backbone, Starts
from kerasmt.search import Decoder, SearchOptions, draw_samples
from tests import small

SOURCE = np.array([[1, 2, 0]], np.int32)


class TwoStarts(Backbone):
    """The likelier start hesitates between words 1 and 2. The other is sure of word 3."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.output_layer = layers.SoftmaxOutput(4, 4)
        self.output_layer.kernel.assign(np.eye(4))

    def encode(self, source_ids):
        return source_ids

    def initial_state(self, memory):
        batch = ops.shape(memory)[0]
        logits = ops.tile(np.array([[-30, 0, 0, -30], [-30, -30, -30, 0]], "float32"), (batch, 1))
        return Starts(logits, ops.tile(np.log([[0.6, 0.4]]), (batch, 1)))

    def step(self, token_ids, state, memory):
        return state, ops.zeros_like(state) + np.array([30, 0, 0, 0], "float32")

    def call(self, inputs, training=False):
        return ops.zeros((*ops.shape(inputs["target_ids"]), 4))


def test_search_forks_over_starts_and_counts_their_priors():
    found = small.beams(TwoStarts(), SOURCE, 1, np.array([3]))
    assert found.token_ids[0, 0].numpy().tolist() == [3, 0, 0]
    np.testing.assert_allclose(np.exp(found.log_probs[0]), [0.4, 0.3], rtol=1e-5)


def draws(model, count, limit, **options):
    uniforms = np.random.default_rng(0).random((1, count, limit + 1), np.float32)
    found = draw_samples(
        Decoder.of(model, SOURCE), uniforms, np.array([limit]), SearchOptions(**options)
    )
    return collections.Counter(map(tuple, found.token_ids[0].numpy().tolist()))


def test_sampling_draws_a_start_by_its_prior():
    counts = draws(TwoStarts(), 4000, 2)
    shares = [counts[word, 0] / 4000 for word in (1, 2, 3)]
    np.testing.assert_allclose(shares, [0.3, 0.3, 0.4], atol=0.025)


@pytest.mark.parametrize(("temperature", "top_k"), [(1.0, None), (0.4, None), (2.0, 3)])
def test_draws_follow_the_tempered_and_truncated_distribution(temperature, top_k):
    model = small.backbone("cho")
    first = model({"source_ids": SOURCE, "target_ids": SOURCE})[:, 0]
    weights = np.exp(model.output_layer(first)[0] / temperature)
    weights[np.argsort(-weights)[top_k or 6 :]] = 0
    counts = draws(model, 8000, 1, temperature=temperature, top_k=top_k)
    shares = [counts[token,] / 8000 for token in range(6)]
    np.testing.assert_allclose(shares, weights / weights.sum(), atol=0.02)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("beam_size", "penalty"), [(1, 1.0), (3, 1.0), (3, 0.0)])
def test_the_batched_beam_equals_a_beam_kept_in_lists(beam_size, penalty, seed):
    model = small.disturbed(small.backbone("rctm1"), seed)
    sources, limits = [[1, 2], [3, 4, 5, 6], [7]], [4, 2, 5]

    def by_hand(source, limit):
        beam = [((), 0.0)]
        for time in range(limit):
            done = [each for each in beam if each[0][-1:] == (0,)]
            if not (growing := [each for each in beam if each not in done]):
                break
            inputs = {
                "source_ids": small.padded([source] * len(growing)),
                "target_ids": small.padded([ids for ids, _ in growing]),
            }
            rows = model.output_layer(model(inputs)[:, time]).numpy()
            for (ids, total), row in zip(growing, rows, strict=True):
                done += [((*ids, token), total + log_prob) for token, log_prob in enumerate(row)]
            beam = sorted(done, key=lambda each: -each[1] / len(each[0]) ** penalty)[:beam_size]
        return [total for _, total in beam]

    found = small.beams(model, small.padded(sources), beam_size, np.array(limits), penalty)
    np.testing.assert_allclose(found.log_probs, list(map(by_hand, sources, limits)), rtol=1e-4)
