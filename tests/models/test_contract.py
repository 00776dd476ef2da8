"""What holds for every registered backbone."""

import itertools
import json

import keras
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kerasmt
from kerasmt.layers.cells import CELLS
from kerasmt.search import beam_search
from kerasmt.testing import check_backbone
from tests import equations, small

SOURCES = [[3], [1, 2, 8, 4, 4, 7, 5], [5, 6, 2], [2, 2, 1, 3, 8]]
TARGETS = [[1, 5, 2, 2, 4, 3], [4], [], [3, 1, 1, 5]]
VARIATIONS = [
    ("cho", {"encoder": "grconv", "reverse_source": True, "tie_embeddings": False}),
    ("attention", {"score": "additive", "num_layers": 2, "skip_connections": True}),
    ("attention", {"cell": "lstm", "num_layers": 2, "output": "class_factored"}),
    ("rctm1", {"cell": "gru", "tie_embeddings": True}),
    ("rctm2", {"length_model": "logistic", "cell": "lstm", "output": "class_factored"}),
    ("rnn", {"cell": "rnn", "num_layers": 2, "output": "class_factored"}),
    ("feedforward", {"order": 3, "direct_connections": True}),
]
EVERY = pytest.mark.parametrize(
    ("name", "options"), [(name, {}) for name in small.BACKBONES] + VARIATIONS, ids=str
)
CHO_OPTIONS = st.fixed_dictionaries(
    {
        "cell": st.sampled_from(list(CELLS)),
        "bidirectional": st.booleans(),
        "num_layers": st.integers(1, 3),
        "skip_connections": st.booleans(),
        "context": st.sampled_from(["last", "sum", "mean"]),
        "reverse_source": st.booleans(),
        "tie_embeddings": st.booleans(),
        "output": st.sampled_from(["softmax", "class_factored"]),
    }
)


def assert_follows_its_equations(name, options):
    model = small.backbone(name, **options)
    expected = [
        getattr(equations, name)(model, *pair) for pair in zip(SOURCES, TARGETS, strict=True)
    ]
    np.testing.assert_allclose(small.scores(model, SOURCES, TARGETS), expected, rtol=1e-4)


@EVERY
def test_a_backbone_equals_its_equations(name, options):
    assert_follows_its_equations(name, options)


@EVERY
def test_a_backbone_keeps_the_contract(name, options):
    check_backbone(small.BACKBONES[name], **options)


@settings(max_examples=20)
@given(CHO_OPTIONS)
def test_any_variation_of_cho_equals_its_equations(options):
    assert_follows_its_equations("cho", options)


@settings(max_examples=3)
@given(CHO_OPTIONS)
def test_any_variation_of_cho_keeps_the_contract(options):
    check_backbone(kerasmt.models.ChoEncoderDecoder, **options)


def test_the_contract_notices_a_step_that_differs_from_call():
    class Forgetful(kerasmt.models.RCTM1):
        def step(self, token_ids, state, memory):
            return super().step(token_ids, state, memory)[0], state

    with pytest.raises(AssertionError, match="`step` must give"):
        check_backbone(Forgetful)


def test_the_contract_notices_a_model_that_reads_padding():
    class Careless(kerasmt.models.RCTM1):
        def encode(self, source_ids, training=False):
            return keras.ops.mean(self.source_embedding(source_ids), axis=1)

    with pytest.raises(AssertionError, match="Padding"):
        check_backbone(Careless)


@pytest.mark.parametrize("length_model", ["poisson", "logistic"])
def test_rctm2_gives_all_targets_a_probability_of_one(length_model):
    model = small.backbone("rctm2", size=3, length_model=length_model)
    model.length_model.log_slope.assign(-1.0)
    model.length_model.log_offset.assign(-1.0)
    targets = [ids for m in range(10) for ids in itertools.product([1, 2], repeat=m)]
    total = np.exp(small.scores(model, [[4, 5]] * len(targets), targets)).sum()
    assert total == pytest.approx(1, abs=1e-4)


def test_jax_gives_the_same_scores_and_translations(tmp_path):
    program = """
        import json, sys
        sys.modules["tensorflow"] = sys.modules["tensorflow_text"] = None  # as if not installed
        import jax, numpy as np
        import kerasmt.testing
        from kerasmt.search import beam_search, target_log_probs
        from tests import small

        sources, targets = map(small.padded, json.loads(sys.argv[2]))
        found = {}
        for name in small.BACKBONES:
            model = small.backbone(name)
            model.load_weights(f"{sys.argv[1]}/{name}.weights.h5")
            score = jax.jit(lambda inputs: target_log_probs(model, inputs))
            tokens, prior = score({"source_ids": sources, "target_ids": targets})
            found[name] = (tokens.sum(axis=1) + prior).tolist()
            if name == "rctm2":  # it takes every branch of the search
                best = beam_search(model, sources, 2, np.full(len(sources), 5))
                found["search"] = best.log_probs[:, 0].tolist(), best.token_ids[:, 0].tolist()
        print(json.dumps(found))
    """
    sources = [[min(token, 5) for token in source] for source in SOURCES]
    models = {name: small.backbone(name) for name in small.BACKBONES}
    for name, model in models.items():
        model.save_weights(tmp_path / f"{name}.weights.h5")
    jax = {"KERAS_BACKEND": "jax", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    on_jax = json.loads(
        small.in_new_process(program, tmp_path, json.dumps([sources, TARGETS]), **jax)
    )
    for name, model in models.items():
        np.testing.assert_allclose(on_jax[name], small.scores(model, sources, TARGETS), rtol=1e-4)
    best = beam_search(models["rctm2"], small.padded(sources), 2, np.full(len(sources), 5))
    np.testing.assert_allclose(on_jax["search"][0], best.log_probs[:, 0], rtol=1e-4)
    np.testing.assert_array_equal(on_jax["search"][1], best.token_ids[:, 0])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cho", {"cell": "gru2"}, "Choose from: rnn, gru, gru_reset_after, lstm"),
        ("cho", {"hiden_dim": 3}, "Did you mean 'hidden_dim'"),
        ("cho", {"encoder": "grconv", "bidirectional": True}, "bidirectional=False"),
        ("cho", {"context": "first"}, "last, sum, mean"),
        ("cho", {"cell": keras.layers.GRUCell(3)}, "3 units but hidden_dim is 6"),
        ("cho", {"bidirectional": "no"}, "true or false"),
        ("attention", {"score": "cosine"}, "dot, additive"),
        ("rctm1", {"activation": "swish"}, "tanh, sigmoid, relu"),
        ("rctm2", {"dropout": 1.0}, "less than 1"),
        ("rnn", {"num_layers": 0}, "whole number"),
    ],
)
def test_a_wrong_option_is_refused_when_the_model_is_built(name, options, message):
    with pytest.raises(ValueError, match=message):
        small.backbone(name, **options)
