"""A backbone's constructor arguments are its whole configuration: check them, and record them."""

import inspect
from typing import Any

from kerasmt._support.options import MAX_DEPTH, MAX_WIDTH, check_choice, check_count, check_fraction
from kerasmt.layers.recurrence import cell_width

KERAS_OPTIONS = ("name", "dtype", "trainable")
_LARGEST = {
    **dict.fromkeys(("hidden_dim", "embedding_dim"), MAX_WIDTH),
    "num_layers": MAX_DEPTH,
}


def declared_options(backbone_class: type) -> dict[str, inspect.Parameter]:
    """The constructor's arguments, and those of each parent that it passes `**kwargs` to."""
    declared: dict[str, inspect.Parameter] = {}
    for parent in backbone_class.__mro__:
        if parent.__module__.startswith("keras_hub."):
            break
        if "__init__" not in vars(parent):
            continue
        parameters = list(inspect.signature(vars(parent)["__init__"]).parameters.values())[1:]
        for parameter in parameters:
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                declared.setdefault(parameter.name, parameter)
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters):
            break
    return declared


def _check_value(name: str, value: Any, default: Any) -> None:
    if isinstance(default, bool) and not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false, not {value!r}.")
    if name == "dropout":
        check_fraction(name, value)
    elif name in _LARGEST and value is not None:
        check_count(name, value, most=_LARGEST[name])
    elif name.endswith("vocabulary_size"):
        check_count(name, value, least=2)


def _settle_cell(given: dict[str, Any], default_width: int) -> None:
    """A Keras cell brings its own width, and a cell's class takes `hidden_dim`."""
    if isinstance(given["cell"], type):
        given["cell"] = given["cell"](given.get("hidden_dim", default_width))
    width = cell_width(given["cell"])
    if given.setdefault("hidden_dim", width) != width:
        raise ValueError(
            f"The cell has {width} units but hidden_dim is {given['hidden_dim']}. "
            "Leave hidden_dim out, or make the two equal."
        )


def complete_options(
    backbone_class: type, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """Name every argument and fill in the defaults, which a later release may change."""
    declared = declared_options(backbone_class)
    if len(args) > len(declared) or any(name in kwargs for name in list(declared)[: len(args)]):
        raise TypeError(f"{backbone_class.__name__} got too many positional arguments.")
    given = dict(zip(declared, args, strict=False)) | kwargs
    for name, value in given.items():
        if name not in KERAS_OPTIONS:
            check_choice(f"{backbone_class.__name__} option", name, declared)
            _check_value(name, value, declared[name].default)
    if "hidden_dim" in declared and not isinstance(given.get("cell", ""), str):
        _settle_cell(given, declared["hidden_dim"].default)
    # A parent's defaults stay out: the subclass may pass those arguments itself.
    own = inspect.signature(backbone_class.__init__).parameters  # type: ignore[misc]
    defaults = {name: p.default for name, p in own.items() if p.default is not p.empty}
    return defaults | given
