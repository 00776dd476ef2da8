"""The contract that every backbone keeps, for testing your own."""

import itertools
from collections.abc import Callable
from typing import Any, cast

import keras
import numpy as np
from keras import ops

from kerasmt.kernels.tensors import ON_TENSORFLOW, Tensor
from kerasmt.layers.sequences import sentence_mask
from kerasmt.models import Backbone, LanguageBackbone
from kerasmt.models.backbone import copy_without_dropout
from kerasmt.models.configuration import declared_options
from kerasmt.search import (
    Decoder,
    Hypotheses,
    SearchOptions,
    draw_samples,
    search_beams,
    target_log_probs,
)

__all__ = ["check_backbone"]

_SMALL = {
    "source_vocabulary_size": 7,
    "target_vocabulary_size": 4,
    "vocabulary_size": 4,
    "embedding_dim": 5,
    "hidden_dim": 6,
}
_MOST_TARGETS_TO_LIST = 200


def check_backbone(backbone: Backbone | type[Backbone], **options: Any) -> None:
    """Raise an `AssertionError` that names the first promise that a backbone breaks.

        kerasmt.testing.check_backbone(kerasmt.models.ChoEncoderDecoder, cell="lstm")

    - Its configuration and weights rebuild it.
    - Padding and the other rows of a batch change nothing.
    - `step` gives the probabilities that `call` gives, in sampling and in beam search.
    - A beam as wide as the space finds what listing every target finds.
    - Without dropout, training has the values and the gradients of the plain path.

    A class is built at a small size, with `options`. The checks run on a copy, whose weights are
    disturbed so that no zero bias hides a fault.
    """
    if isinstance(backbone, type):
        declared = declared_options(backbone)
        sizes = {name: size for name, size in _SMALL.items() if name in declared}
        if isinstance(options.get("cell"), keras.layers.Layer):
            sizes.pop("hidden_dim", None)
        backbone = backbone(**sizes | options)
    elif options:
        raise TypeError("options are for a backbone's class, and this one is built already.")
    copy = _checked_copy(cast(Backbone, backbone))
    noise = np.random.default_rng(0)
    copy.set_weights([w + noise.normal(0, 0.5 / w.size**0.25, w.shape) for w in copy.get_weights()])
    for check in (_check_padding, _check_steps, _check_exhaustive_search, _check_training_path):
        check(copy)


def _assert_close(found: Any, expected: Any, promise: str) -> None:
    found, expected = ops.convert_to_numpy(found), ops.convert_to_numpy(expected)
    np.testing.assert_allclose(found, expected, 1e-3, 1e-4, equal_nan=False, err_msg=promise)


def _padded(sentences: list[Any]) -> np.ndarray:
    return keras.utils.pad_sequences(sentences, max(map(len, sentences)) + 1, padding="post")


def _sentences(size: int, *lengths: int) -> np.ndarray:
    random = np.random.default_rng(lengths)
    return _padded([random.integers(1, size, length) for length in lengths])


def _inputs(backbone: Backbone) -> dict[str, np.ndarray]:
    """Three pairs of unlike lengths. A language model's sources are blank prompts."""
    lengths = (0, 0, 0) if isinstance(backbone, LanguageBackbone) else (2, 6, 1)
    return {
        "source_ids": _sentences(backbone.options.get("source_vocabulary_size", 2), *lengths),
        "target_ids": _sentences(backbone.output_layer.vocabulary_size, 5, 1, 3),
    }


def _scores(backbone: Backbone, source_ids: Any, target_ids: Any) -> np.ndarray:
    """Column 0 is the log prior, and the tokens' log-probabilities follow."""
    inputs = {"source_ids": source_ids, "target_ids": target_ids}
    tokens, prior = target_log_probs(backbone, keras.tree.map_structure(ops.array, inputs))
    return np.column_stack([ops.convert_to_numpy(prior), ops.convert_to_numpy(tokens)])


def _checked_copy(backbone: Backbone) -> Backbone:
    copy = copy_without_dropout(backbone)
    inputs = _inputs(backbone)
    promise = "The configuration and the weights must rebuild the backbone."
    if backbone.compute_dtype == "float32":
        _assert_close(_scores(copy, **inputs), _scores(backbone, **inputs), promise)
    return copy


