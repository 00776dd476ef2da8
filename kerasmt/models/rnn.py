"""Mikolov et al. (2010), "Recurrent neural network based language model"."""

from typing import Any

import keras

from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.class_factored import output_layer
from kerasmt.layers.embedding import TokenEmbedding
from kerasmt.layers.recurrence import CellOption
from kerasmt.layers.stack import RecurrentStack, StackState
from kerasmt.models.language_backbone import LanguageBackbone


@register
class RNNLanguageModel(LanguageBackbone):
    """A state that has read all the text so far predicts the next token.

        backbone = RNNLanguageModel(vocabulary_size=50)
        log_probs = backbone.output_layer(backbone({"target_ids": np.array([[7, 8, 9, 0]])}))

        h_i = sigma(R h_{i-1} + I v(f_i))      P(f_{i+1}) = softmax(O h_i)

    Args:
        vocabulary_size: The number of token ids.
        embedding_dim: The size of a word vector.
        hidden_dim: The size of a state.
        cell: `"lstm"`, `"rnn"` (the paper's), `"gru"`, `"gru_reset_after"`, or a Keras RNN cell.
        activation: `sigma`: `"tanh"`, `"sigmoid"` or `"relu"`.
        num_layers: The number of recurrent layers.
        skip_connections: The input feeds every layer, and every layer feeds the output.
        tie_embeddings: The word vectors serve as `O`.
        output: `"softmax"` or `"class_factored"`.
        dropout: On word vectors, between layers and before the output.
    """

    def __init__(
        self,
        vocabulary_size: int,
        embedding_dim: int = 256,
        hidden_dim: int = 512,
        cell: CellOption = "lstm",
        activation: str = "tanh",
        num_layers: int = 1,
        skip_connections: bool = False,
        tie_embeddings: bool = True,
        output: str = "softmax",
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.embedding = TokenEmbedding(vocabulary_size, embedding_dim, dropout)
        self.stack = RecurrentStack(
            embedding_dim,
            hidden_dim,
            cell,
            num_layers,
            skip_connections,
            dropout=dropout,
            activation=activation,
        )
        self.dropout = keras.layers.Dropout(dropout)
        self.output_layer = output_layer(
            output, self.embedding, self.stack.output_dim, tie_embeddings
        )

    def blank_state(self, batch_size: int | Tensor) -> StackState:
        return self.stack.initial_state(batch_size)

    def read(
        self, token_ids: Tensor, state: StackState, training: bool = False
    ) -> tuple[Tensor, StackState]:
        words = self.embedding(token_ids, training=training)
        self.stack.show("decoder", words, state)
        states, state = self.stack(words, state=state, training=training)
        return self.dropout(states, training=training), state

    def step(
        self, token_ids: Tensor, state: StackState, memory: Tensor
    ) -> tuple[Tensor, StackState]:
        return self.stack.step(self.embedding(token_ids), state)
