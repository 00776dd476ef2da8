"""Bengio et al. (2003), "A Neural Probabilistic Language Model"."""

from typing import Any

import keras
from keras import ops

from kerasmt._support.options import MAX_TOKENS, check_count
from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import dense
from kerasmt.layers.class_factored import output_layer
from kerasmt.layers.embedding import TokenEmbedding
from kerasmt.layers.sequences import END, positions
from kerasmt.models.language_backbone import LanguageBackbone


@register
class FeedForwardLanguageModel(LanguageBackbone):
    """An n-gram model whose table is a network over word vectors.

        backbone = FeedForwardLanguageModel(vocabulary_size=50, order=3)
        log_probs = backbone.output_layer(backbone({"target_ids": np.array([[7, 8, 9, 0]])}))

        x = [v(f_{i-n+1}), ..., v(f_{i-1})]      P(f_i) = softmax(b + U tanh(d + H x) + W x)

    Args:
        vocabulary_size: The number of token ids.
        order: `n`: the model sees the last `n - 1` tokens.
        embedding_dim: The size of a word vector.
        hidden_dim: The size of the tanh layer.
        direct_connections: Keep the term `W x`.
        tie_embeddings: The word vectors serve as the output's kernel.
        output: `"softmax"` or `"class_factored"`.
        dropout: On word vectors and before the output.
    """

    def __init__(
        self,
        vocabulary_size: int,
        order: int = 5,
        embedding_dim: int = 128,
        hidden_dim: int = 256,
        direct_connections: bool = False,
        tie_embeddings: bool = False,
        output: str = "softmax",
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_count("order", order, most=MAX_TOKENS, least=2)
        self.window, self.direct_connections = order - 1, direct_connections
        self.joined_dim = self.window * embedding_dim
        self.embedding = TokenEmbedding(vocabulary_size, embedding_dim, dropout)
        self.hidden = dense(self.joined_dim, hidden_dim, activation="tanh")
        self.dropout = keras.layers.Dropout(dropout)
        feature_dim = hidden_dim + self.joined_dim * direct_connections
        self.output_layer = output_layer(output, self.embedding, feature_dim, tie_embeddings)

    def blank_state(self, batch_size: int | Tensor) -> Tensor:
        """The state is the last `n - 1` ids, oldest first."""
        return ops.full((batch_size, self.window), END, "int32")

    def read(
        self, token_ids: Tensor, state: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        batch, time = ops.shape(token_ids)
        history = ops.concatenate([state, ops.cast(token_ids, "int32")], axis=1)
        windows = ops.take(history, 1 + ops.transpose(positions(time)) + positions(self.window), 1)
        words = self.embedding(windows, training=training)
        joined = ops.reshape(words, (batch, time, self.joined_dim))
        features = self.dropout(self.hidden(joined), training=training)
        if self.direct_connections:
            features = ops.concatenate([features, joined], axis=-1)
        return features, ops.reshape(history[:, -self.window :], (batch, self.window))
