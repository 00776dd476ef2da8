"""Padded batches of sentences.

A row holds a sentence's token ids and then `END`, which also pads the row and starts the decoder.
So no id is left over that a model must be kept from predicting.
"""

from keras import ops, tree

from kerasmt.kernels.tensors import Nested, Tensor

END = 0


def word_counts(token_ids: Tensor) -> Tensor:
    """The number of tokens in each row, without its end symbol."""
    return ops.sum(ops.cast(ops.not_equal(token_ids, END), "int32"), axis=1)


def sentence_lengths(token_ids: Tensor) -> Tensor:
    """The number of tokens in each row, with its end symbol."""
    return ops.minimum(word_counts(token_ids) + 1, ops.shape(token_ids)[1])


def positions(width: int | Tensor) -> Tensor:
    return ops.arange(0, width, dtype="int32")[None, :]


def length_mask(lengths: Tensor, width: int | Tensor) -> Tensor:
    return positions(width) < lengths[:, None]


def sentence_mask(token_ids: Tensor) -> Tensor:
    """True at each row's tokens and at its end symbol; false at the padding."""
    return length_mask(sentence_lengths(token_ids), ops.shape(token_ids)[1])


def previous_tokens(target_ids: Tensor) -> Tensor:
    """What the decoder reads at each position: the token before, and `END` at the first."""
    return ops.pad(target_ids[:, :-1], [[0, 0], [1, 0]], constant_values=END)


def zero_beyond(values: Tensor, lengths: Tensor) -> Tensor:
    """Clear the padding of `values`, which has shape (batch, width, features)."""
    return values * ops.cast(length_mask(lengths, ops.shape(values)[1]), values.dtype)[:, :, None]


def masked_mean(values: Tensor, lengths: Tensor) -> Tensor:
    total = ops.sum(zero_beyond(values, lengths), axis=1)
    return total / ops.cast(ops.maximum(lengths, 1), total.dtype)[:, None]


def take_positions(values: Tensor, indices: Tensor) -> Tensor:
    """`values[b, indices[b, j]]`, as one gather of whole rows."""
    batch, width, *rest = ops.shape(values)
    offsets = ops.arange(0, batch, dtype="int32")[:, None] * width
    return ops.take(ops.reshape(values, (batch * width, *rest)), offsets + indices, axis=0)


def reverse_within(values: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the first `lengths[b]` positions of each row, and leave the rest in place."""
    index, lengths = positions(ops.shape(values)[1]), lengths[:, None]
    return take_positions(values, ops.where(index < lengths, lengths - 1 - index, index))


def repeat_rows(structure: Nested, times: int | Tensor) -> Nested:
    """Rows a, b become a, a, b, b."""

    def repeated(tensor: Tensor) -> Tensor:
        rows = ops.arange(0, ops.shape(tensor)[0] * times, dtype="int32") // times
        return ops.take(tensor, rows, axis=0)

    return tree.map_structure(repeated, structure)


def position_rows(features: Nested) -> Nested:
    """Join the batch and time axes, so that each tensor has a row for each position."""

    def joined(tensor: Tensor) -> Tensor:
        batch, time, *rest = ops.shape(tensor)
        return ops.reshape(tensor, (batch * time, *rest))

    return tree.map_structure(joined, features)
