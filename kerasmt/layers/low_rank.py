"""Hu et al. (2021), "LoRA": a frozen kernel `W` becomes `W + A B`, with thin `A` and `B`.

As with Keras's own, a saved kernel has its update merged in, so the file opens without LoRA.
"""

from typing import Any

import keras
from keras import ops

from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.base import BuiltLayer


class LowRankUpdate(BuiltLayer):
    def __init__(self, shape: tuple[int, int], rank: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.a = self.add_weight((shape[0], rank), "he_uniform", name="lora_a", autocast=False)
        self.b = self.add_weight((rank, shape[1]), "zeros", name="lora_b", autocast=False)

    def added_to(self, kernel: Tensor) -> Tensor:
        return ops.add(kernel, ops.matmul(self.a, self.b))

    def save_own_variables(self, store: Any) -> None:
        pass

    def load_own_variables(self, store: Any) -> None:
        self.b.assign(ops.zeros(self.b.shape))


def adapt_cell(cell: keras.Layer, rank: int) -> dict[str, LowRankUpdate]:
    """An update for each of a stock cell's two kernels, which the cell then saves merged."""
    updates = {
        name: LowRankUpdate(getattr(cell, name).shape, rank)
        for name in ("kernel", "recurrent_kernel")
    }

    def save_merged(store: Any) -> None:
        for index, weight in enumerate(cell.weights):
            merged = updates[weight.name].added_to(weight) if weight.name in updates else weight
            store[str(index)] = ops.convert_to_numpy(merged)

    cell.save_own_variables = save_merged
    return updates


def adapt_dense(layer: keras.Layer, rank: int) -> None:
    """Keras's own LoRA, except that loading keeps `A`. With both at zero, neither learns."""
    layer.trainable = True
    layer.enable_lora(rank)
    load = layer.load_own_variables

    def load_keeping_a(store: Any) -> None:
        a = layer.lora_kernel_a.numpy()
        load(store)
        layer.lora_kernel_a.assign(a)

    layer.load_own_variables = load_keeping_a
