"""The text and the models that the features work on. Each is made when it is first needed."""

import atexit
import html
import tempfile
from contextlib import ExitStack
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import kerasmt
from benchmarks.serving import serving
from kerasmt._support.atomic import write_lines
from kerasmt.corpora.lines import read_lines
from recipes.general.text import data_folder

GENERAL, SMALL = "general_en_fr", "attention_tatoeba_en_fr"
EXPORTS: dict[str, dict[str, Any]] = {"onnx": {"quantization": "int8"}, "tf_saved_model": {}}

_until_exit = ExitStack()
atexit.register(_until_exit.close)


@cache
def scratch() -> Path:
    return Path(_until_exit.enter_context(tempfile.TemporaryDirectory()))


def new_path(suffix: str = "") -> Path:
    return Path(tempfile.mkdtemp(dir=scratch()), f"output{suffix}")


def _written(suffix: str, lines: Any) -> Path:
    write_lines(path := new_path(suffix), lines)
    return path


class Text:
    """The first pairs of Europarl."""

    def __init__(self, size: int) -> None:
        self.size = size

    def _side(self, language: str) -> list[str]:
        lines = read_lines(data_folder() / f"general/europarl.{language}.bz2")
        return list(islice(lines, self.size))

    @cached_property
    def sources(self) -> list[str]:
        return self._side("en")

    @cached_property
    def targets(self) -> list[str]:
        return self._side("fr")

    @cached_property
    def pairs(self) -> kerasmt.ParallelCorpus:
        return kerasmt.ParallelCorpus(zip(self.sources, self.targets, strict=True))

    @cached_property
    def files(self) -> tuple[Path, Path]:
        return _written(".en", self.sources), _written(".fr", self.targets)

    @cached_property
    def lowercased_files(self) -> list[Path]:
        """eflomal always lowercases, so both aligners get text that leaves it nothing to change."""
        return [_written(".txt", map(str.lower, side)) for side in (self.sources, self.targets)]

    @cached_property
    def page(self) -> Path:
        """Each paragraph is a sentence whose first word is bold."""
        parts = (html.escape(source).partition(" ") for source in self.sources)
        return _written(".html", (f"<p><b>{first}</b> {rest}</p>" for first, _, rest in parts))

    @cached_property
    def arpa(self) -> Path:
        kerasmt.baselines.KneserNey.from_corpus(self.sources).to_arpa(path := new_path(".arpa"))
        return path


@cache
def text(size: int) -> Text:
    return Text(size)


def tenfold(size: int) -> tuple[Text, Text]:
    return text(size), text(10 * size)


@cache
def moses_lists(count: int) -> tuple[Path, Path]:
    """The first of the 100-best lists, and their references."""
    folder = data_folder() / "nbest"
    lines = read_lines(folder / "moses-dev100.nbest.gz")
    lists = _written(".nbest", (line for line in lines if int(line.partition("|")[0]) < count))
    references = islice(read_lines(folder / "moses-dev100.en.gz"), count)
    return lists, _written(".en", map(str.lower, references))


@cache
def translator(*presets: str) -> Any:
    members = [kerasmt.Translator.from_preset(preset) for preset in presets]
    return kerasmt.Ensemble(members) if len(members) > 1 else members[0]


def export(format: str, *presets: str) -> Path:
    """Always to the same place, so that an export that was timed need not be made again."""
    folder = _folder(format, presets)
    translator(*presets).export(folder, format=format, **EXPORTS[format])
    return folder


def exported(format: str, *presets: str) -> Path:
    return folder if (folder := _folder(format, presets)).exists() else export(format, *presets)


def _folder(format: str, presets: tuple[str, ...]) -> Path:
    return scratch() / "-".join([format, *presets])


@cache
def server(*options: str) -> int:
    """The port of a `kerasmt serve`."""
    return _until_exit.enter_context(serving(*options))[0]
