import io

import keras
import matplotlib.pyplot
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.special import expit

import kerasmt
from kerasmt import plots
from tests import small

matplotlib.use("agg")
AWKWARD = r"_$\nosuch{$"  # an error if read as mathematics, and hidden if taken for a private label


def drawn(ax):
    ax.figure.savefig(io.BytesIO())
    matplotlib.pyplot.close(ax.figure)
    return ax


def test_learning_curves_put_each_value_at_its_epoch():
    history = keras.callbacks.History()
    history.epoch, history.history = [0, 1, 2, 3], {"loss": [4, 3, 2, 1], "val_loss": [5, 4]}
    ax = drawn(plots.learning_curves({AWKWARD: history}, "loss"))
    assert ax.lines[1].get_xydata().tolist() == [[2, 5], [4, 4]]
    assert ax.get_legend().get_texts()[0].get_text() == f"{AWKWARD} training"
    with pytest.raises(ValueError, match="Choose from: loss"):
        drawn(plots.learning_curves(history, "bleu"))


def test_bleu_by_length_shows_each_buckets_count():
    test = small.counting(40, longest=9)
    buckets = kerasmt.bleu_by_length(test.targets, test)
    ax = drawn(plots.bleu_by_length({AWKWARD: buckets}))
    assert ax.get_xticklabels()[1].get_text() == f"6–9\n({buckets[1].sentences})"
    level = [bucket._replace(bleu=50 + at / 10) for at, bucket in enumerate(buckets)]
    assert drawn(plots.bleu_by_length({"level": level})).get_ylim()[1] > 52


def test_the_attention_map_has_a_row_for_each_target_token():
    ax = drawn(plots.attention(kerasmt.Alignment([AWKWARD, "b"], ["▁c"], np.array([[0.2, 0.8]]))))
    assert ax.images[0].get_array().tolist() == [[0.2, 0.8]]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["c"]


def test_three_sentence_vectors_keep_their_distances(translator):
    sentences = ["one", "two three", AWKWARD]
    points = drawn(plots.sentence_vectors(translator, sentences)).collections[0].get_offsets()
    np.testing.assert_allclose(pdist(points), pdist(translator.encode(sentences)), rtol=1e-3)


@pytest.mark.parametrize("reverse", [False, True])
def test_gates_equal_their_equations(reverse):
    model = small.disturbed(small.task("cho", reverse_source=reverse))
    found, order = model.gates("one two"), [1, 0, 2] if reverse else [0, 1, 2]
    ids = model.source_tokenizer.encode(["one two"]).stream()[order]
    words = np.array(model.backbone.source_embedding(ids))
    stock = model.backbone.encoder.rightward.recurrences[0].stock
    before = np.vstack([np.zeros(8), stock(words[None])[0][0, :-1]])
    kernel, recurrent, bias = stock.get_weights()
    expected = expit(words @ kernel + before @ recurrent + bias)[order, :16]
    np.testing.assert_allclose(np.hstack([found.update, found.reset]), expected, atol=1e-5)
    np.testing.assert_allclose(drawn(plots.gates(found)).lines[0].get_ydata(), found.update.mean(1))
    with pytest.raises(ValueError, match="no gated"):
        small.task("rctm1").gates("one")


def test_the_plots_of_a_trace_show_its_values():
    corpus = kerasmt.ParallelCorpus([("one two", f"{AWKWARD} un deux")])
    trace = small.disturbed(small.task("cho", corpus, cell="lstm")).trace(*corpus[0])
    ax = drawn(plots.surprise(trace))
    bits = np.array([bar.get_height() for bar in ax.patches])
    np.testing.assert_allclose(0.5**bits, np.exp(trace.log_probs))
    assert ax.get_xticklabels()[0].get_text() == AWKWARD

    ax = drawn(plots.gates(trace))
    assert ax.get_legend().get_texts()[1].get_text().startswith("forget")
    np.testing.assert_allclose(ax.lines[1].get_ydata(), trace.gates["decoder"][:, 1].mean(1))

    ax = drawn(plots.states(trace, name="encoder", units=3))
    units, encoder = [int(each.get_text()) for each in ax.get_yticklabels()], trace.source_states
    np.testing.assert_allclose(ax.images[0].get_array(), encoder["encoder"].T[units])
    assert units[0] == encoder["encoder"].var(axis=0).argmax()
    assert [each.get_text() for each in ax.get_xticklabels()] == ["one", "two", "</s>"]
    with pytest.raises(ValueError, match="encoder, decoder, decoder_memory"):
        plots.states(trace, name="nothing")
