"""Encoders that read a sentence's word vectors."""

from typing import Any

import keras_hub
from keras import ops

from kerasmt.kernels.loops import scan
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import BuiltLayer, dense, layer_norm
from kerasmt.layers.sequences import length_mask, masked_mean, reverse_within, take_positions
from kerasmt.layers.stack import RecurrentStack


def _last(states: Tensor, lengths: Tensor) -> Tensor:
    return take_positions(states, lengths[:, None] - 1)[:, 0]


class RecurrentEncoder(BuiltLayer):
    """A stack that reads left to right, and perhaps another that reads right to left."""

    def __init__(self, input_dim: int, units: int, bidirectional: bool, **stack: Any) -> None:
        super().__init__()
        self.rightward = RecurrentStack(input_dim, units, **stack)
        self.leftward = RecurrentStack(input_dim, units, **stack) if bidirectional else None
        self.output_dim = self.rightward.output_dim * (2 if bidirectional else 1)

    def call(self, words: Tensor, lengths: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        """Return the state at every word, and the state that has read the whole sentence."""
        states, _ = self.rightward(words, training=training)
        last = _last(states, lengths)
        if self.leftward is None:
            return states, last
        backwards, _ = self.leftward(reverse_within(words, lengths), training=training)
        return (
            ops.concatenate([states, reverse_within(backwards, lengths)], axis=-1),
            ops.concatenate([last, _last(backwards, lengths)], axis=-1),
        )

    def gates(self, words: Tensor) -> Tensor:
        """Those of the first layer that reads left to right."""
        return self.rightward.recurrences[0].gates(words)


class GatedRecursiveConvolution(BuiltLayer):
    """The grConv: each level merges neighbours `l` and `r`, until one vector is left.

    merged = w_c * tanh(W_l l + W_r r) + w_l * l + w_r * r,    w = softmax(G_l l + G_r r)
    """

    def __init__(self, input_dim: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.output_dim = units
        self.leaves = dense(input_dim, units, use_bias=False)
        self.merge = dense(2 * units, units, activation="tanh", kernel_initializer="orthogonal")
        self.gates = dense(2 * units, 3, activation="softmax")

    def call(self, words: Tensor, lengths: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        """Return the first node of every level, and the root of each sentence."""

        def rise(left: Tensor, _: Tensor) -> tuple[Tensor, Tensor]:
            right = ops.pad(left[:, 1:], [[0, 0], [0, 1], [0, 0]])
            pairs = ops.concatenate([left, right], axis=-1)
            new, keep_left, keep_right = ops.split(self.gates(pairs), 3, axis=-1)
            return new * self.merge(pairs) + keep_left * left + keep_right * right, left[:, 0]

        # The first node of level t covers words 0 to t, so padding never reaches a root.
        leaves = self.leaves(words)
        _, firsts = scan(rise, leaves, ops.zeros(ops.shape(words)[1:2], leaves.dtype))
        firsts = ops.transpose(firsts, (1, 0, 2))
        return firsts, _last(firsts, lengths)


class SelfAttentionEncoder(BuiltLayer):
    """KerasHub's Transformer layers, each of which normalises before its sums, and a last norm."""

    def __init__(
        self, width: int, num_layers: int, num_heads: int, inner_dim: int, dropout: float
    ) -> None:
        super().__init__()
        self.output_dim = width
        self.sinusoids = keras_hub.layers.SinePositionEncoding(dtype="float32")
        self.blocks = [
            keras_hub.layers.TransformerEncoder(inner_dim, num_heads, dropout, normalize_first=True)
            for _ in range(num_layers)
        ]
        for block in self.blocks:
            block.build((None, None, width))
        self.norm = layer_norm(width)

    def placed(self, words: Tensor, first: int | Tensor = 0) -> Tensor:
        """x_t + sinusoids(t), counting from `first`."""
        return words + ops.cast(self.sinusoids(words[:1], start_index=first), words.dtype)

    def call(self, words: Tensor, lengths: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        """Return the state at every word, and their mean."""
        x, keep = self.placed(words), length_mask(lengths, ops.shape(words)[1])
        for block in self.blocks:
            x = block(x, padding_mask=keep, training=training)
        states = self.norm(x)
        return states, masked_mean(states, lengths)
