"""Kalchbrenner and Blunsom (2013), "Recurrent Continuous Translation Models": model I."""

from typing import Any, NamedTuple

import keras
from keras import ops

from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers import cells
from kerasmt.layers.class_factored import output_layer
from kerasmt.layers.convolutions import ConvolutionalSentenceModel
from kerasmt.layers.embedding import TokenEmbedding, target_embedding
from kerasmt.layers.recurrence import CellOption, Recurrence
from kerasmt.layers.sequences import previous_tokens, word_counts
from kerasmt.models.backbone import Backbone, Starts


class State(NamedTuple):
    hidden: cells.State
    sentence: Tensor  # s


@register
class RCTM1(Backbone):
    """A recurrent language model that adds one vector for the whole source at every step.

        backbone = RCTM1(source_vocabulary_size=50, target_vocabulary_size=60)
        ids = np.array([[7, 8, 9, 0]])
        log_probs = backbone.output_layer(backbone({"source_ids": ids, "target_ids": ids}))

        s = S csm(e)      h_i = sigma(R h_{i-1} + I v(f_{i-1}) + s)      P(f_i) = softmax(O h_i)

    Args:
        source_vocabulary_size: The number of source token ids.
        target_vocabulary_size: The number of target token ids.
        hidden_dim: The paper's `q`.
        embedding_dim: The size of a word vector, if not `hidden_dim`.
        activation: `sigma`: `"tanh"`, `"sigmoid"` or `"relu"`.
        cell: `"rnn"` (the paper's), `"gru"`, `"gru_reset_after"`, `"lstm"`, or a Keras RNN cell.
        max_width: The sentence model's widest kernel.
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
        max_width: int = 11,
        tie_embeddings: bool = False,
        output: str = "softmax",
        dropout: float = 0.0,
        shared_vocabulary: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        width = embedding_dim or hidden_dim
        self.source_embedding = TokenEmbedding(source_vocabulary_size, width, dropout)
        self.sentence_model = ConvolutionalSentenceModel(max_width, activation)
        self.sentence_model.build((None, None, width))
        self.target_embedding = target_embedding(
            self.source_embedding, target_vocabulary_size, shared_vocabulary
        )
        self.recurrence = Recurrence(width, hidden_dim, cell, width, activation)
        self.dropout = keras.layers.Dropout(dropout)
        self.output_layer = output_layer(output, self.target_embedding, hidden_dim, tie_embeddings)

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        start = self.initial_state(self.encode(inputs["source_ids"], training)).state
        words = self.target_embedding(previous_tokens(inputs["target_ids"]), training=training)
        states, _ = self.recurrence(words, context=start.sentence, training=training)
        self.recurrence.show("decoder", words, context=start.sentence)
        return self.dropout(states, training=training)

    def encode(self, source_ids: Tensor, training: bool = False) -> Tensor:
        """csm(e), of shape (batch, embedding_dim)."""
        words = self.source_embedding(source_ids, training=training)
        return self.sentence_model(words, word_counts(source_ids))

    def initial_state(self, memory: Tensor) -> Starts:
        """h_0 = 0 and s = S csm(e)"""
        hidden = self.recurrence.initial_state(ops.shape(memory)[0])
        return Starts(State(hidden, self.recurrence.project_context(memory)))

    def step(self, token_ids: Tensor, state: State, memory: Tensor) -> tuple[Tensor, State]:
        """h_i = sigma(R h_{i-1} + I v(f_{i-1}) + s)"""
        word = self.target_embedding(token_ids)
        output, hidden = self.recurrence.step(word, state.hidden, state.sentence)
        return output, state._replace(hidden=hidden)
