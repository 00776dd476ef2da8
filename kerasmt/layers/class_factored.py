"""An output layer for large vocabularies."""

from typing import Any

import numpy as np
from keras import ops

from kerasmt._support.options import check_choice
from kerasmt.kernels.tensors import ON_TENSORFLOW, Tensor
from kerasmt.layers.embedding import TokenEmbedding
from kerasmt.layers.output import Softmax, SoftmaxOutput

if ON_TENSORFLOW:
    import tensorflow as tf

_LARGEST_FIRST_CLASS = 1000
_GROWTH = 2


def _class_boundaries(vocabulary_size: int) -> list[int]:
    """Where each class but the first begins. By Zipf's law, each has a like share of the text."""
    boundaries = [max(vocabulary_size // _GROWTH, 2)]
    while boundaries[0] > _LARGEST_FIRST_CLASS:
        boundaries.insert(0, boundaries[0] // _GROWTH)
    return boundaries


class ClassFactoredOutput(SoftmaxOutput):
    """P(w) = P(class of w) P(w | its class), which is exactly normalised.

    Token ids run from frequent to rare, and each class is a range of them, twice as long as the
    one before. Training computes a word's own class alone, so the many rare words cost little.
    Label smoothing applies to each of the two softmaxes. The arguments are `SoftmaxOutput`'s.
    """

    def __init__(self, vocabulary_size: int, feature_dim: int, **kwargs: Any) -> None:
        super().__init__(vocabulary_size, feature_dim, **kwargs)
        self.boundaries = np.array(_class_boundaries(vocabulary_size), "int32")
        self.class_kernel = self._new_kernel("class_kernel", len(self.boundaries) + 1)
        self.class_bias = self._new_bias("class_bias", len(self.boundaries) + 1)

    def call(self, features: Tensor) -> Tensor:
        features = self._project(features)
        classes = ops.log_softmax(self._classes().logits(features))
        parts = [
            ops.log_softmax(members.logits(features)) + classes[..., index : index + 1]
            for index, members in enumerate(self._members())
        ]
        return ops.concatenate(parts, axis=-1)

    def _word_losses(
        self, features: Tensor, target_ids: Tensor, smoothing: float, training: bool
    ) -> tuple[Tensor, Tensor]:
        class_ids = ops.sum(ops.cast(target_ids[:, None] >= self.boundaries, "int32"), axis=1)
        places = target_ids - ops.take(np.insert(self.boundaries, 0, 0), class_ids)
        totals = ops.stack(self._classes().losses(features, class_ids, smoothing, training), axis=1)
        for index, members in enumerate(self._members()):
            inside = ops.equal(class_ids, index)
            if ON_TENSORFLOW:
                rows = tf.where(inside)
                chosen = tf.gather_nd(features, rows), tf.gather_nd(places, rows)
                terms = ops.stack(members.losses(*chosen, smoothing, training), axis=1)
                totals = tf.tensor_scatter_nd_add(totals, rows, terms)
            else:  # JAX needs fixed shapes, so every row goes through every class
                terms = members.losses(features, ops.where(inside, places, 0), smoothing, training)
                totals += ops.where(inside[:, None], ops.stack(terms, axis=1), 0.0)
        return totals[:, 0], totals[:, 1]

    def _classes(self) -> Softmax:
        return Softmax(self.cast(self.class_kernel), self.class_bias)

    def _members(self) -> list[Softmax]:
        words, cuts = self._words(), self.boundaries.tolist()
        weights = zip(ops.split(words.kernel, cuts), ops.split(words.bias, cuts), strict=True)
        return [
            Softmax(kernel, bias, words.bar_first and index == 0)
            for index, (kernel, bias) in enumerate(weights)
        ]


def output_layer(
    kind: str, embedding: TokenEmbedding, feature_dim: int, tied: bool, predict_end: bool = True
) -> SoftmaxOutput:
    """The layer that a backbone's `output` and `tie_embeddings` options name."""
    kinds = {"softmax": SoftmaxOutput, "class_factored": ClassFactoredOutput}
    check_choice("output", kind, kinds)
    tied_to = embedding if tied else None
    size = embedding.table.shape[0]
    return kinds[kind](size, feature_dim, tied_to=tied_to, predict_end=predict_end)
