"""Jordan et al. (2024), "Muon: An optimizer for hidden layers in neural networks"."""

import math

import keras
from keras import ops

from kerasmt._support.internals import first_moment
from kerasmt._support.registry import register
from kerasmt.kernels.tensors import Tensor
from kerasmt.training.optimizer import ScheduledAdam

_QUINTIC = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_MOMENTUM = 0.95
_ADAM_RMS = 0.2
_NARROWEST = 16


def orthogonalized(matrix: Tensor, dtype: str = "float32") -> Tensor:
    """The matrix with its singular values all near 1, by Newton-Schulz iteration in `dtype`."""
    if matrix.shape[0] > matrix.shape[1]:
        return ops.transpose(orthogonalized(ops.transpose(matrix), dtype))
    a, b, c = _QUINTIC
    x = ops.cast(matrix / (ops.sqrt(ops.sum(ops.square(matrix))) + 1e-12), dtype)
    identity = ops.eye(matrix.shape[0], dtype=dtype)
    for _ in range(_ITERATIONS):
        gram = ops.matmul(x, ops.transpose(x))
        x = ops.matmul(a * identity + b * gram + c * ops.matmul(gram, gram), x)
    return ops.cast(x, "float32")


def _as_matrix(shape: tuple[int, ...]) -> tuple[int, int]:
    """Keras's attention keeps the heads as an axis, on the narrow side of each kernel."""
    rows = shape[0] if shape[0] >= shape[-1] else math.prod(shape[:-1])
    return rows, math.prod(shape) // rows


def is_hidden_matrix(variable: keras.Variable) -> bool:
    """Not a vector, and not a table with a row for each token."""
    shape = tuple(variable.shape)
    is_kernel = "kernel" in variable.name and not getattr(variable, "has_token_rows", False)
    return is_kernel and len(shape) > 1 and min(_as_matrix(shape)) >= _NARROWEST


@register
class ScheduledMuon(ScheduledAdam):
    """`ScheduledAdam`, except that a hidden matrix steps along its orthogonalised momentum.

    The step is scaled to the size of Adam's, so one rate serves both. The arguments are the same.
    """

    iteration_dtype = "float32"  # `fit` changes it where bfloat16 is faster

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._is_hidden = list(map(is_hidden_matrix, variables))

    def _descend(self, gradient: Tensor, variable: Tensor, rate: Tensor) -> None:
        index, momentum = first_moment(self, variable)
        if not self._is_hidden[index]:
            super()._descend(gradient, variable, rate)
            return
        moved = _MOMENTUM * momentum + gradient
        self.assign(momentum, moved)
        shape = _as_matrix(tuple(variable.shape))
        ahead = ops.reshape(_MOMENTUM * moved + gradient, shape)  # Nesterov's
        direction = ops.reshape(orthogonalized(ahead, self.iteration_dtype), variable.shape)
        self.assign_sub(variable, direction * (rate * _ADAM_RMS * math.sqrt(max(shape))))
