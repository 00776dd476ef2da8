"""What holds for every registered backbone."""

import itertools
import json

import keras
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kerasmt
from kerasmt._support.internals import all_layers
from kerasmt.layers.cells import CELLS
from kerasmt.testing import check_backbone
from kerasmt.training.steps import computing_in
from tests import equations, small

SOURCES = [[3], [1, 2, 8, 4, 4, 7, 5], [5, 6, 2], [2, 2, 1, 3, 8]]
TARGETS = [[1, 5, 2, 2, 4, 3], [4], [], [3, 1, 1, 5]]
VARIATIONS = [
    ("cho", {"cell": "rnn", "activation": "sigmoid"}),
    ("cho", {"encoder": "grconv", "reverse_source": True, "tie_embeddings": False}),
    ("attention", {"score": "additive", "num_layers": 2, "skip_connections": True}),
    ("attention", {"cell": "lstm", "num_layers": 2, "output": "class_factored"}),
    ("attention", {"encoder": "transformer", "num_encoder_layers": 2}),
    ("rctm1", {"cell": "gru", "tie_embeddings": True}),
    ("rctm2", {"length_model": "logistic", "cell": "lstm", "output": "class_factored"}),
    ("transformer", {"embedding_dim": None, "num_heads": 2, "num_decoder_layers": 1}),
    ("transformer", {"decoder": "recurrent"}),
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


def test_chos_activation_reaches_both_halves():
    model = small.backbone("cho", cell="rnn", activation="sigmoid")
    stacks = model.encoder.rightward, model.decoder
    assert [stack.recurrences[0].activation for stack in stacks] == ["sigmoid"] * 2


@EVERY
def test_a_backbone_equals_its_equations(name, options):
    assert_follows_its_equations(name, options)


@pytest.mark.slow
@EVERY
def test_a_backbone_keeps_the_contract(name, options):
    check_backbone(small.BACKBONES[name], **options)


@pytest.mark.slow
@settings(max_examples=20)
@given(CHO_OPTIONS)
def test_any_variation_of_cho_equals_its_equations(options):
    assert_follows_its_equations("cho", options)


@pytest.mark.slow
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


@pytest.mark.slow
def test_jax_gives_the_same_scores_and_translations(tmp_path):
    program = """
        import json, sys
        sys.modules["tensorflow"] = sys.modules["tensorflow_text"] = None  # as if not installed
        import jax, numpy as np
        import kerasmt.testing
        from kerasmt.search import target_log_probs
        from tests import small

        sources, targets = map(small.padded, json.loads(sys.argv[2]))
        found = {}
        for name in small.BACKBONES:
            model = small.backbone(name)
            model.load_weights(f"{sys.argv[1]}/{name}.weights.h5")
            score = jax.jit(lambda inputs: target_log_probs(model, inputs))
            tokens, prior = score({"source_ids": sources, "target_ids": targets})
            found[name] = (tokens.sum(axis=1) + prior).tolist()
            if name in ("rctm2", "transformer"):  # one has several starts, and one a growing state
                best = small.beams(model, sources, 2, np.full(len(sources), 3))
                found[f"{name} search"] = [field[:, 0].tolist() for field in best]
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
    for name in ("rctm2", "transformer"):
        best = small.beams(models[name], small.padded(sources), 2, np.full(len(sources), 3))
        for found, expected in zip(on_jax[f"{name} search"], best, strict=True):
            np.testing.assert_allclose(found, np.array(expected[:, 0], float), rtol=1e-4)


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
        ("attention", {"hidden_dim": 1_000_000}, "hidden_dim must be .* to 32,768"),
        ("rctm1", {"max_width": 1_000_000}, "max_width must be .* to 1,024"),
        ("transformer", {"num_heads": 7}, "num_heads must be .* to 6"),
        ("cho", {"shared_vocabulary": True}, "source has 9 ids and the target has 6"),
    ],
)
def test_a_wrong_option_is_refused_when_the_model_is_built(name, options, message):
    with pytest.raises(ValueError, match=message):
        small.backbone(name, **options)


@pytest.mark.parametrize("score", ["dot", "additive"])
def test_dropout_acts_between_the_decoder_s_layers(score):
    model = small.backbone("attention", score=score, num_layers=2, dropout=0.5)
    for layer in all_layers(model):
        if isinstance(layer, keras.layers.Dropout) and layer is not model.decoder.dropout:
            layer.rate = 0.0
    inputs = {"source_ids": small.padded(SOURCES), "target_ids": small.padded(TARGETS)}
    assert not np.allclose(model(inputs, training=True), model(inputs), atol=0.01)
    model.decoder.dropout.rate = 0.0
    np.testing.assert_allclose(model(inputs, training=True), model(inputs), atol=1e-4)


def test_a_layer_with_a_dtype_of_its_own_keeps_it():
    class Careful(kerasmt.models.RCTM1):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.exact = keras.layers.Identity(dtype="float32")
            self.exact.build(None)

    sizes = {
        "source_vocabulary_size": 3,
        "target_vocabulary_size": 3,
        "cell": keras.layers.GRUCell(4),
    }
    built_so, trained_so = Careful(dtype="mixed_bfloat16", **sizes), Careful(**sizes)
    with computing_in(trained_so, "mixed_bfloat16"):
        for model in (built_so, trained_so):
            assert [each for each in all_layers(model) if each.compute_dtype != "bfloat16"] == [
                model.exact
            ]
