"""Word vectors."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import BuiltLayer


class TokenEmbedding(BuiltLayer):
    """A table of word vectors, with dropout.

    The table is stored at the scale of an output layer, so that one can share it, and is
    multiplied by `sqrt(embedding_dim)` on the way out.
    """

    def __init__(
        self, vocabulary_size: int, embedding_dim: int, dropout: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.embedding_dim = embedding_dim
        self.table = self.add_weight(
            name="table",
            shape=(vocabulary_size, embedding_dim),
            initializer=keras.initializers.RandomNormal(stddev=0.5 * embedding_dim**-0.5),
            autocast=False,  # cast the rows that are read, not the whole table
        )
        self.dropout = keras.layers.Dropout(dropout)

    def get_weights(self) -> list[np.ndarray]:
        """The vectors as the layer returns them."""
        return [self.table.numpy() * self.embedding_dim**0.5]

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Take vectors, such as pretrained ones, that the layer will return as they are."""
        super().set_weights([np.asarray(each) / self.embedding_dim**0.5 for each in weights])

    def call(self, token_ids: Tensor, training: bool = False) -> Tensor:
        vectors = ops.take(self.table, token_ids, axis=0) * self.embedding_dim**0.5
        return self.dropout(self.cast(vectors), training=training)


def target_embedding(source: TokenEmbedding, vocabulary_size: int, shared: bool) -> TokenEmbedding:
    """A table like the source's or, with a shared vocabulary, that very one."""
    if not shared:
        return TokenEmbedding(vocabulary_size, source.embedding_dim, source.dropout.rate)
    if vocabulary_size != source.table.shape[0]:
        raise ValueError(
            f"shared_vocabulary needs one vocabulary, but the source has {source.table.shape[0]:,} "
            f"ids and the target has {vocabulary_size:,}."
        )
    return source
