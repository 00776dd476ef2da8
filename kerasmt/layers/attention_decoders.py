"""Two papers' ways to join a recurrent decoder to attention. The model owns the weights."""

from dataclasses import dataclass
from typing import NamedTuple

from keras import ops, tree

from kerasmt.kernels.loops import scan
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.attention import Attention
from kerasmt.layers.recurrence import CellWeights
from kerasmt.layers.showing import is_traced
from kerasmt.layers.stack import RecurrentStack, StackState


class Memory(NamedTuple):
    values: Tensor  # v_j: (batch, source, embedding_dim)
    keys: Tensor  # U h_j: (batch, source, the decoder's width)
    keep: Tensor  # (batch, source): false at the padding
    summary: Tensor  # (batch, the encoder's width)


class State(NamedTuple):
    hidden: StackState
    output: Tensor  # s_{t-1}


def attend(attention: Attention, queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
    """Return c and a. A source's queries may be its time steps or its hypotheses."""
    *leading, width = ops.shape(queries)
    by_source = ops.reshape(queries, (ops.shape(memory.keys)[0], -1, width))
    weights = attention(by_source, memory.keys, memory.keep)
    contexts = ops.matmul(weights, memory.values)
    return ops.reshape(contexts, (*leading, memory.values.shape[-1])), weights


@dataclass(eq=False)
class LuongDecoder:
    """Luong et al. (2015): step, then attend. A whole sentence trains in a few large products.

    s_t = cell(s_{t-1}, y_{t-1})      c_t = sum_j a(s_t, h_j) v_j
    """

    cell: RecurrentStack
    attention: Attention

    def step(self, word: Tensor, state: State, memory: Memory) -> tuple[State, Tensor]:
        """Return the state, which holds s_t, and c_t."""
        output, hidden = self.cell.step(word, state.hidden)
        context, _ = attend(self.attention, output, memory)
        return State(hidden, output), context

    def read(
        self, words: Tensor, start: State, memory: Memory, training: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return s_t, c_t and the weights a_tj, for all `t`."""
        outputs, _ = self.cell(words, state=start.hidden, training=training)
        self.cell.show("decoder", words, start.hidden)
        return outputs, *attend(self.attention, outputs, memory)


@dataclass(eq=False)
class BahdanauDecoder:
    """Bahdanau et al. (2015): attend, then step. Attention is inside the loop.

    c_t = sum_j a(s_{t-1}, h_j) v_j      s_t = cell(s_{t-1}, y_{t-1}, c_t)
    """

    cell: RecurrentStack
    attention: Attention

    def step(
        self,
        word: Tensor,
        state: State,
        memory: Memory,
        weights: list[CellWeights | None] | None = None,
        *masks: Tensor,
    ) -> tuple[State, Tensor]:
        """Return the state, which holds s_t, and c_t."""
        weights = weights or self.cell.cell_weights()
        context, _ = attend(self.attention, state.output, memory)
        output, hidden = self.cell.step_with_context(word, state.hidden, context, weights, masks)
        return State(hidden, output), context

    def read(
        self, words: Tensor, start: State, memory: Memory, training: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return s_t, c_t and the weights a_tj, for all `t`."""
        weights = self.cell.cell_weights()

        def advance(state: State, now: list[Tensor]) -> tuple[State, Tensor]:
            state, context = self.step(now[0], state, memory, weights, *now[1:])
            return state, ops.concatenate([state.output, context], axis=-1)

        inputs = [words, *self.cell.dropout_masks(words, training)]
        _, joined = scan(advance, start, tree.map_structure(_swap_batch_and_time, inputs))
        outputs, contexts = ops.split(_swap_batch_and_time(joined), [self.cell.output_dim], axis=-1)
        if is_traced():
            self.cell.show("decoder", words, start.hidden, self.cell.project_context(contexts))
        queries = ops.concatenate([start.output[:, None], outputs[:, :-1]], axis=1)
        return outputs, contexts, attend(self.attention, queries, memory)[1]


def _swap_batch_and_time(sequence: Tensor) -> Tensor:
    return ops.transpose(sequence, (1, 0, 2))
