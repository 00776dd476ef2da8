"""`trace`, `next_tokens` and `from_preset(backbone=)`."""

import itertools
from collections import defaultdict

import keras
import numpy as np
import pytest
from keras import ops

import kerasmt
from kerasmt import layers
from kerasmt.models import Backbone, ChoEncoderDecoder, Starts
from tests import equations, small

SOURCE, TARGET = "two five one", "deux un un trois"
VARIATIONS = [
    ("cho", {"cell": "lstm", "num_layers": 2, "skip_connections": True, "reverse_source": True}),
    ("attention", {"score": "additive", "num_layers": 2, "output": "class_factored"}),
    ("transformer", {"decoder": "recurrent"}),
]
EVERY = [(name, {}) for name in small.BACKBONES] + VARIATIONS


def model_of(name, **options):
    model = small.task(name, **options)
    small.disturbed(model.backbone)
    return model


def ids_of(model):
    if isinstance(model, kerasmt.LanguageModel):
        return [[], model.tokenizer.encode([TARGET]).values.tolist()]
    return [ids.values.tolist() for ids in model.preprocessor.encode([SOURCE], [TARGET]).values()]


def watched_equations(name, model, monkeypatch):
    """Run the NumPy equations, and keep the arguments and the results for each layer."""
    calls = defaultdict(list)

    def watch(function):
        def watched(layer, *arguments):
            calls[id(layer)].append((*arguments, result := function(layer, *arguments)))
            return result

        monkeypatch.setattr(equations, function.__name__, watched)

    for each in ("cell", "output", "ssru", "layer_norm", "recurrent_encoder"):
        watch(getattr(equations, each))
    getattr(equations, name)(model.backbone, *ids_of(model))
    return lambda layer: calls[id(layer)]


def gates_by_hand(recurrence, x, state):
    w, u, b = map(equations.array, recurrence.stock.cell.weights)
    opened = equations.sigmoid(x @ w + state[0] @ u + np.atleast_2d(b).sum(axis=0))
    blocks = opened.reshape(-1, recurrence.units)
    return blocks[[0, 1, 3]] if recurrence.cell_name == "lstm" else blocks[:2]


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)


def check_recurrence(trace, part, recurrence, steps):
    count = len(steps)  # RCTM II's equations stop before the end symbol, which is certain
    close(trace.states[part][:count], [after[0] for *_, after in steps])
    if recurrence.cell_name == "rnn":
        assert part not in trace.gates
        return
    close(trace.gates[part][:count], [gates_by_hand(recurrence, *step[:2]) for step in steps])
    if recurrence.cell_name == "lstm":
        assert list(trace.gates_of(part)) == ["input", "forget", "output"]
        close(trace.states[f"{part}_memory"], [after[1] for *_, after in steps])
    else:
        assert list(trace.gates_of(part)) == ["update", "reset"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), EVERY, ids=str)
def test_what_a_model_shows_equals_its_equations(name, options, monkeypatch):
    model = model_of(name, **options)
    net, given = model.backbone, [SOURCE] * isinstance(model, kerasmt.Translator)
    trace, calls = model.trace(*given, TARGET), watched_equations(name, model, monkeypatch)
    features, log_probs = calls(net.output_layer)[0]
    target = ids_of(model)[1]

    assert (trace.text, trace.tokens) == (TARGET, [*TARGET.split(), "</s>"])
    close(trace.log_probs[:-1], log_probs[range(len(target)), target])
    close(trace.log_probs.sum(), model.score(*given, TARGET))
    assert {len(each) for each in (*trace.states.values(), *trace.gates.values())} == {5}
    assert all(len(each) == len(trace.source_tokens) == 4 for each in trace.source_states.values())

    if name == "transformer":
        close(trace.states["decoder"], calls(net.decoder_norm)[0][0])
        close(trace.states["decoder_1"], calls(net.decoder_layers[1].norms[0])[0][0])
        close(trace.source_states["encoder"], calls(net.encoder.norm)[0][1])
        if options:
            unit = net.decoder_layers[1].recurrence
            forget = equations.sigmoid(equations.affine(unit.forget, calls(unit)[0][0]))
            close(trace.gates_of()["forget"], forget)
        assert bool(trace.gates) == bool(options)
    elif name == "feedforward":
        close(trace.states["decoder"], features)
    else:
        stack = getattr(net, "decoder", None) or getattr(net, "stack", None)
        top_down = reversed(stack.recurrences) if stack else [net.recurrence]
        for part, recurrence in zip(["decoder", "decoder_1"], top_down, strict=False):
            check_recurrence(trace, part, recurrence, calls(recurrence))
    if name in ("cho", "attention"):
        order = [2, 1, 0, 3] if options.get("reverse_source") else [0, 1, 2, 3]
        close(trace.source_states["encoder"], calls(net.encoder)[0][1][0][order])

    if name != "rctm2":
        vocabulary = model.preprocessor.tokenizers()["target_ids"].get_vocabulary()
        for count in (0, 3):
            found = model.next_tokens(*given, prefix=trace.tokens[:count], n=1000)
            order = np.argsort(-log_probs[count])
            assert [token for token, _ in found] == [vocabulary[at] for at in order]
            close([each.probability for each in found], np.exp(log_probs[count, order]))


