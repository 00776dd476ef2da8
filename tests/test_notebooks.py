import base64
import copy
import io
import re
import subprocess
import sys
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from PIL import Image

from tests import notebooks
from tests.notebooks import LAB, PATHS, code_cells, read, tags

REDUCE = "from tests import quick; quick.reduce_everything()"
REFRESH = "Run: python -m tests.notebooks notebooks/{}"
_, *SOLUTIONS = re.split(r"# %% \d+\n", (LAB.parent / "solutions/lab.py").read_text("utf-8"))
MISTAKES = [  # a likely one for each exercise, as a change to its solution
    ("trace.log_probs for", "trace.log_probs[:-1] for"),
    ('(r * h) @ U["h"]', 'r * (h @ U["h"])'),
    ("z * h + (1 - z) *", "(1 - z) * h + z *"),
    ("len(tokens) < max_length and ", ""),
    ("[:width]", "[:1]"),
    ("below[0]", "below[-1]"),
    ('" ".join(source.split()[::-1])', "source[::-1]"),
    ("old[picks]", "old[picks[::-1]]"),
]


def each_of(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


@each_of(PATHS)
def test_a_notebook_is_saved_as_the_refresh_leaves_it(path):
    notebook, advice = read(path), REFRESH.format(path.name)
    cells = code_cells(notebook)
    assert cells[0].source == notebooks.first_cell(), advice
    assert all(cell.get("attachments", {}) == notebooks.diagrams(cell) for cell in notebook.cells)
    outputs = [output for cell in cells for output in cell.outputs]
    if path == LAB:
        assert not outputs
    else:
        assert outputs and notebook.metadata.code_digest == notebooks.digest(notebook), advice
    shown = " ".join(map(notebooks.text_of, outputs))
    assert not re.findall(r"(?<![\w<])(?:/[\w.-]+){2,}|\b[A-Z]:\\", shown), "It shows a path."


@pytest.mark.slow
@each_of([path for path in PATHS if path != LAB])
def test_a_notebook_runs_and_gives_its_stored_outputs(path, tmp_path):
    stored, fresh = read(path), read(path)
    fresh.cells.insert(0, new_code_cell(REDUCE))
    notebooks.run(fresh, tmp_path)
    for old, new in zip(code_cells(stored), code_cells(fresh)[1:], strict=True):
        now = "\n".join(map(notebooks.text_of, new.outputs))
        assert not notebooks.is_stale(old, new), f"{REFRESH.format(path.name)}\nIt gives:\n{now}"


def printing(text, *tags):
    return new_code_cell(outputs=[new_output("stream", text=text)], metadata={"tags": list(tags)})


@pytest.mark.parametrize(
    ("old", "new", "is_stale"),
    [
        ("score -3.3253064", "score -3.3253071", False),
        ("[ -9.9,  1. ]", "[ -10.0, 1. ]", False),
        ("5.96e-08", "0.0", False),
        ("score -3.3", "score -3.5", True),
        ("rank 2", "rank 3", True),
        ("Le chat.", "Le chien.", True),
        ("1.5", "1.5 1.5", True),
    ],
)
def test_only_the_noise_of_floats_is_forgiven(old, new, is_stale):
    assert notebooks.is_stale(printing(old), printing(new)) == is_stale
    assert not notebooks.is_stale(printing(old, "varies"), printing(new))
    assert notebooks.is_stale(new_code_cell(metadata={"tags": ["varies"]}), printing(new))


def test_a_picture_may_shift_but_not_change():
    def square(left):
        image, file = Image.new("L", (480, 480), "white"), io.BytesIO()
        image.paste(0, (left, 0, left + 80, 80))
        image.save(file, "png")
        data = {"image/png": base64.b64encode(file.getvalue()).decode()}
        return new_code_cell(outputs=[new_output("display_data", data)])

    assert [notebooks.is_stale(square(0), square(left)) for left in (3, 80)] == [False, True]


@pytest.mark.slow
def test_each_check_of_the_lab_fails_until_its_exercise_is_solved(tmp_path):
    cells, expected = [new_code_cell(REDUCE)], [None]
    answers = iter(zip(SOLUTIONS, MISTAKES, strict=True))
    for cell in code_cells(read(LAB)):
        cells.append(cell)
        expected.append("NotImplementedError" if "check" in tags(cell) else None)
        if "check" in tags(cell):
            solution, mistake = next(answers)
            for answer, error in [(solution.replace(*mistake), "AssertionError"), (solution, None)]:
                cells += [new_code_cell(answer), copy.deepcopy(cell)]
                expected += [None, error]
    assert next(answers, None) is None
    for number, cell in enumerate(cells):
        cell.id = str(number)
    notebooks.run(lab := new_notebook(cells=cells), tmp_path, allow_errors=True)
    for cell, error in zip(lab.cells, expected, strict=True):
        raised = next((each for each in cell.outputs if each.output_type == "error"), {})
        assert raised.get("ename") == error, f"{cell.source}\n{raised.get('evalue')}"


def test_the_lab_does_not_hold_its_solutions():
    text = "\n".join(cell.source for cell in read(LAB).cells)
    for solution, (heart, _) in zip(SOLUTIONS, MISTAKES, strict=True):
        assert heart in solution and heart not in text


WHEEL = "kerasmt-0-py3-none-any.whl"
BACKEND = f"""
import shutil
def build_wheel(folder, *arguments, **options):
    shutil.copy("{WHEEL}", folder)
    return "{WHEEL}"
"""


def stand_in_clone(clone):
    """With a wheel of an empty package, so that pip needs no network."""
    (clone / "kerasmt").mkdir(parents=True)
    with zipfile.ZipFile(clone / WHEEL, "w") as wheel:
        wheel.writestr("kerasmt/__init__.py", "print('imported')")
        info = "kerasmt-0.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: kerasmt\nVersion: 0")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")
    (clone / "backend.py").write_text(BACKEND)
    (clone / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "named", "said"),
    [
        ("empty", "", "kerasmt is not installed. Put its wheel"),
        ("empty", "../nothing.whl", "pip could not install ../nothing.whl"),
        ("empty", f"../kerasmt/{WHEEL}", "imported"),
        ("kerasmt", "", f"{WHEEL}, which takes"),
        (".", "", "imported"),
        ("kerasmt/notebooks", "", "imported"),
    ],
)
def test_the_first_cell_installs_or_says_what_to_do(folder, named, said, tmp_path):
    stand_in_clone(tmp_path / "kerasmt")
    (tmp_path / folder).mkdir(exist_ok=True)
    venv.create(tmp_path / "venv", symlinks=True)
    packages = tmp_path / "venv/lib/python{}.{}/site-packages".format(*sys.version_info)
    (packages / "pip").symlink_to(Path(find_spec("pip").origin).parent)
    cell = re.sub(r'KERASMT = ".*"', f'KERASMT = "{named}"', notebooks.first_cell())
    command = [tmp_path / "venv/bin/python", "-c", f"{cell}\nimport kerasmt"]
    options = {"cwd": tmp_path / folder, "env": {"PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1"}}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert said in done.stdout + done.stderr.rpartition("RuntimeError: ")[2], done.stderr
