"""What a stored file may ask for: a format that we know, and classes that run none of its code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_KERAS_MODULES = ("keras.initializers", "keras.regularizers", "keras.constraints")
_KERAS_CLASSES = {"DTypePolicy", "GRUCell", "LSTMCell", "SimpleRNNCell", "StackedRNNCells"}


def check_format(found: Any, newest: int, name: str) -> None:
    if not isinstance(found, int):
        raise ValueError(
            f"{name} is damaged, or is another kind of file: it has no format version."
        )
    if not 1 <= found <= newest:
        raise ValueError(
            f"{name} has format version {found!r}, and this kerasmt reads up to version {newest}. "
            "Upgrade kerasmt."
        )


@contextmanager
def naming_damage(path: str | os.PathLike[str], fault: str = "is damaged") -> Iterator[None]:
    """Libraries raise errors of every kind for a damaged file, and seldom say which file it is."""
    try:
        yield
    except (MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        cause: BaseException = error
        while (inner := cause.__cause__ or cause.__context__) is not None:
            cause = inner
        reason = (str(cause).strip() or type(cause).__name__).splitlines()[0][:200]
        raise ValueError(f"{path} {fault}: {reason}") from error


def _is_allowed(config: dict[str, Any]) -> bool:
    import keras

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
