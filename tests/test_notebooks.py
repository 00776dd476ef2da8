import nbformat
import pytest
from nbclient import NotebookClient

from tests import small

pytestmark = pytest.mark.slow

REDUCE = "from tests import quick; quick.reduce_everything()"


@pytest.mark.parametrize("path", sorted(small.ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_a_notebook_runs_at_a_reduced_size(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert any(cell.get("outputs") for cell in notebook.cells), "Save it with its outputs."
    notebook.cells.insert(0, nbformat.v4.new_code_cell(REDUCE))
    client = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}})
    client.execute(env=small.environment())
