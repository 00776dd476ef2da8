"""A user's subclass of a backbone, under the weights of the original."""

import warnings
from collections.abc import Iterator

import keras

from kerasmt.models.backbone import Backbone
from kerasmt.tasks.building import seeded


def _parts(backbone: Backbone) -> Iterator[tuple[str, list[keras.Variable]]]:
    """By attribute, since a stored file's names shift when a subclass adds a layer."""
    for name, value in vars(backbone).items():
        weights = [
            weight
            for each in ([] if name.startswith("_") else keras.tree.flatten(value))
            if isinstance(each, keras.Layer | keras.Variable)
            for weight in getattr(each, "weights", [each])
        ]
        if weights:
            yield name, weights


def as_subclass(original: Backbone, subclass: type, seed: int, with_weights: bool) -> Backbone:
    """Build `subclass` with the original's options, and give each part the original's weights."""
    old_name, new_name = type(original).__name__, subclass.__name__
    if not issubclass(subclass, type(original)):
        raise TypeError(f"The preset holds a {old_name}, and {new_name} is not a subclass of it.")
    with seeded(seed):
        backbone = subclass.from_config(original.get_config())
    if not with_weights:
        return backbone

    parts = dict(_parts(backbone))
    values: dict[int, keras.Variable] = {}
    used: set[int] = set()
    for name, old in _parts(original):
        new = parts.get(name, [])
        shapes = [[tuple(weight.shape) for weight in weights] for weights in (old, new)]
        if shapes[0] != shapes[1]:
            raise ValueError(
                f"The preset's {name} has weights of shapes {shapes[0]}, but {new_name}'s has "
                f"{shapes[1] or 'none'}. Keep the part's name and shapes, and put new weights in "
                "a new attribute."
            )
        values.update(zip(map(id, new), old, strict=True))
        used.update(map(id, old))
    if lost := [weight.path for weight in original.weights if id(weight) not in used]:
        raise ValueError(f"{old_name} keeps {lost[0]} in a private attribute. Make that public.")
    backbone.set_weights([values.get(id(weight), weight).numpy() for weight in backbone.weights])
    backbone.provenance = original.provenance
    if fresh := [name for name, new in parts.items() if not values.keys() >= set(map(id, new))]:
        message = f"The preset has no weights for {new_name}'s {', '.join(fresh)}. Train it first."
        warnings.warn(message, stacklevel=3)
    return backbone
