"""Vaswani et al. (2017), "Attention Is All You Need"."""

from typing import Any, NamedTuple, TypeAlias

import keras
from keras import ops

from kerasmt._support.options import MAX_DEPTH, MAX_WIDTH, check_choice, check_count
from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import BuiltLayer, dense, layer_norm
from kerasmt.layers.class_factored import output_layer
from kerasmt.layers.embedding import TokenEmbedding, target_embedding
from kerasmt.layers.encoders import SelfAttentionEncoder
from kerasmt.layers.sequences import (
    positions,
    previous_tokens,
    sentence_lengths,
    sentence_mask,
)
from kerasmt.layers.showing import is_traced, show
from kerasmt.layers.simple_recurrence import SimplerRecurrentUnit
from kerasmt.models.backbone import Backbone, Starts


class KeysAndValues(NamedTuple):
    keys: Tensor  # (rows, heads, positions, head_dim)
    values: Tensor


class Cache(NamedTuple):
    """Keys and values with room for the whole target, of which the first `time` are written."""

    seen: KeysAndValues
    time: Tensor  # (rows,)


Past: TypeAlias = KeysAndValues | Cache | Tensor  # what a layer keeps of the target, or a cell


class Memory(NamedTuple):
    sources: tuple[KeysAndValues, ...]  # for each layer of the decoder
    keep: Tensor  # (batch, source): false at the padding


