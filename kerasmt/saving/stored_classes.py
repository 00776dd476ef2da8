"""The classes that a stored file may name: those that run none of its code."""

from typing import Any

import keras

_KERAS_MODULES = ("keras.initializers", "keras.regularizers", "keras.constraints")
_KERAS_CLASSES = {"DTypePolicy", "GRUCell", "LSTMCell", "SimpleRNNCell", "StackedRNNCells"}


def _is_allowed(config: dict[str, Any]) -> bool:
    class_name, module = config["class_name"], config.get("module")
    registered = str(config.get("registered_name"))
    if registered in keras.saving.get_custom_objects():  # ours, or registered by the user's program
        return not registered.startswith("keras_")
    if class_name == "__tuple__":
        return True
    if (module, class_name) == ("keras.optimizers", "LossScaleOptimizer"):
        return True
    if module in ("keras", "keras.layers"):
        return class_name in _KERAS_CLASSES
    return module in _KERAS_MODULES and class_name != "function"


def check_stored_classes(config: Any, name: str) -> None:
    """Refuse a configuration that names a class which none of our models is made of."""
    if isinstance(config, dict):
        if "class_name" in config and not _is_allowed(config):
            raise ValueError(
                f"{name} names the class {config['class_name']!r}, which kerasmt does not load. If "
                "it is your own, decorate it with @keras.saving.register_keras_serializable() and "
                "import it first."
            )
        config = list(config.values())
    if isinstance(config, list):
        for part in config:
            check_stored_classes(part, name)
