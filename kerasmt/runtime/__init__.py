"""Runs an ONNX export or a general preset, with no TensorFlow and no Keras.

kerasmt.runtime.load("general_en_fr").translate("Thank you.")
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from kerasmt._support import atomic
from kerasmt._support.options import check_count
from kerasmt.runtime import folder

if TYPE_CHECKING:
    from kerasmt.runtime.translator import ExportedTranslator

__all__ = ["load"]

_MOST_THREADS = 4


def load(path: str | os.PathLike[str], threads: int | None = None) -> "ExportedTranslator":
    """Open a general preset, or a folder that `export(format="onnx")` wrote.

    Args:
        path: The preset's name, or the folder.
        threads: How many batches of one call run at once. By default, up to four.
    """
    from kerasmt.runtime.translator import ExportedTranslator  # ONNX Runtime is slow to import

    threads = min(os.cpu_count() or 1, _MOST_THREADS) if threads is None else threads
    check_count("threads", threads)
    if folder.is_light_preset(str(path)):
        path = folder.ZOO / path / folder.GRAPHS_FOLDER
    else:
        atomic.recover(path := Path(path).expanduser())
    return ExportedTranslator(Path(path), threads)