@pytest.mark.slow
def test_next_tokens_sums_over_the_lengths_that_rctm2_tries():
    model = model_of("rctm2", num_lengths=3)
    model.backbone.length_model.log_slope.assign(-3.0)  # so they are 0, 1 and 2
    model.backbone.length_model.log_offset.assign(0.0)
    words = model.target_tokenizer.get_vocabulary()[1:]
    targets = [ids for m in range(3) for ids in itertools.product(range(1, 7), repeat=m)]
    weights = np.exp(model.score_tokens([SOURCE] * len(targets), [[*ids, 0] for ids in targets]))
    for prefix in [(), (3,), (3, 2)]:
        mass = defaultdict(float)
        for ids, weight in zip(targets, weights, strict=True):
            if ids[: len(prefix)] == prefix:
                mass[words[ids[len(prefix)] - 1] if ids != prefix else "</s>"] += weight
        total = sum(mass.values())
        found = dict(model.next_tokens(SOURCE, [words[at - 1] for at in prefix], n=7))
        close(list(found.values()), [mass[token] / total for token in found])
    with pytest.raises(ValueError, match="longer than any length"):
        model.next_tokens(SOURCE, "un un un")


@pytest.mark.slow
def test_an_ensemble_gives_the_mean_of_its_members():
    members = [model_of("cho"), model_of("rctm1")]
    ensemble = kerasmt.Ensemble(members)
    mean = np.mean([np.exp(each.trace(SOURCE, TARGET).log_probs) for each in members], axis=0)
    close(np.exp(ensemble.trace(SOURCE, TARGET).log_probs), mean)
    close(dict(ensemble.next_tokens(SOURCE, "deux", n=7))["un"], mean[1])


