"""Attention: additive as in Bahdanau et al. (2015), and dot as in Luong et al. (2015)."""

from typing import Any, ClassVar

import keras
from keras import ops

from kerasmt._support.options import MAX_DEPTH, check_choice, check_count
from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.attention import Attention
from kerasmt.layers.attention_decoders import BahdanauDecoder, LuongDecoder, Memory, State
from kerasmt.layers.base import dense
from kerasmt.layers.class_factored import output_layer
from kerasmt.layers.embedding import TokenEmbedding, target_embedding
from kerasmt.layers.encoders import RecurrentEncoder, SelfAttentionEncoder
from kerasmt.layers.recurrence import CellOption
from kerasmt.layers.sequences import (
    masked_mean,
    previous_tokens,
    sentence_lengths,
    sentence_mask,
)
from kerasmt.layers.showing import show
from kerasmt.layers.stack import RecurrentStack
from kerasmt.models.backbone import Backbone, Starts

_HEAD_DIM = 64


@register
class AttentionEncoderDecoder(Backbone):
    """The encoder keeps every state, and at each step the decoder weighs them afresh.

        backbone = AttentionEncoderDecoder(source_vocabulary_size=50, target_vocabulary_size=60)
        ids = np.array([[7, 8, 9, 0]])
        weights = backbone.alignments({"source_ids": ids, "target_ids": ids})

        encoder    h_j, in both directions      v_j = V h_j + x_j       s_0 = tanh(V' h_last)
        decoder    s_t and c_t = sum_j a_tj v_j, from `BahdanauDecoder` or `LuongDecoder`
        output     P(y_t) = softmax(O norm(tanh(W s_t + c_t)))

    Args:
        source_vocabulary_size: The number of source token ids.
        target_vocabulary_size: The number of target token ids.
        embedding_dim: The size of a word vector, and of `c_t`.
        hidden_dim: The size of the decoder's state, and of each direction's in the encoder.
        score: `"dot"` for Luong's decoder, which trains faster, or `"additive"` for Bahdanau's.
        cell: `"gru_reset_after"`, `"gru"`, `"lstm"`, `"rnn"`, or a Keras RNN cell.
        num_layers: The depth of the encoder and of the decoder.
        skip_connections: The input feeds every layer, and every layer feeds the output.
        bidirectional: A second encoder reads from right to left.
        tie_embeddings: The target's word vectors serve as `O`.
        output: `"softmax"` or `"class_factored"`.
        dropout: On word vectors, between layers and before the output.
        shared_vocabulary: Both sides read one table of word vectors.
        encoder: `"recurrent"`, or `"transformer"` for self-attention as wide as a word vector.
        num_encoder_layers: The depth of the encoder, if not `num_layers`.
    """

    # Short epochs need more weight decay, and small batches a longer memory of the gradients.
    small_corpus_options: ClassVar = {"matrix_decay": 0.3, "beta_2": 0.998}

    def __init__(
        self,
        source_vocabulary_size: int,
        target_vocabulary_size: int,
        embedding_dim: int = 256,
        hidden_dim: int = 256,
        score: str = "dot",
        cell: CellOption = "gru_reset_after",
        num_layers: int = 1,
        skip_connections: bool = False,
        bidirectional: bool = True,
        tie_embeddings: bool = True,
        output: str = "softmax",
        dropout: float = 0.0,
        shared_vocabulary: bool = False,
        encoder: str = "recurrent",
        num_encoder_layers: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        depth = num_layers if num_encoder_layers is None else num_encoder_layers
        check_count("num_encoder_layers", depth, most=MAX_DEPTH)
        check_choice("encoder", encoder, ("recurrent", "transformer"))
        if encoder == "transformer" and not bidirectional:
            raise ValueError(
                'encoder="transformer" reads in both directions. Leave bidirectional out.'
            )
        stack: dict[str, Any] = {
            "cell": cell,
            "num_layers": num_layers,
            "skip_connections": skip_connections,
            "dropout": dropout,
        }
        self.source_embedding = TokenEmbedding(source_vocabulary_size, embedding_dim, dropout)
        if encoder == "transformer":
            heads = max(embedding_dim // _HEAD_DIM, 1)
            self.encoder = SelfAttentionEncoder(
                embedding_dim, depth, heads, 4 * embedding_dim, dropout
            )
        else:
            self.encoder = RecurrentEncoder(
                embedding_dim, hidden_dim, bidirectional, **stack | {"num_layers": depth}
            )
        encoder_dim = self.encoder.output_dim
        self.states_to_values = dense(encoder_dim, embedding_dim, use_bias=False)
        self.summary_to_state = dense(encoder_dim, num_layers * hidden_dim, activation="tanh")

        self.target_embedding = target_embedding(
            self.source_embedding, target_vocabulary_size, shared_vocabulary
        )
        context_dim = embedding_dim if score == "additive" else 0
        self.decoder = RecurrentStack(embedding_dim, hidden_dim, context_dim=context_dim, **stack)
        self.attention = Attention(self.decoder.output_dim, encoder_dim, score)
        paper = BahdanauDecoder if score == "additive" else LuongDecoder
        self.attentive_decoder = paper(self.decoder, self.attention)
        self.state_to_output = dense(self.decoder.output_dim, embedding_dim)
        self.norm = keras.layers.RMSNormalization()
        self.norm.build((None, embedding_dim))
        self.dropout = keras.layers.Dropout(dropout)
        self.output_layer = output_layer(
            output, self.target_embedding, embedding_dim, tie_embeddings
        )

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        states, contexts, _ = self._decode(inputs, training)
        show("context", contexts)
        return self._read_out(states, contexts, training)

    def alignments(self, inputs: dict[str, Tensor]) -> Tensor:
        return self._decode(inputs, training=False)[2]

    def gates(self, source_ids: Tensor) -> Tensor:
        if not isinstance(self.encoder, RecurrentEncoder):
            return super().gates(source_ids)
        return self.encoder.gates(self.source_embedding(source_ids))

    def encode(self, source_ids: Tensor, training: bool = False) -> Memory:
        words = self.source_embedding(source_ids, training=training)
        states, summary = self.encoder(words, sentence_lengths(source_ids), training=training)
        show("encoder", states, of_source=True)
        values = self.states_to_values(states) + words
        return Memory(values, self.attention.keys(states), sentence_mask(source_ids), summary)

    def sentence_vectors(self, source_ids: Tensor) -> Tensor:
        """The mean of the encoder's states."""
        lengths = sentence_lengths(source_ids)
        return masked_mean(self.encoder(self.source_embedding(source_ids), lengths)[0], lengths)

    def initial_state(self, memory: Memory) -> Starts:
        layers = self.summary_to_state(memory.summary)
        hidden = self.decoder.initial_state(ops.shape(layers)[0], layers)
        return Starts(State(hidden, layers[:, -self.decoder.output_dim :]))

    def step(self, token_ids: Tensor, state: State, memory: Memory) -> tuple[Tensor, State]:
        word = self.target_embedding(token_ids)
        state, context = self.attentive_decoder.step(word, state, memory)
        return self._read_out(state.output, context), state

    def _decode(self, inputs: dict[str, Tensor], training: bool) -> tuple[Tensor, Tensor, Tensor]:
        """Return s_t, c_t and the weights a_tj, for all `t`."""
        memory = self.encode(inputs["source_ids"], training)
        start = self.initial_state(memory).state
        words = self.target_embedding(previous_tokens(inputs["target_ids"]), training=training)
        return self.attentive_decoder.read(words, start, memory, training)

    def _read_out(self, states: Tensor, contexts: Tensor, training: bool = False) -> Tensor:
        features = self.norm(ops.tanh(self.state_to_output(states) + contexts))
        return self.dropout(features, training=training)
