"""A batch as lanes of sentences, which go through a loop without waiting for each other.

One step of a recurrence is too little work to share among cores, so each core takes a lane.
"""

from collections.abc import Sequence

import tensorflow as tf

from kerasmt.kernels.tensors import Nested, Tensor


def split(matrices: Nested, count: int) -> list[Nested]:
    """Each lane's rows of these matrices."""
    if count == 1:
        return [matrices]
    leaves = tf.nest.flatten(matrices)
    rows = tf.shape(leaves[0])[0]
    sizes = tf.stack([(rows + lane) // count for lane in range(count)])
    pieces = [
        [tf.ensure_shape(piece, [None, leaf.shape[1]]) for piece in tf.split(leaf, sizes)]
        for leaf in leaves
    ]
    return [tf.nest.pack_sequence_as(matrices, lane) for lane in zip(*pieces, strict=True)]


def join(lanes: Sequence[Nested]) -> Nested:
    return tf.nest.map_structure(lambda *pieces: tf.concat(pieces, axis=0), *lanes)


def records(dtype: tf.DType, slots: Tensor, widths: Sequence[int]) -> list[tf.TensorArray]:
    """Arrays in which the lanes take turns, so that `concat` gives rows by time and sentence."""
    options = {"clear_after_read": False, "infer_shape": False}
    return [tf.TensorArray(dtype, slots, element_shape=[None, w], **options) for w in widths]


def write(arrays: Sequence[tf.TensorArray], slot: Tensor, values: Sequence[Tensor]) -> Nested:
    return [array.write(slot, value) for array, value in zip(arrays, values, strict=True)]
