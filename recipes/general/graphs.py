"""Give a preset of the zoo the graphs that let it run without TensorFlow.

    python -m recipes.general.graphs NAME [NAME ...]

They are an int8 export without `weights.bin`, which the runtime makes from the preset's weights.
"""

import itertools
import json
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

import kerasmt
from kerasmt._support import atomic
from kerasmt.runtime import folder, weights


def _forms(shape: tuple[int, ...]) -> Iterator[dict[str, Any]]:
    """How an export may hold a weight. It joins attention's heads to the axis before or after."""
    if len(shape) == 1:
        yield {"shape": shape, "transposed": False}
    for cut, transposed in itertools.product(range(1, len(shape)), (False, True)):
        yield {"shape": (math.prod(shape[:cut]), -1), "transposed": transposed}


def _layout(path: Path, exported: bytes) -> list[dict[str, Any]]:
    """Where the export has each of the preset's weights. The small ones are in its graphs."""
    names: list[str] = []
    layout = []
    with h5py.File(path) as file:
        file.visit(names.append)
        stored = (name for name in names if isinstance(file[name], h5py.Dataset))
        for name in (n.removeprefix("int8/") for n in stored if not n.startswith("scales/")):
            array = weights.stored_array(file, name)
            for form in _forms(array.shape):
                offsets = list(map(exported.find, weights.exported_forms(array, **form)))
                if min(offsets) >= 0:
                    layout.append({"name": name, "form": form, "offsets": offsets})
    if weights.from_preset(path, layout) != exported:
        raise ValueError(f"The export has weights that are not simply those of {path}.")
    return layout


def add_graphs(preset: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        export = Path(temporary)
        kerasmt.Translator.from_preset(preset).export(export, format="onnx")
        settings, exported = folder.read_settings(export), export / folder.WEIGHTS_FILE
        settings["preset_weights"] = _layout(
            preset / folder.PRESET_WEIGHTS_FILE, exported.read_bytes()
        )
        with atomic.replacing_files(preset / folder.GRAPHS_FOLDER) as staging:
            (staging / folder.SETTINGS_FILE).write_text(json.dumps(settings, indent=2) + "\n")
            for name in settings["sha256"].keys() - {folder.WEIGHTS_FILE}:
                (staging / name).write_bytes((export / name).read_bytes())


if __name__ == "__main__":
    for name in sys.argv[1:] or folder.light_presets():
        add_graphs(folder.ZOO / name)
