"""The manual's examples run and print what it shows, and its commands and messages exist."""

import ast
import contextlib
import dataclasses
import gzip
import re
import shlex
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import matplotlib.pyplot
import openpyxl
import pytest

import kerasmt
from examples import describe_commands
from kerasmt.cli.application import run
from kerasmt.tasks.task import Task
from tests import manual, quick, small
from tests.released import surface

matplotlib.use("agg")
EXAMPLES = {name: found for name, page in manual.PAGES.items() if (found := manual.examples(page))}


def write_samples(corpus):
    with tarfile.open("news.tgz", "w:gz") as tar, zipfile.ZipFile("en-fr.txt.zip", "w") as archive:
        for language, lines in [("en", corpus.sources), ("fr", corpus.targets)]:
            Path(f"train.{language}").write_text("\n".join(lines), encoding="utf-8")
            tar.add(f"train.{language}", f"training/news.{language}")
            archive.write(f"train.{language}")
    Path("news.fr.gz").write_bytes(gzip.compress("\n".join(corpus.targets[:9]).encode()))
    workbook = openpyxl.Workbook()
    for row in [("en", "fr"), *corpus]:
        workbook.active.append(row)
    workbook.save("terms.xlsx")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("samples")):
        write_samples((data := kerasmt.datasets.phrasebook()).train)
    return folder, data


@pytest.fixture
def users_files(samples, tmp_path, monkeypatch):
    """A few generated pairs stand in for the download."""
    folder, data = samples
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "user"))
    few = dataclasses.replace(
        data, train=data.train[:50], validation=data.validation[:4], test=data.test[:4]
    )
    monkeypatch.setattr(kerasmt.datasets, "multi30k", lambda *languages: few)


def run_commands(script):
    """Ours run in this process, which has the shortened `fit`. A smaller parent spares a minute."""
    script = script.replace("--from general_en_fr", "--from attention_tatoeba_en_fr")
    for line in script.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True) or [":"]
        if program == "kerasmt":
            assert run(arguments) == 0, line
        else:
            print(subprocess.check_output(line, shell=True, encoding="utf-8"), end="")


@pytest.mark.slow
@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_of_a_page_print_what_it_shows(page, users_files, monkeypatch, capsys):
    monkeypatch.setattr(Task, "fit", quick.short_fit)
    names = {"__name__": "__main__"}
    for line, language, code, shown in EXAMPLES[page]:
        if language == "sh":
            run_commands(code)
        else:
            exec(compile("\n" * line + code, page, "exec"), names)
        printed = capsys.readouterr().out
        assert shown is None or manual.agrees(shown, printed), f"Line {line} prints:\n{printed}"
    matplotlib.pyplot.close("all")


def test_an_output_is_the_text_block_straight_after_an_example():
    page = "```sh\na\n```\n\n```text\nb\n```\n```python\nc\n```\nSuch as:\n\n```text\nd\n```\n"
    assert manual.examples(page) == [(1, "sh", "a\n", "b\n"), (8, "python", "c\n", None)]


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("le  chat\nnoir", "le chat noir\n", True),
        ("le chat", "le chien", False),
        ("le chat", "le chat noir", False),
        ("le chat", "", False),
        ("loss ... after 3 steps", "loss 2.71 after 3 steps", True),
        ("loss ... after 3 steps", "loss 2.71 after 4 steps", False),
        ("chat 0.52, chien -0.31.", "chat 0.53, chien -0.30.", True),
        ("0.52 0.51", "0.52 0.52", True),
        ("0.0 0.1", "-0.0 -0.0", True),
        ("chat 0.52", "chat 0.54", False),
        ("chat 0.52", "chat -0.52", False),
        ("0.52 0.31", "0.31 0.52", False),
        ("version 0.2.0", "version 0.3.0", False),
    ],
)
def test_outputs_are_compared_by_the_convention(shown, printed, expected):
    assert manual.agrees(shown, printed) == expected


@pytest.mark.parametrize("page", EXAMPLES)
def test_an_example_imports_kerasmt_before_tensorflow_loads(page):
    """TensorFlow reads the switch for oneDNN once, as it is imported."""
    code = "".join(example.code for example in EXAMPLES[page])
    first = re.search(r"^(?:import|from) (kerasmt|keras|keras_hub|tensorflow)\b", code, re.M)
    assert not first or first[1] == "kerasmt"


def test_every_command_in_the_manual_has_the_flags_that_it_is_given():
    flags = surface.flags()
    text = "\n".join(manual.PAGES.values()).replace("\\\n", " ")
    found = re.findall(
        r"(?:^ *(?:\w+=\S+ )*|`)kerasmt ([a-z]+)( --[^`\n]*| [^`\n]*--[^`\n]*)", text, re.M
    )
    assert len(found) > 50
    for command, rest in found:
        assert set(re.findall(r"(?<= )--[\w-]+", rest)) <= {*flags[command], "--help"}, rest


def test_the_reference_of_the_commands_is_fresh():
    advice = "Run `python examples/describe_commands.py`."
    assert manual.PAGES["commands.md"] == describe_commands.page(), advice


def messages():
    """Each string of the source, with `...` for each value that it takes in."""
    for path in (small.ROOT / "kerasmt").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.JoinedStr | ast.Constant):
                parts = getattr(node, "values", [node])
                yield "".join(
                    str(one.value) if isinstance(one, ast.Constant) else "..." for one in parts
                )


def test_every_message_under_troubleshooting_is_in_the_source():
    source = "\n".join(messages())
    quoted = re.findall(r"^### `(.*)`$", manual.PAGES["troubleshooting.md"], re.M)
    assert len(quoted) > 20
    assert [message for message in quoted if message not in source] == []


def test_the_changelog_begins_with_this_version():
    changelog = (small.ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert re.search(r"^## ([\d.]+)", changelog, re.M)[1] == kerasmt.__version__
