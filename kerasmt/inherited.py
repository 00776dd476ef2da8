"""Methods that our classes inherit from Keras and KerasHub, which must work or say why not."""

import os
from collections.abc import Callable
from typing import Any, NoReturn, Self


def refused(reason: str) -> Callable[..., NoReturn]:
    """A method that does not suit us, in place of one that would fail obscurely or do nothing."""

    def method(self: Any, *arguments: Any, **options: Any) -> NoReturn:
        raise NotImplementedError(f"{type(self).__name__} does not support this call. {reason}")

    method.__doc__ = f"Not supported. {reason}"
    return method


class PartOfAPreset:
    """A backbone, a preprocessor or a tokenizer, which opens from a task's preset or its own."""

    preset_file: str

    @classmethod
    def from_preset(
        cls, preset: str | os.PathLike[str], load_weights: bool = True, **kwargs: Any
    ) -> Self:
        """Open this part of a preset. `kwargs` replace the stored arguments.

        A tokenizer of a translator is that of the sources, unless `side="target"`.
        """
        from kerasmt.saving.parts import read_part

        return read_part(cls, preset, load_weights, kwargs)

    def save_to_preset(self, preset_dir: str | os.PathLike[str]) -> None:
        """Write this part alone. A backbone and a preprocessor in one folder open as a task."""
        from kerasmt.saving.parts import write_part

        write_part(self, preset_dir)

    export_to_transformers = refused("Transformers has no such model. Use a task's export.")
    load_preset_assets = refused("There are no assets: the configuration holds the vocabulary.")
