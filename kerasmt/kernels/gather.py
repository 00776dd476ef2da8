"""Gathers for a search's loop, where `ops.take`'s handling of negative indices adds up."""

from keras import ops, tree

from kerasmt.kernels.tensors import ON_TENSORFLOW, Nested, Tensor

if ON_TENSORFLOW:
    import tensorflow as tf


def take_rows(structure: Nested, rows: Tensor) -> Nested:
    """`tensor[rows]`, for each tensor."""
    take = tf.gather if ON_TENSORFLOW else ops.take
    return tree.map_structure(lambda tensor: take(tensor, rows, axis=0), structure)


def take_within_rows(structure: Nested, places: Tensor) -> Nested:
    """`tensor[b, places[b, j]]`, for each tensor."""

    def take(tensor: Tensor) -> Tensor:
        if ON_TENSORFLOW:
            return tf.gather(tensor, places, batch_dims=1)
        return tensor[ops.arange(len(places))[:, None], places]

    return tree.map_structure(take, structure)


def take_rows_unless(all_kept: Tensor, structure: Nested, rows: Tensor) -> Nested:
    """`take_rows` on TensorFlow, with no copy while `all_kept` is true."""
    leaves = dict(enumerate(tree.flatten(structure)))
    if not leaves:
        return structure
    kept = tf.cond(all_kept, lambda: leaves, lambda: take_rows(leaves, rows))
    return tree.pack_sequence_as(structure, [kept[at] for at in leaves])
