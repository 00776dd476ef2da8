"""Runs an ONNX export, with no TensorFlow and no Keras.

translator.export("small", format="onnx", quantization="int8")
kerasmt.runtime.load("small").translate("Thank you.")
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from kerasmt.options import check_count

if TYPE_CHECKING:
    from kerasmt.runtime.translator import ExportedTranslator

__all__ = ["load"]

_MOST_THREADS = 4


def load(path: str | os.PathLike[str], threads: int | None = None) -> "ExportedTranslator":
    """Open a folder that `export(format="onnx")` wrote.

    Args:
        path: The folder.
        threads: How many batches of one call run at once. By default, up to four.
    """
    from kerasmt.runtime.translator import ExportedTranslator  # ONNX Runtime is slow to import

    threads = min(os.cpu_count() or 1, _MOST_THREADS) if threads is None else threads
    check_count("threads", threads)
    return ExportedTranslator(Path(path).expanduser(), threads)
