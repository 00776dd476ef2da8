"""Cho et al. (2014), "Learning Phrase Representations using RNN Encoder-Decoder"."""

from typing import Any, NamedTuple

import keras
from keras import ops

from kerasmt._support.options import check_choice
from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import dense
from kerasmt.layers.class_factored import output_layer
from kerasmt.layers.embedding import TokenEmbedding, target_embedding
from kerasmt.layers.encoders import GatedRecursiveConvolution, RecurrentEncoder
from kerasmt.layers.recurrence import CellOption
from kerasmt.layers.sequences import (
    masked_mean,
    previous_tokens,
    reverse_within,
    sentence_lengths,
    word_counts,
    zero_beyond,
)
from kerasmt.layers.showing import is_traced, show
from kerasmt.layers.stack import Contexts, RecurrentStack, StackState
from kerasmt.models.backbone import Backbone, Starts


class State(NamedTuple):
    hidden: StackState
    context_in_gates: Contexts
    context_in_output: Tensor


@register
class ChoEncoderDecoder(Backbone):
    """An encoder folds the source into one vector `c`, which the decoder reads at every step.

        backbone = ChoEncoderDecoder(source_vocabulary_size=50, target_vocabulary_size=60)
        ids = np.array([[7, 8, 9, 0]])
        log_probs = backbone.output_layer(backbone({"source_ids": ids, "target_ids": ids}))

        encoder   h_t = cell(h_{t-1}, x_t)            c   = tanh(V h_k)
        decoder   s_t = cell(s_{t-1}, y_{t-1}, c)     s_0 = tanh(V' c)
        output    P(y_t) = softmax(O G maxout(s_t, y_{t-1}, c))

    Args:
        source_vocabulary_size: The number of source token ids.
        target_vocabulary_size: The number of target token ids.
        embedding_dim: The size of a word vector, and the rank of the output.
        hidden_dim: The size of a state, and of `c`.
        cell: `"gru"` (the paper's), `"gru_reset_after"`, `"lstm"`, `"rnn"`, or a Keras RNN cell.
        num_layers: The depth of the encoder and of the decoder.
        skip_connections: The input feeds every layer, and every layer feeds the output.
        bidirectional: A second encoder reads from right to left.
        context: What `c` is made from: the `"last"` state, or the states' `"sum"` or `"mean"`.
        reverse_source: Read the source backwards.
        encoder: `"recurrent"`, or `"grconv"` for the gated recursive convolution.
        tie_embeddings: The target's word vectors serve as `O`.
        output: `"softmax"` or `"class_factored"`.
        dropout: On word vectors, between layers and before the output.
        shared_vocabulary: Both sides read one table of word vectors.
        activation: That of a named `cell`: `"tanh"`, `"sigmoid"` or `"relu"`.
    """

    peak_learning_rate = 0.002

    def __init__(
        self,
        source_vocabulary_size: int,
        target_vocabulary_size: int,
        embedding_dim: int = 256,
        hidden_dim: int = 384,
        cell: CellOption = "gru",
        num_layers: int = 1,
        skip_connections: bool = False,
        bidirectional: bool = False,
        context: str = "last",
        reverse_source: bool = False,
        encoder: str = "recurrent",
        tie_embeddings: bool = True,
        output: str = "softmax",
        dropout: float = 0.0,
        shared_vocabulary: bool = False,
        activation: str = "tanh",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_choice("context", context, ("last", "sum", "mean"))
        check_choice("encoder", encoder, ("recurrent", "grconv"))
        if encoder == "grconv" and (bidirectional or context != "last"):
            raise ValueError(
                'encoder="grconv" has no direction and gives one vector, so it needs '
                'bidirectional=False and context="last". Or choose encoder="recurrent".'
            )
        if activation != "tanh" and not isinstance(cell, str):
            raise ValueError("A Keras cell has its own activation. Give it to the cell.")
        self.context, self.reverse_source = context, reverse_source
        stack: dict[str, Any] = {
            "cell": cell,
            "num_layers": num_layers,
            "skip_connections": skip_connections,
            "dropout": dropout,
            "activation": activation,
        }
        self.source_embedding = TokenEmbedding(source_vocabulary_size, embedding_dim, dropout)
        self.encoder = (
            GatedRecursiveConvolution(embedding_dim, hidden_dim)
            if encoder == "grconv"
            else RecurrentEncoder(embedding_dim, hidden_dim, bidirectional, **stack)
        )
        self.summary_to_context = dense(self.encoder.output_dim, hidden_dim, activation="tanh")
        self.context_to_state = dense(hidden_dim, num_layers * hidden_dim, activation="tanh")

        self.target_embedding = target_embedding(
            self.source_embedding, target_vocabulary_size, shared_vocabulary
        )
        self.decoder = RecurrentStack(embedding_dim, hidden_dim, context_dim=hidden_dim, **stack)
        maxout_dim = -(-hidden_dim // 2)
        readout_dim = self.decoder.output_dim + embedding_dim
        self.state_to_maxout = dense(readout_dim, 2 * maxout_dim, use_bias=False)
        self.context_to_maxout = dense(hidden_dim, 2 * maxout_dim)
        self.dropout = keras.layers.Dropout(dropout)
        self.low_rank = dense(maxout_dim, embedding_dim, use_bias=False)
        self.output_layer = output_layer(
            output, self.target_embedding, embedding_dim, tie_embeddings
        )

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        start = self.initial_state(self.encode(inputs["source_ids"], training)).state
        words = self.target_embedding(previous_tokens(inputs["target_ids"]), training=training)
        states, _ = self.decoder(
            words, state=start.hidden, contexts=start.context_in_gates, training=training
        )
        self.decoder.show("decoder", words, start.hidden, start.context_in_gates)
        return self._read_out(states, words, ops.expand_dims(start.context_in_output, 1), training)

    def encode(self, source_ids: Tensor, training: bool = False) -> Tensor:
        """c = tanh(V h_k), of shape (batch, hidden_dim)."""
        lengths = sentence_lengths(source_ids)
        words = self.source_embedding(self._as_read(source_ids, source_ids), training=training)
        states, summary = self.encoder(words, lengths, training=training)
        if is_traced():
            show("encoder", self._as_read(states, source_ids), of_source=True)
        if self.context == "sum":
            summary = ops.sum(zero_beyond(states, lengths), axis=1)
        elif self.context == "mean":
            summary = masked_mean(states, lengths)
        return self.summary_to_context(summary)

    def initial_state(self, memory: Tensor) -> Starts:
        """s_0 = tanh(V' c). As `c` is constant, it is projected here, once a sentence."""
        hidden = self.decoder.initial_state(ops.shape(memory)[0], self.context_to_state(memory))
        in_gates = self.decoder.project_context(memory)
        return Starts(State(hidden, in_gates, self.context_to_maxout(memory)))

    def step(self, token_ids: Tensor, state: State, memory: Tensor) -> tuple[Tensor, State]:
        """s_t = cell(s_{t-1}, y_{t-1}, c)"""
        word = self.target_embedding(token_ids)
        output, hidden = self.decoder.step(word, state.hidden, state.context_in_gates)
        return self._read_out(output, word, state.context_in_output), state._replace(hidden=hidden)

    def gates(self, source_ids: Tensor) -> Tensor:
        if not isinstance(self.encoder, RecurrentEncoder):
            return super().gates(source_ids)
        words = self.source_embedding(self._as_read(source_ids, source_ids))
        return self._as_read(self.encoder.gates(words), source_ids)

    def _as_read(self, sequence: Tensor, source_ids: Tensor) -> Tensor:
        """Between the order of the source and that in which the encoder reads it."""
        if not self.reverse_source:
            return sequence
        return reverse_within(sequence, word_counts(source_ids))

    def _read_out(
        self, states: Tensor, words: Tensor, context: Tensor, training: bool = False
    ) -> Tensor:
        """G maxout(s_t, y_{t-1}, c)"""
        pieces = self.state_to_maxout(ops.concatenate([states, words], axis=-1)) + context
        maxout = ops.maximum(*ops.split(pieces, 2, axis=-1))
        return self.low_rank(self.dropout(maxout, training=training))
