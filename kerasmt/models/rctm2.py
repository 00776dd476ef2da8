"""Kalchbrenner and Blunsom (2013), "Recurrent Continuous Translation Models": model II."""

from typing import Any, NamedTuple

import keras
from keras import ops

from kerasmt._support.options import MAX_TOKENS, check_count
from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers import cells
from kerasmt.layers.base import dense
from kerasmt.layers.class_factored import output_layer
from kerasmt.layers.convolutions import ConvolutionalNGramModel, InverseConvolutionalNGramModel
from kerasmt.layers.embedding import TokenEmbedding, target_embedding
from kerasmt.layers.length import LengthModel
from kerasmt.layers.recurrence import CellOption, Recurrence
from kerasmt.layers.sequences import (
    masked_mean,
    positions,
    previous_tokens,
    repeat_rows,
    take_positions,
    word_counts,
)
from kerasmt.layers.showing import show
from kerasmt.models.backbone import Backbone, Starts


class Memory(NamedTuple):
    grams: Tensor  # G: (batch, 4-grams, embedding_dim)
    lengths: Tensor  # k


class State(NamedTuple):
    hidden: cells.State
    columns: Tensor  # F: (rows, the longest m + 1, embedding_dim)
    position: Tensor  # i


@register
class RCTM2(Backbone):
    """Chooses a length `m`, then gives each target position its own view of the source's 4-grams.

        backbone = RCTM2(source_vocabulary_size=50, target_vocabulary_size=60)
        ids = np.array([[7, 8, 9, 0]])
        log_length_prob = backbone.log_prior({"source_ids": ids, "target_ids": ids})

        P(f | e) = P(m | e) P(f | m, e)
        G = sigma(T cgm(e, 4))      F = icgm(G, m)
        h_i = sigma(R h_{i-1} + I v(f_{i-1}) + S F[:, i])      P(f_i) = softmax(O h_i)

    Given `m`, the end symbol is barred up to position `m` and certain after it.

    Args:
        source_vocabulary_size: The number of source token ids.
        target_vocabulary_size: The number of target token ids.
        hidden_dim: The paper's `q`.
        embedding_dim: The size of a word vector, if not `hidden_dim`.
        activation: `sigma`: `"tanh"`, `"sigmoid"` or `"relu"`.
        cell: `"rnn"` (the paper's), `"gru"`, `"gru_reset_after"`, `"lstm"`, or a Keras RNN cell.
        length_model: `"poisson"`, or `"logistic"`, which also learns how wide to be.
        num_lengths: How many of the likeliest lengths search and sampling try.
        tie_embeddings: The target's word vectors serve as `O`.
        output: `"softmax"` or `"class_factored"`.
        dropout: On word vectors and before the output.
        shared_vocabulary: Both sides read one table of word vectors.
    """

    label_smoothing = 0.0  # the paper's measure is perplexity, which smoothing raises

    def __init__(
        self,
        source_vocabulary_size: int,
        target_vocabulary_size: int,
        hidden_dim: int = 256,
        embedding_dim: int | None = None,
        activation: str = "tanh",
        cell: CellOption = "rnn",
        length_model: str = "poisson",
        num_lengths: int = 9,
        tie_embeddings: bool = False,
        output: str = "softmax",
        dropout: float = 0.0,
        shared_vocabulary: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_count("num_lengths", num_lengths, most=MAX_TOKENS)
        width = embedding_dim or hidden_dim
        self.num_lengths = num_lengths
        self.length_model = LengthModel(length_model)
        self.source_embedding = TokenEmbedding(source_vocabulary_size, width, dropout)
        self.cgm = ConvolutionalNGramModel(activation=activation)
        self.cgm.build((None, None, width))
        self.translation = dense(width, width, activation=activation, use_bias=False)
        self.icgm = InverseConvolutionalNGramModel(activation=activation)
        self.icgm.build((None, None, width))
        self.target_embedding = target_embedding(
            self.source_embedding, target_vocabulary_size, shared_vocabulary
        )
        self.recurrence = Recurrence(2 * width, hidden_dim, cell, activation=activation)
        self.dropout = keras.layers.Dropout(dropout)
        self.output_layer = output_layer(
            output, self.target_embedding, hidden_dim, tie_embeddings, predict_end=False
        )

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        target_ids = inputs["target_ids"]
        memory = self.encode(inputs["source_ids"], training)
        columns = self._unfold(memory, word_counts(target_ids), ops.shape(target_ids)[1])
        words = self.target_embedding(previous_tokens(target_ids), training=training)
        joined = ops.concatenate([words, columns], axis=-1)
        states, _ = self.recurrence(joined, training=training)
        self.recurrence.show("decoder", joined)
        show("context", columns)
        return self.dropout(states, training=training)

    def log_prior(self, inputs: dict[str, Tensor]) -> Tensor:
        """log P(m | e)"""
        lengths = word_counts(inputs["source_ids"]), word_counts(inputs["target_ids"])
        return self.length_model(*lengths)

    def encode(self, source_ids: Tensor, training: bool = False) -> Memory:
        """G = sigma(T cgm(e, 4))"""
        lengths = word_counts(source_ids)
        words = self.source_embedding(source_ids, training=training)
        return Memory(self.translation(self.cgm(words, lengths)), lengths)

    def sentence_vectors(self, source_ids: Tensor) -> Tensor:
        """The mean of G's columns."""
        memory = self.encode(source_ids)
        return masked_mean(memory.grams, self.cgm.count(memory.lengths))

    def initial_state(self, memory: Memory) -> Starts:
        """One start for each of the likeliest lengths."""
        return self.fixed_state(memory, None)

    def fixed_state(self, memory: Memory, room: int | None) -> Starts:
        every_length = self.length_model(memory.lengths[:, None], positions(MAX_TOKENS + 1))
        log_prior, lengths = ops.top_k(every_length, self.num_lengths)
        flat = ops.reshape(lengths, (-1,))
        width = room or ops.max(flat) + 1
        columns = self._unfold(repeat_rows(memory, self.num_lengths), flat, width)
        hidden = self.recurrence.initial_state(ops.shape(flat)[0])
        return Starts(State(hidden, columns, ops.zeros_like(flat)), log_prior, lengths)

    def step(self, token_ids: Tensor, state: State, memory: Memory) -> tuple[Tensor, State]:
        """h_i = sigma(R h_{i-1} + I v(f_{i-1}) + S F[:, i])"""
        position = ops.minimum(state.position, ops.shape(state.columns)[1] - 1)
        column = take_positions(state.columns, position[:, None])[:, 0]
        inputs = ops.concatenate([self.target_embedding(token_ids), column], axis=-1)
        output, hidden = self.recurrence.step(inputs, state.hidden)
        return output, State(hidden, state.columns, position + 1)

    def _unfold(self, memory: Memory, target_lengths: Tensor, width: int | Tensor) -> Tensor:
        """F = icgm(G, m)"""
        counts = self.cgm.count(memory.lengths)
        return self.icgm(memory.grams, counts, target_lengths, width=width)
