"""The convolutional models of Kalchbrenner and Blunsom (2013).

A kernel `K` of width `w` works on each channel alone: `(K * M)[a] = sum_i K[i] * M[a + i]`.
Sentences are arrays of shape (batch, words, channels), padded on the right.
"""

from typing import Any

import keras
from keras import ops

from kerasmt._support.options import MAX_TOKENS, check_choice, check_count
from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.cells import ACTIVATIONS
from kerasmt.layers.sequences import length_mask, masked_mean, positions, zero_beyond


def _pad_columns(columns: Tensor, before: int, after: int | Tensor) -> Tensor:
    padded = ops.pad(columns, [[0, 0], [before, after], [0, 0]])
    return ops.reshape(padded, (ops.shape(columns)[0], ops.shape(padded)[1], columns.shape[2]))


def _at_least(width: int | Tensor, columns: Tensor) -> Tensor:
    missing = width - ops.shape(columns)[1]
    # Plain arithmetic keeps a Python number one, as JAX needs for a shape.
    return _pad_columns(columns, 0, (missing + abs(missing)) // 2)


def _convolve(columns: Tensor, kernel: Tensor) -> Tensor:
    return ops.depthwise_conv(columns, kernel[:, :, None], data_format="channels_last")


class _ChannelKernels(keras.layers.Layer):
    def __init__(self, max_width: int = 3, activation: str = "tanh", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_choice("activation", activation, ACTIVATIONS)
        check_count("max_width", max_width, most=MAX_TOKENS, least=2)
        self.max_width, self.activation = max_width, keras.activations.get(activation)
        self.span = max_width * (max_width - 1) // 2 + 1  # the words behind one column

    def _kernels(self, name: str, widths: range, channels: int) -> list[keras.Variable]:
        # Near an average, so that the kernels of rare lengths do something sensible untrained.
        return [
            self.add_weight(
                name=f"{name}{width}",
                shape=(width, channels),
                initializer=keras.initializers.RandomNormal(1 / width, 0.5 / width**0.5),
            )
            for width in widths
        ]


def _lengths_or_all(words: Tensor, lengths: Tensor | None) -> Tensor:
    batch, width, _ = ops.shape(words)
    return ops.ones((batch,), "int32") * width if lengths is None else ops.cast(lengths, "int32")


@register
class ConvolutionalSentenceModel(_ChannelKernels):
    """The CSM: one vector for each sentence.

        words = keras.ops.ones((2, 7, 16))
        ConvolutionalSentenceModel()(words, keras.ops.array([7, 3]))  # (2, 16)

    Kernels of width 2, 3, ... apply while the next one fits. If `j > 1` columns are left, a top
    kernel of width `j` finishes. Each sentence takes the path of its own length. One that is longer
    than the kernels cover gives the mean of the columns that are left.

    Args:
        max_width: The widest kernel. The kernels cover `max_width * (max_width + 1) / 2` words.
        activation: Follows every kernel.
    """

    def __init__(self, max_width: int = 11, activation: str = "tanh", **kwargs: Any) -> None:
        super().__init__(max_width, activation, **kwargs)

    def build(self, words_shape: tuple[Any, ...]) -> None:
        widths = range(2, self.max_width + 1)
        self.kernels = self._kernels("kernel", widths, words_shape[-1])
        self.top_kernels = self._kernels("top_kernel", widths, words_shape[-1])

    def call(self, words: Tensor, lengths: Tensor | None = None) -> Tensor:
        left = _lengths_or_all(words, lengths)
        columns = zero_beyond(words, left)
        stopped = self._head(columns)  # where each sentence was after the last kernel that fitted
        for width, kernel in enumerate(self.kernels, start=2):
            fits = left >= width
            columns = self.activation(_convolve(_at_least(width, columns), kernel))
            stopped = ops.where(fits[:, None, None], self._head(columns), stopped)
            left = ops.where(fits, left - width + 1, left)

        tops = [
            ops.pad(top, [[0, self.max_width - top.shape[0]], [0, 0]]) for top in self.top_kernels
        ]
        top = ops.take(ops.stack(tops), ops.clip(left, 2, self.max_width) - 2, axis=0)
        finished = self.activation(ops.sum(top * stopped, axis=1))
        covered = ops.where(left[:, None] > 1, finished, stopped[:, 0])
        return ops.where(left[:, None] > self.max_width, masked_mean(columns, left), covered)

    def _head(self, columns: Tensor) -> Tensor:
        return _at_least(self.max_width, columns[:, : self.max_width])

    def compute_output_shape(self, words_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return words_shape[0], words_shape[2]


@register
class ConvolutionalNGramModel(_ChannelKernels):
    """The CGM: the sentence model stopped early, so that each column stands for an n-gram.

        ConvolutionalNGramModel()(keras.ops.ones((2, 7, 16)))  # (2, 4, 16): the 4-grams

    A sentence shorter than `span` is padded with zero columns and gives one n-gram. Columns past a
    sentence's last n-gram are zero.

    Args:
        max_width: The last kernel. With 3, the kernels of width 2 and 3 give 4-grams.
        activation: Follows every kernel.
    """

    def build(self, words_shape: tuple[Any, ...]) -> None:
        self.kernels = self._kernels("kernel", range(2, self.max_width + 1), words_shape[-1])

    def count(self, lengths: Tensor) -> Tensor:
        """The number of n-grams in sentences of these lengths."""
        return ops.maximum(lengths - self.span + 1, 1)

    def call(self, words: Tensor, lengths: Tensor | None = None) -> Tensor:
        lengths = _lengths_or_all(words, lengths)
        columns = _at_least(self.span, zero_beyond(words, lengths))
        for kernel in self.kernels:
            columns = self.activation(_convolve(columns, kernel))
        return zero_beyond(columns, self.count(lengths))

    def compute_output_shape(self, words_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        batch, width, channels = words_shape
        return batch, width and max(width - self.span + 1, 1), channels


@register
class InverseConvolutionalNGramModel(_ChannelKernels):
    """The inverse CGM: from n-gram columns to one column for each word of a target.

        counts, lengths = keras.ops.array([4]), keras.ops.array([9])
        InverseConvolutionalNGramModel()(keras.ops.ones((1, 4, 16)), counts, lengths)  # (1, 9, 16)

    The columns are resampled linearly to the target's number of n-grams. Transposed convolutions,
    the widest first, then spread them over its words. Columns past a target's length are zero.

    Args:
        max_width: The first kernel.
        activation: Follows every kernel.
    """

    def build(self, grams_shape: tuple[Any, ...]) -> None:
        self.kernels = self._kernels("kernel", range(self.max_width, 1, -1), grams_shape[-1])

    def call(
        self, grams: Tensor, counts: Tensor, lengths: Tensor, width: int | Tensor | None = None
    ) -> Tensor:
        """Spread `counts[b]` columns over `lengths[b]` words. The result has `width` columns."""
        lengths = ops.cast(lengths, "int32")
        width = ops.max(lengths) if width is None else width
        filled = ops.maximum(lengths - self.span + 1, 1)
        columns = ops.matmul(self._resampling(counts, ops.shape(grams)[1], filled, width), grams)
        for kernel in self.kernels:
            reach = kernel.shape[0] - 1
            filled += reach
            spread = _convolve(_pad_columns(columns, reach, 0), ops.flip(kernel, axis=0))
            columns = zero_beyond(self.activation(spread), ops.minimum(filled, lengths))
        return columns

    def _resampling(self, old: Tensor, old_width: Tensor, new: Tensor, new_width: Tensor) -> Tensor:
        """Interpolation weights, (batch, new_width, old_width). The ends meet; one lies midway."""
        last_old, last_new = (ops.cast(count - 1, "float32")[:, None] for count in (old, new))
        index = ops.cast(positions(new_width), "float32")
        place = last_old * ops.where(last_new > 0, index / ops.maximum(last_new, 1), 0.5)
        distance = ops.abs(place[:, :, None] - ops.cast(positions(old_width), "float32"))
        weights = ops.where(length_mask(new, new_width)[:, :, None], ops.relu(1 - distance), 0)
        return ops.cast(weights, self.compute_dtype)

    def compute_output_shape(self, grams_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return grams_shape[0], None, grams_shape[2]