def _check_padding(backbone: Backbone) -> None:
    inputs = _inputs(backbone)
    more = {name: np.pad(ids, [(0, 0), (0, 2)]) for name, ids in inputs.items()}
    for row, together in enumerate(_scores(backbone, **more).sum(axis=1)):
        alone = {name: _padded([ids[row][ids[row] > 0]]) for name, ids in inputs.items()}
        promise = "Padding and the other rows of a batch must not change a score."
        _assert_close(together, _scores(backbone, **alone).sum(), promise)


def _in_a_graph(search: Callable[..., Hypotheses], *arguments: Any) -> Hypotheses:
    if ON_TENSORFLOW:
        import tensorflow as tf

        search = tf.function(search, autograph=False).get_concrete_function(*arguments)
    return Hypotheses(*map(ops.convert_to_numpy, search(*arguments)))


def _forced_lengths(backbone: Backbone, source_ids: np.ndarray) -> np.ndarray:
    return ops.convert_to_numpy(
        Decoder.of(backbone, ops.array(source_ids)).filled_in().starts.length
    )


def _check_steps(backbone: Backbone) -> None:
    source_ids = _inputs(backbone)["source_ids"]
    room = max(_forced_lengths(backbone, source_ids).max() + 1, 6)
    limits = np.full(len(source_ids), room, np.int32)
    uniforms = np.random.default_rng(0).random((len(source_ids), 4, room + 1), np.float32)
    for search in (
        lambda ids: draw_samples(
            Decoder.of(backbone, ids), ops.array(uniforms), ops.array(limits), SearchOptions()
        ),
        lambda ids: search_beams(Decoder.of(backbone, ids), ops.array(limits), SearchOptions(3)),
    ):
        found = _in_a_graph(search, ops.array(source_ids))
        rows, places = np.isfinite(found.log_probs).nonzero()
        scores = _scores(backbone, source_ids[rows], found.token_ids[rows, places])
        promise = "`step` must give the probabilities that `call` gives."
        _assert_close(found.log_probs[rows, places], scores.sum(axis=1), promise)


def _check_exhaustive_search(backbone: Backbone) -> None:
    size = backbone.output_layer.vocabulary_size
    longest = min(int(np.log(_MOST_TARGETS_TO_LIST) / np.log(size)), 3)
    source_ids = _inputs(backbone)["source_ids"][:1]
    forced = _forced_lengths(backbone, source_ids)
    lengths = [m for m in range(longest + 1) if backbone.output_layer.predict_end or m in forced]
    targets = [ids for m in lengths for ids in itertools.product(range(1, size), repeat=m)]
    if not longest or not targets:
        return
    listed = _scores(backbone, source_ids.repeat(len(targets), 0), _padded(targets)).sum(axis=1)
    limit, widest = np.array([longest + 1], np.int32), SearchOptions(size ** (longest + 1), 0.0)
    found = _in_a_graph(
        lambda ids: search_beams(Decoder.of(backbone, ids), ops.array(limit), widest),
        ops.array(source_ids),
    )
    finished = found.log_probs[found.finished & np.isfinite(found.log_probs)]
    promise = "A beam as wide as the space must find every target, best first."
    _assert_close(finished, np.sort(listed)[::-1], promise)


def _check_training_path(backbone: Backbone) -> None:
    if not ON_TENSORFLOW:  # the other backends have the plain path alone
        return
    import tensorflow as tf

    inputs = keras.tree.map_structure(ops.array, _inputs(backbone))
    weights = [weight.value for weight in backbone.trainable_weights]

    def loss_and_gradients(training: bool) -> list[Tensor]:
        mask = sentence_mask(inputs["target_ids"])
        with tf.GradientTape() as tape:
            features = keras.tree.map_structure(
                lambda each: each[mask], backbone(inputs, training=training)
            )
            terms = features, inputs["target_ids"][mask], 0.1, training
            loss = tf.reduce_sum(backbone.output_layer.target_losses(*terms)[1])
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        return [loss, *map(tf.convert_to_tensor, gradients)]

    names = ["the loss", *(weight.path for weight in backbone.trainable_weights)]
    pairs = zip(names, loss_and_gradients(True), loss_and_gradients(False), strict=True)
    for name, fused, plain in pairs:
        _assert_close(fused, plain, f"Training must agree with the plain path on {name}.")
