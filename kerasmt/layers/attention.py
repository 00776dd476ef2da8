"""Weighing the encoder's states."""

from typing import Any

from keras import ops

from kerasmt._support.options import check_choice
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import BuiltLayer, dense


class Attention(BuiltLayer):
    """a_tj = softmax_j(e_tj), for queries `s_t` and encoder states `h_j`.

    additive   e_tj = v . tanh(W s_t + U h_j)
    dot        e_tj = s_t . (U h_j) / sqrt(query_dim)
    """

    def __init__(self, query_dim: int, state_dim: int, score: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_choice("score", score, ("dot", "additive"))
        self.score, self.query_dim = score, query_dim
        self.keys = dense(state_dim, query_dim, use_bias=False)  # U, applied once a sentence
        if score == "additive":
            self.queries = dense(query_dim, query_dim)
            self.energy = self.add_weight(name="energy", shape=(query_dim, 1))

    def call(self, queries: Tensor, keys: Tensor, keep: Tensor) -> Tensor:
        """Weights of shape (batch, queries, source), which are zero where `keep` is false."""
        if self.score == "additive":
            mixed = ops.tanh(self.queries(queries)[:, :, None, :] + keys[:, None, :, :])
            energies = ops.cast(ops.squeeze(ops.matmul(mixed, self.energy), -1), "float32")
        else:
            products = ops.matmul(queries, ops.transpose(keys, (0, 2, 1)))
            energies = ops.cast(products, "float32") * self.query_dim**-0.5
        return self.cast(ops.softmax(ops.where(keep[:, None, :], energies, -1e9)))
