"""A backbone's parts by name, with their shapes and links, for `summary` and `plot_model`."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np
from keras import ops, tree

from kerasmt.kernels.tensors import Nested

# Sizes that a layer is unlikely to have, so that the probe's own can be told in a shape.
_LENGTHS = {"source": 23, "target": 19}
_ENTRIES = ("call", "step_with_context")


@dataclass
class Part:
    layer: keras.Layer
    reads: list[str] = field(default_factory=list)
    shape: tuple[int | None, ...] | None = None


def name_parts(backbone: keras.Model) -> None:
    """Name each layer after its attribute, unless its author has named it."""
    for attribute, layer in _attributes(backbone):
        words = re.escape(type(layer).__name__.lower())
        if re.fullmatch(rf"{words}\d*", layer.name.replace("_", "")):
            layer.name = attribute


def _attributes(backbone: keras.Model) -> Iterator[tuple[str, keras.Layer]]:
    for name, value in vars(backbone).items():
        if name.startswith("_"):
            continue
        if isinstance(value, keras.Layer):
            yield name, value
        elif isinstance(value, list):
            yield from (
                (f"{name}_{at}", each)
                for at, each in enumerate(value)
                if isinstance(each, keras.Layer)
            )


def _floats(structure: Nested) -> list[Any]:
    return [
        each
        for each in tree.flatten(structure)
        if ops.is_tensor(each) and "float" in str(each.dtype)
    ]


def parts(backbone: Any) -> list[Part]:
    """In the order of their first use on a probe. One reads another if it has a gradient in it."""
    import tensorflow as tf

    found: dict[str, Part] = {}
    outputs: dict[str, list[Any]] = {}
    depth = [0]

    def watching(layer: keras.Layer, method: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*arguments: Any, **options: Any) -> Any:
            depth[0] += 1
            result = method(*arguments, **options)
            depth[0] -= 1
            if depth[0] or not (floats := _floats(result)):
                return result
            if layer.name not in found:
                given = _floats((arguments, options))
                with tape.stop_recording():
                    slopes = tape.gradient(given, outputs) if given and outputs else {}
                reads = [
                    name
                    for name, each in slopes.items()
                    if any(slope is not None for slope in each)
                ]
                shape = (
                    None,
                    *(None if size in _LENGTHS.values() else size for size in floats[0].shape[1:]),
                )
                found[layer.name] = Part(layer, reads, shape)
            cut = {id(each): tf.stop_gradient(each) for each in floats}
            tape.watch(list(cut.values()))
            outputs.setdefault(layer.name, []).extend(cut.values())
            return tree.map_structure(lambda each: cut.get(id(each), each), result)

        return watched

    inputs = {
        f"{side}_ids": np.pad(np.ones((1, _LENGTHS[side] - 1), "int32"), [(0, 0), (0, 1)])
        for side in ("source", "target")
    }
    with (
        ExitStack() as stack,
        tf.GradientTape(persistent=True, watch_accessed_variables=False) as tape,
    ):
        for layer in backbone.layers:
            for entry in [entry for entry in _ENTRIES if hasattr(layer, entry)]:
                vars(layer)[entry] = watching(layer, getattr(layer, entry))
                stack.callback(vars(layer).pop, entry)
        tensors = tree.map_structure(tf.constant, inputs)
        backbone.output_layer(backbone.call(tensors))
        backbone.log_prior(tensors)
    return [*found.values(), *(Part(layer) for layer in backbone.layers if layer.name not in found)]


class _Box(keras.Layer):
    """Stands for a part in a diagram. It has the part's weights, so that Keras counts them."""

    def __init__(self, part: Part, weights: list[keras.Variable]) -> None:
        super().__init__(name=part.layer.name, trainable=part.layer.trainable)
        self._shape, self.own, self.built = part.shape or (None,), weights, True

    def call(self, inputs: Nested) -> Nested:
        raise NotImplementedError("A diagram only shows a model. Call the backbone itself.")

    def compute_output_spec(self, inputs: Nested) -> keras.KerasTensor:
        return keras.KerasTensor(self._shape)


def diagram(backbone: Any) -> keras.Model:
    """A functional model of boxes, which Keras's own tools can list and draw."""
    sides = (
        ["source_ids", "target_ids"]
        if "vocabulary_size" not in backbone.options
        else ["target_ids"]
    )
    inputs = {side: keras.Input((None,), dtype="int32", name=side) for side in sides}
    ends: dict[str, Any] = {}
    counted: set[int] = set()  # a tied table counts where it first comes
    every = parts(backbone)
    for part in every:
        weights = [weight for weight in part.layer.weights if id(weight) not in counted]
        counted.update(map(id, weights))
        own_side = [
            ids for side, ids in inputs.items() if side.removesuffix("_ids") in part.layer.name
        ]
        if (
            part.layer
            is getattr(backbone, "source_embedding", None)
            is getattr(backbone, "target_embedding", 0)
        ):
            own_side = []
        box = type(type(part.layer).__name__, (_Box,), {})(part, weights)
        ends[part.layer.name] = box(
            [ends[name] for name in part.reads] or own_side or list(inputs.values())
        )
    read = {name for part in every for name in part.reads}
    return keras.Model(
        inputs, [end for name, end in ends.items() if name not in read], name=backbone.name
    )
