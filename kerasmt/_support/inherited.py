"""Methods that our classes inherit from Keras and KerasHub, which must work or say why not."""

from collections.abc import Callable
from typing import Any, NoReturn


def refused(reason: str) -> Callable[..., NoReturn]:
    """A method that does not suit us, in place of one that would fail obscurely or do nothing."""

    def method(self: Any, *arguments: Any, **options: Any) -> NoReturn:
        raise NotImplementedError(f"{type(self).__name__} does not support this call. {reason}")

    method.__doc__ = f"Not supported. {reason}"
    return method
