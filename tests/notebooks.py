"""Runs the notebooks, compares their outputs, and refreshes the stored ones.

python -m tests.notebooks [notebooks/1-translate.ipynb ...]
"""

import base64
import hashlib
import io
import math
import os
import re
import sys
import tempfile
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient
from PIL import Image

from kerasmt._support import atomic

ROOT = Path(__file__).parent.parent
PATHS = sorted(ROOT.glob("notebooks/*.ipynb"))
LAB = ROOT / "notebooks" / "lab.ipynb"

_NUMBER = re.compile(r"(-?\d+\.\d*(?:e[-+]\d+)?|-?\d+e[-+]\d+)")
_THUMBNAIL = 12
_MOST_CHANGE_OF_SHADE = 0.2  # another Matplotlib moves lines and letters by a few pixels


def read(path):
    return nbformat.read(path, as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def tags(cell):
    return cell.metadata.get("tags", [])


def first_cell():
    """The first notebook's, which every other copies."""
    return code_cells(read(PATHS[0]))[0].source


def digest(notebook):
    """Of the code that the outputs come from."""
    code = "\0".join(cell.source for cell in code_cells(notebook)[1:])
    return hashlib.sha256(code.encode()).hexdigest()[:16]


def run(notebook, folder, **options):
    """In place. Warnings are dropped, since they name this machine's files."""
    options |= {"resources": {"metadata": {"path": folder}}, "record_timing": False}
    client = NotebookClient(notebook, timeout=1800, coalesce_streams=True, **options)
    client.execute(env=os.environ | {"PYTHONPATH": str(ROOT), "TF_CPP_MIN_LOG_LEVEL": "3"})
    for cell in code_cells(notebook):
        kept = [each for each in cell.outputs if each.get("name") != "stderr"]
        cell.outputs = [] if "not-stored" in tags(cell) else kept


def text_of(output):
    data = output.get("data", {})
    return output.get("text", "") + data.get("text/plain", "") + data.get("text/html", "")


def _same_number(old, new):
    """To one in the last printed place, or to float32's noise."""
    mantissa, _, exponent = old.partition("e")
    last_place = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    return math.isclose(float(old), float(new), rel_tol=1e-3, abs_tol=1.01 * last_place + 1e-5)


def same_text(old, new):
    """Words and whole numbers must be equal. A table's padding follows its numbers' digits."""
    old, new = (_NUMBER.split(" ".join(text.split())) for text in (old, new))
    return old[::2] == new[::2] and all(map(_same_number, old[1::2], new[1::2]))


def _shades(output):
    image = Image.open(io.BytesIO(base64.b64decode(output.data["image/png"]))).convert("L")
    return np.asarray(image.resize((_THUMBNAIL, _THUMBNAIL), Image.Resampling.BOX)) / 255


def is_stale(stored, fresh):
    """Whether a cell's stored outputs differ from those of a run at a reduced size."""
    kinds = [[sorted(each.get("data", ())) for each in cell.outputs] for cell in (stored, fresh)]
    if kinds[0] != kinds[1] or "varies" in tags(stored):
        return kinds[0] != kinds[1]
    for old, new in zip(stored.outputs, fresh.outputs, strict=True):
        if not same_text(text_of(old), text_of(new)):
            return True
        is_picture = "image/png" in old.get("data", ())
        if is_picture and abs(_shades(old) - _shades(new)).max() > _MOST_CHANGE_OF_SHADE:
            return True
    return False


def diagrams(cell):
    """The manual's pictures that a cell shows. It carries them, so that a copy shows them too."""
    names = re.findall(r"\(attachment:(.+?)\)", cell.source)
    files = {name: (ROOT / "docs" / "diagrams" / name).read_bytes() for name in names}
    return {name: {"image/png": base64.b64encode(png).decode()} for name, png in files.items()}


def refresh(path, with_outputs):
    notebook = read(path)
    code_cells(notebook)[0].source = first_cell()
    for cell in filter(diagrams, notebook.cells):
        cell.attachments = nbformat.from_dict(diagrams(cell))
    if with_outputs and path != LAB:
        with tempfile.TemporaryDirectory() as folder:
            run(notebook, folder)
        notebook.metadata.code_digest = digest(notebook)
    atomic.write_text(path, nbformat.writes(notebook) + "\n")


if __name__ == "__main__":
    chosen = [Path(name).resolve() for name in sys.argv[1:]] or PATHS
    for path in sorted({*PATHS, *chosen}):
        refresh(path, with_outputs=path in chosen)
