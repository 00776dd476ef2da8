"""The one of `on_tensorflow` and `on_jax` that Keras runs on."""

from typing import TYPE_CHECKING

from kerasmt.kernels.tensors import ON_TENSORFLOW

if TYPE_CHECKING or ON_TENSORFLOW:
    from kerasmt.kernels.on_tensorflow import Compiled, few_sizes, fixed_room, fused, gradients
else:
    from kerasmt.kernels.on_jax import Compiled, few_sizes, fixed_room, fused, gradients

__all__ = ["Compiled", "few_sizes", "fixed_room", "fused", "gradients"]