@pytest.mark.slow
def test_without_a_target_the_trace_is_of_the_translation(translator):
    trace, best = translator.trace("two one"), translator.candidates("two one", n=1)[0]
    assert trace.text == translator.translate("two one") == "deux un"
    close(trace.log_probs.sum(), best.log_prob)
    assert translator.trace("").tokens == ["</s>"]
    assert "&lt;/s&gt;" in trace._repr_html_()
    after_deux = translator.next_tokens("two one", "deux ", n=2)
    assert after_deux == translator.next_tokens("two one", "deux")[:2]
    assert after_deux[0].token in trace.tokens[1:]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.trace(["one", "two"]), "source must be one string"),
        (lambda model: model.trace("one", ["un"]), "target must be one string"),
        (lambda model: model.next_tokens(["one"]), "source must be one string"),
        (lambda model: model.next_tokens("one", n=0), "n must be"),
        (lambda model: model.next_tokens("one", ["un", "</s>"]), "nothing follows"),
        (lambda model: model.next_tokens("one", ["un deux"]), "not a token"),
        (lambda model: model.next_tokens("one", "un " * 2000), "1,024"),
        (lambda model: model.trace("one", "un " * 2000), "1,024"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(small.task("rctm1"))


class BagOfWords(Backbone):
    def __init__(self, source_vocabulary_size, target_vocabulary_size, shows="", **kwargs):
        super().__init__(**kwargs)
        self.shows = shows
        self.source = layers.TokenEmbedding(source_vocabulary_size, 4)
        self.target = layers.TokenEmbedding(target_vocabulary_size, 4)
        self.output_layer = layers.SoftmaxOutput(target_vocabulary_size, 4)

    def call(self, inputs, training=False):
        words = self.target(layers.previous_tokens(inputs["target_ids"]))
        bag = self.encode(inputs["source_ids"])[:, None]
        if self.shows:
            layers.show("words", words if self.shows == "well" else bag, {"g": ops.sigmoid(words)})
        return words + bag

    def encode(self, source_ids):
        real = layers.sentence_mask(source_ids)[:, :, None]
        return ops.sum(ops.where(real, self.source(source_ids), 0), axis=1)

    def initial_state(self, memory):
        return Starts(memory)

    def step(self, token_ids, state, memory):
        return self.target(token_ids) + state, state


def test_a_users_backbone_shows_its_features_and_what_it_declares():
    def own(shows):
        corpus = small.counting(60)
        return kerasmt.Translator.from_corpus(corpus, BagOfWords, tokenizer="word", shows=shows)

    model = own("well")
    trace, (source, target) = model.trace(SOURCE, TARGET), ids_of(model)
    words = equations.embed(model.backbone.target, [0, *target])
    close(trace.states["words"], words)
    close(trace.gates_of("words")["g"], equations.sigmoid(words))
    bag = equations.embed(model.backbone.source, [*source, 0]).sum(axis=0)
    close(trace.states["decoder"], words + bag)
    close(dict(model.next_tokens(SOURCE, "deux", n=7))["un"], np.exp(trace.log_probs[1]))
    with pytest.raises(ValueError, match="shows no gates"):
        own("").trace(SOURCE, TARGET).gates_of()
    with pytest.raises(ValueError, match=r"'words' is shown with shape \(1, 1, 4\)"):
        own("badly").trace(SOURCE, TARGET)


@pytest.fixture(scope="module")
def cho(tmp_path_factory):
    model, folder = model_of("cho"), tmp_path_factory.mktemp("presets") / "cho"
    model.provenance = {"credit": "Counted."}
    model.save_to_preset(folder)
    return model, folder


@keras.saving.register_keras_serializable("tests")
class Deaf(ChoEncoderDecoder):
    def encode(self, source_ids, training=False):
        return 0 * super().encode(source_ids, training)


def test_a_subclass_runs_its_own_equation_on_the_presets_weights(cho, tmp_path):
    original, folder = cho
    deaf = kerasmt.Translator.from_preset(folder, backbone=Deaf)
    small.assert_same_weights(deaf.get_weights(), original.get_weights())
    assert deaf.provenance["credit"] == "Counted."
    states = [each.trace(text, TARGET).states for each in (deaf, original) for text in ("one", "")]
    close(states[0]["decoder"], states[1]["decoder"])
    assert not np.allclose(states[2]["decoder"], states[3]["decoder"], atol=1e-3)
    deaf.save_to_preset(tmp_path / "deaf")
    assert type(kerasmt.Translator.from_preset(tmp_path / "deaf").backbone) is Deaf
    blank = kerasmt.Translator.from_preset(folder, load_weights=False, backbone=Deaf)
    assert not blank.backbone.output_layer.get_weights()[0].any()


def test_a_subclass_may_change_the_cell_and_add_a_part(cho):
    class Larger(ChoEncoderDecoder):
        def __init__(self, **options):
            super().__init__(**options | {"cell": keras.layers.GRUCell(8, reset_after=False)})
            self.added = keras.layers.Dense(8)  # it comes first in a stored file
            self.added.build((None, 8))

    original, folder = cho
    with pytest.warns(UserWarning, match="no weights for Larger's added"):
        larger, twin = (kerasmt.Translator.from_preset(folder, backbone=Larger) for _ in range(2))
    small.assert_same_weights(larger.get_weights(), twin.get_weights())
    found, expected = (each.trace(SOURCE, TARGET) for each in (larger, original))
    close(found.log_probs, expected.log_probs)
    close(found.states["decoder"], expected.states["decoder"])


def test_a_class_that_does_not_fit_the_weights_is_refused(cho):
    class WithLSTM(ChoEncoderDecoder):
        def __init__(self, **options):
            super().__init__(**options | {"cell": "lstm"})

    with pytest.raises(ValueError, match=r"The preset's encoder has weights of shapes \[\(8, 24"):
        kerasmt.Translator.from_preset(cho[1], backbone=WithLSTM)
    with pytest.raises(TypeError, match="holds a ChoEncoderDecoder, and RCTM1 is not a subclass"):
        kerasmt.Translator.from_preset(cho[1], backbone=kerasmt.models.RCTM1)


@pytest.mark.parametrize("name", small.BACKBONES)
def test_every_backbone_hands_its_weights_to_a_subclass(name, tmp_path):
    model = model_of(name, **{"shared_vocabulary": True} if name == "transformer" else {})
    model.save_to_preset(tmp_path)
    mine = type("Mine", (type(model.backbone),), {})
    opened = type(model).from_preset(tmp_path, backbone=mine)
    assert type(opened.backbone) is mine
    small.assert_same_weights(opened.get_weights(), model.get_weights())
