"""What Keras users do to a trained backbone: LoRA, freezing and quantizing."""

import io
import os
from collections.abc import Sequence
from typing import Any

import h5py
import keras
import keras_hub
import numpy as np

from kerasmt._support import atomic
from kerasmt._support.internals import all_layers
from kerasmt._support.options import check_choice, check_count
from kerasmt.layers.low_rank import adapt_dense
from kerasmt.layers.recurrence import Recurrence
from kerasmt.saving.quantizing import in_int8, is_worth_quantizing


def _takes_lora(layer: keras.Layer) -> bool:
    if isinstance(layer, Recurrence):
        return layer.cell_name is not None
    return isinstance(layer, keras.layers.Dense | keras.layers.EinsumDense)


def _rounded(matrix: np.ndarray) -> np.ndarray:
    return np.multiply(*in_int8(matrix, binary=True))


class Adaptable(keras_hub.models.Backbone):
    """The part of a backbone that changes which weights train, and how finely they are kept."""

    lora_rank: int | None = None
    _was_quantized = _lora_is_merged = False

    @property
    def is_quantized(self) -> bool:
        """Whether the weights are still as `quantize` left them."""
        matrices = filter(is_worth_quantizing, (weight.numpy() for weight in self.weights))
        return self._was_quantized and all(
            np.array_equal(_rounded(each), each) for each in matrices
        )

    def default_lora_layer_names(self) -> list[str]:
        """Every part that has a dense or recurrent kernel."""
        return [part.name for part in self.layers if any(map(_takes_lora, all_layers(part)))]

    def enable_lora(self, rank: int, target_layer_names: Sequence[str] | None = None) -> None:
        """Freeze the weights, and train a low-rank update of each kernel in the parts named."""
        check_count("rank", rank)
        if self.lora_rank:
            raise ValueError(f"LoRA is enabled already, with rank {self.lora_rank}.")
        possible = self.default_lora_layer_names()
        names = possible if target_layer_names is None else list(target_layer_names)
        for name in names or [""]:
            check_choice("part for LoRA", name, possible)
        self.trainable = True
        for part in self.layers:
            part.trainable = False
        for layer in [layer for name in names for layer in all_layers(self.get_layer(name))]:
            if isinstance(layer, Recurrence) and _takes_lora(layer):
                layer.enable_lora(rank)
            elif _takes_lora(layer):
                adapt_dense(layer, rank)
        self.lora_rank, self._lora_parts = rank, " ".join(names)

    def save_lora_weights(self, filepath: str | os.PathLike[str]) -> None:
        """Write only what LoRA trains, for `load_lora_weights` on the original model."""
        if not self.lora_rank:
            raise ValueError("There are no LoRA weights. Call enable_lora first.")
        if self._lora_is_merged:
            raise ValueError(
                "This model was stored with LoRA's update merged in, so it cannot be saved apart."
            )
        content = io.BytesIO()
        with h5py.File(content, "w") as file:
            file.attrs.update(rank=self.lora_rank, parts=self._lora_parts)
            for index, weight in enumerate(self.trainable_weights):
                file[str(index)] = weight.numpy()
        with atomic.replacing_file(filepath) as path:
            path.write_bytes(content.getvalue())

    def load_lora_weights(self, filepath: str | os.PathLike[str]) -> None:
        with h5py.File(filepath) as file:
            rank, parts = int(file.attrs["rank"]), file.attrs["parts"]
            values = [file[str(index)][()] for index in range(len(file))]
        if not self.lora_rank:
            self.enable_lora(rank, parts.split())
        if [value.shape for value in values] != [tuple(w.shape) for w in self.trainable_weights]:
            raise ValueError(f"{filepath} is for another model, rank or choice of parts.")
        for weight, value in zip(self.trainable_weights, values, strict=True):
            weight.assign(value)

    def quantize(self, mode: str | None = None, config: Any = None, **kwargs: Any) -> None:
        """Round each large matrix to 8 bits, so that saved files take about a quarter of the room.

        The weights stay float32 in memory, and the model runs no faster.
        """
        # Keras turns a mode into its default config on the way here.
        is_plain = not (getattr(config, "weight_quantizer", None) or kwargs.get("filters"))
        if getattr(config, "mode", mode) != "int8" or not is_plain:
            raise ValueError('Only quantize("int8") is supported, with no quantizer or filters.')
        if self.lora_rank:
            raise ValueError("Merge LoRA's update first, by saving a preset and opening it.")
        for weight in self.weights:
            if is_worth_quantizing(values := weight.numpy()):
                weight.assign(_rounded(values))
        self._was_quantized = True

    def adaptations(self) -> dict[str, Any]:
        """What a `.keras` file must know beyond the options. Layers and weights go by position."""
        found = {
            "lora": self.lora_rank and [self.lora_rank, self._lora_parts.split()],
            "frozen_layers": [at for at, each in enumerate(all_layers(self)) if not each.trainable],
            "frozen_weights": [at for at, each in enumerate(self.weights) if not each.trainable],
            "quantized": self.is_quantized,
        }
        return {name: value for name, value in found.items() if value}

    def adapt(self, adaptations: dict[str, Any]) -> None:
        """Make a new backbone like the one whose `adaptations` these are."""
        if "lora" in adaptations:
            self.enable_lora(*adaptations["lora"])
            self._lora_is_merged = True
        if "frozen_weights" in adaptations:
            for at, layer in enumerate(all_layers(self)):  # a layer comes before those inside it
                layer.trainable = at not in adaptations.get("frozen_layers", ())
            for at, weight in enumerate(self.weights):
                weight.trainable = at not in adaptations["frozen_weights"]
        self._was_quantized = bool(adaptations.get("quantized"))
