"""Every Python example in the README and the docs runs."""

import gzip
import re
import tarfile
import zipfile

import matplotlib.pyplot
import openpyxl
import pytest

import kerasmt
from kerasmt.tasks.task import Task
from tests import quick, small

pytestmark = pytest.mark.slow

matplotlib.use("agg")
FILES = [small.ROOT / "README.md", *sorted(small.ROOT.glob("docs/*.md"))]
EXAMPLES = {
    path.name: "\n".join(blocks)
    for path in FILES
    if (blocks := re.findall(r"```python\n(.*?)```", path.read_text(encoding="utf-8"), re.S))
}


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = kerasmt.datasets.phrasebook().train
    with tarfile.open("news.tgz", "w:gz") as tar, zipfile.ZipFile("en-fr.txt.zip", "w") as archive:
        for language, lines in [("en", corpus.sources), ("fr", corpus.targets)]:
            (tmp_path / f"train.{language}").write_text("\n".join(lines), encoding="utf-8")
            tar.add(f"train.{language}", f"training/news.{language}")
            archive.write(f"train.{language}")
    (tmp_path / "news.fr.gz").write_bytes(gzip.compress("\n".join(corpus.targets[:9]).encode()))
    workbook = openpyxl.Workbook()
    for row in [("en", "fr"), *corpus]:
        workbook.active.append(row)
    workbook.save("terms.xlsx")


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_of_a_page_run(page, users_files, monkeypatch):
    monkeypatch.setattr(Task, "fit", quick.short_fit)
    exec(compile(EXAMPLES[page], page, "exec"), {"__name__": "__main__"})
    matplotlib.pyplot.close("all")