class MultiHeadAttention(BuiltLayer):
    """head_i = softmax(Q_i K_i^T / sqrt(head_dim)) V_i, and the heads are joined and projected.

    KerasHub's cached attention needs room for the longest target, and a copy of the source's keys
    for each hypothesis. Here the keys are an argument, so they can grow or be shared.
    """

    def __init__(self, width: int, num_heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width, self.num_heads, self.head_dim = width, num_heads, width // num_heads
        inner = num_heads * self.head_dim
        self.query, self.key, self.value = (dense(width, inner) for _ in range(3))
        self.join = dense(inner, width)

    def project(self, states: Tensor) -> KeysAndValues:
        rows = ops.shape(states)[0]
        return KeysAndValues(
            self._heads(self.key(states), rows), self._heads(self.value(states), rows)
        )

    def call(self, states: Tensor, seen: KeysAndValues, keep: Tensor) -> tuple[Tensor, Tensor]:
        """Return the result and the weights. Adjacent `states` may share a row of `seen`."""
        queries = self._heads(self.query(states), ops.shape(seen.keys)[0])
        products = ops.matmul(queries * self.head_dim**-0.5, ops.transpose(seen.keys, (0, 1, 3, 2)))
        weights = ops.softmax(ops.where(keep, ops.cast(products, "float32"), -1e9))
        heads = ops.transpose(ops.matmul(self.cast(weights), seen.values), (0, 2, 1, 3))
        joined = ops.reshape(heads, (*ops.shape(states)[:2], self.num_heads * self.head_dim))
        return self.join(joined), weights

    def _heads(self, vectors: Tensor, rows: int | Tensor) -> Tensor:
        split = ops.reshape(vectors, (rows, -1, self.num_heads, self.head_dim))
        return ops.transpose(split, (0, 2, 1, 3))


class DecoderLayer(BuiltLayer):
    """x += attend(norm(x), the target so far); x += attend(norm(x), source); x += FFN(norm(x))"""

    def __init__(
        self, width: int, inner_dim: int, num_heads: int, dropout: float, is_recurrent: bool
    ) -> None:
        super().__init__()
        self.norms = [layer_norm(width) for _ in range(3)]
        if is_recurrent:
            self.recurrence = SimplerRecurrentUnit(width)
        else:
            self.self_attention = MultiHeadAttention(width, num_heads)
        self.is_recurrent = is_recurrent
        self.cross_attention = MultiHeadAttention(width, num_heads)
        self.expand = dense(width, inner_dim, activation="relu")
        self.contract = dense(inner_dim, width)
        self.dropout = keras.layers.Dropout(dropout)

    def call(
        self,
        x: Tensor,
        source: KeysAndValues,
        keep: Tensor,
        past: Past | None = None,
        training: bool = False,
    ) -> tuple[Tensor, Past, Tensor]:
        """Return the states, what is kept of the target so far, and the weights on the source."""
        read_target = self.recurrence if self.is_recurrent else self._attend_to_target
        history, seen = read_target(self.norms[0](x), past)
        x += self.dropout(history, training=training)
        context, weights = self.cross_attention(self.norms[1](x), source, keep[:, None, None, :])
        x += self.dropout(context, training=training)
        x += self.dropout(self.contract(self.expand(self.norms[2](x))), training=training)
        return x, seen, weights

    def gates(self, x: Tensor) -> dict[str, Tensor]:
        return (
            {"forget": self.recurrence.forget_gate(self.norms[0](x))} if self.is_recurrent else {}
        )

    def _attend_to_target(self, x: Tensor, past: Past | None) -> tuple[Tensor, Past]:
        seen = self.self_attention.project(x)
        if isinstance(past, Cache):
            places, now = positions(past.seen.keys.shape[2]), past.time[0]
            here = ops.equal(places, now)[:, :, None]
            seen = KeysAndValues(*map(ops.where, (here, here), seen, past.seen))
            return self.self_attention(x, seen, places <= now)[0], Cache(seen, past.time + 1)
        if past is not None:
            seen = KeysAndValues(
                *(ops.concatenate(both, axis=2) for both in zip(past, seen, strict=True))
            )
        new, total = ops.shape(x)[1], ops.shape(seen.keys)[2]
        not_ahead = positions(total) <= ops.transpose(positions(new)) + (total - new)
        return self.self_attention(x, seen, not_ahead)[0], seen


@register
class Transformer(Backbone):
    """Attention alone, with no recurrence: the yardstick for the models that came before it.

        backbone = Transformer(source_vocabulary_size=50, target_vocabulary_size=60)
        ids = np.array([[7, 8, 9, 0]])
        log_probs = backbone.output_layer(backbone({"source_ids": ids, "target_ids": ids}))

        inputs    x_t = sqrt(d) E y_t + sinusoids(t)
        encoder   x += attend(norm(x), x)      x += FFN(norm(x))
        decoder   the same, hidden from the future, with attention to the encoder between the two
        output    P(y_t) = softmax(O norm(x_t))

    The paper normalises after each sum. Normalising before it trains without a long warm-up.

    Args:
        source_vocabulary_size: The number of source token ids.
        target_vocabulary_size: The number of target token ids.
        hidden_dim: The paper's `d_model`.
        embedding_dim: The size of a word vector, if not `hidden_dim`.
        num_layers: The depth of the encoder.
        num_decoder_layers: The depth of the decoder, if not `num_layers`.
        num_heads: Each head is `hidden_dim // num_heads` wide.
        intermediate_dim: The paper's `d_ff`, if not four times `hidden_dim`.
        tie_embeddings: The target's word vectors serve as `O`.
        output: `"softmax"` or `"class_factored"`.
        dropout: On word vectors and on each term of a sum.
        shared_vocabulary: Both sides read one table of word vectors.
        decoder: `"attention"`, or `"recurrent"` to read the target so far with an SSRU and no
            sinusoids. Its state does not grow, so it translates faster.
    """

    peak_learning_rate = 0.002

    def __init__(
        self,
        source_vocabulary_size: int,
        target_vocabulary_size: int,
        hidden_dim: int = 256,
        embedding_dim: int | None = None,
        num_layers: int = 2,
        num_decoder_layers: int | None = None,
        num_heads: int = 4,
        intermediate_dim: int | None = None,
        tie_embeddings: bool = True,
        output: str = "softmax",
        dropout: float = 0.0,
        shared_vocabulary: bool = False,
        decoder: str = "attention",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        depth = num_layers if num_decoder_layers is None else num_decoder_layers
        inner_dim = 4 * hidden_dim if intermediate_dim is None else intermediate_dim
        check_count("num_decoder_layers", depth, most=MAX_DEPTH)
        check_count("intermediate_dim", inner_dim, most=4 * MAX_WIDTH)
        check_count("num_heads", num_heads, most=hidden_dim)
        check_choice("decoder", decoder, ("attention", "recurrent"))
        width, self.is_recurrent = embedding_dim or hidden_dim, decoder == "recurrent"
        self.source_embedding = TokenEmbedding(source_vocabulary_size, width, dropout)
        self.target_embedding = target_embedding(
            self.source_embedding, target_vocabulary_size, shared_vocabulary
        )
        self.widen = dense(width, hidden_dim, use_bias=False) if width != hidden_dim else None
        self.encoder = SelfAttentionEncoder(hidden_dim, num_layers, num_heads, inner_dim, dropout)
        self.decoder_layers = [
            DecoderLayer(hidden_dim, inner_dim, num_heads, dropout, self.is_recurrent)
            for _ in range(depth)
        ]
        self.decoder_norm = layer_norm(hidden_dim)
        self.output_layer = output_layer(output, self.target_embedding, hidden_dim, tie_embeddings)

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        return self._decode(inputs, training)[0]

    def alignments(self, inputs: dict[str, Tensor]) -> Tensor:
        """The last layer's attention to the source, averaged over the heads."""
        return ops.mean(self._decode(inputs, training=False)[1], axis=1)

    def encode(self, source_ids: Tensor, training: bool = False) -> Memory:
        states, _ = self._read(source_ids, training)
        show("encoder", states, of_source=True)
        sources = tuple(layer.cross_attention.project(states) for layer in self.decoder_layers)
        return Memory(sources, sentence_mask(source_ids))

    def sentence_vectors(self, source_ids: Tensor) -> Tensor:
        """The mean of the encoder's states."""
        return self._read(source_ids)[1]

    def initial_state(self, memory: Memory) -> Starts:
        """Blank cells, or each layer's keys and values for a target that is still empty."""
        if self.is_recurrent:
            shape = ops.shape(memory.keep)[0], 1, self.encoder.output_dim
            return Starts(tuple(ops.zeros(shape, self.compute_dtype) for _ in memory.sources))
        return Starts(keras.tree.map_structure(lambda cache: cache[:, :, :0], memory.sources))

    def fixed_state(self, memory: Memory, room: int) -> Starts:
        if self.is_recurrent:
            return self.initial_state(memory)
        rows, heads, _, head_dim = memory.sources[0].keys.shape
        blank = ops.zeros((rows, heads, room, head_dim), self.compute_dtype)
        cache = Cache(KeysAndValues(blank, blank), ops.zeros((rows,), "int32"))
        return Starts((cache,) * len(memory.sources))

    def step(
        self, token_ids: Tensor, state: tuple[Past, ...], memory: Memory
    ) -> tuple[Tensor, tuple[Past, ...]]:
        if isinstance(state[0], Cache):
            time = state[0].time[0]
        else:
            time = 0 if self.is_recurrent else ops.shape(state[0].keys)[2]
        x, caches = self._placed(self.target_embedding(token_ids[:, None]), time), []
        for layer, source, past in zip(self.decoder_layers, memory.sources, state, strict=True):
            x, cache, _ = layer(x, source, memory.keep, past)
            caches.append(cache)
        return self.decoder_norm(x)[:, 0], tuple(caches)

    def _widened(self, words: Tensor) -> Tensor:
        return self.widen(words) if self.widen else words

    def _placed(self, words: Tensor, first: int | Tensor = 0) -> Tensor:
        words = self._widened(words)
        return words if self.is_recurrent else self.encoder.placed(words, first)

    def _read(self, source_ids: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        words = self._widened(self.source_embedding(source_ids, training=training))
        return self.encoder(words, sentence_lengths(source_ids), training=training)

    def _decode(self, inputs: dict[str, Tensor], training: bool) -> tuple[Tensor, Tensor]:
        memory = self.encode(inputs["source_ids"], training)
        previous = previous_tokens(inputs["target_ids"])
        x = self._placed(self.target_embedding(previous, training=training))
        for depth, layer in enumerate(self.decoder_layers, 1):
            below = x
            x, _, weights = layer(x, memory.sources[depth - 1], memory.keep, training=training)
            if is_traced():
                is_top = layer is self.decoder_layers[-1]
                show("decoder" if is_top else f"decoder_{depth}", x, layer.gates(below))
        return self.decoder_norm(x), weights
