"""The options of every command that reads a corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from kerasmt.cli.console import report
from kerasmt.corpora import ParallelCorpus
from kerasmt.corpora.cleaning import REASONS
from kerasmt.corpora.columns import positions
from kerasmt.corpora.files import find_document
from kerasmt.corpora.report import ReadReport

Columns = Annotated[
    tuple[str, str] | None,
    typer.Option(
        "--columns",
        metavar="A B",
        help="The source's and the target's column, key or language: names, or numbers from 0.",
    ),
]
Encoding = Annotated[
    str, typer.Option("--encoding", metavar="NAME", help="The files' encoding, such as cp1252.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="REASON", help=f"--clean leaves these in: {', '.join(REASONS)}."),
]


def read_pairs(
    files: Sequence[Path],
    columns: tuple[str, str] | None,
    encoding: str,
    languages: Sequence[str] | None = None,
) -> ParallelCorpus:
    """Read one file of pairs, or two aligned files, for a model of these `languages`."""
    corpus, read = read_pairs_with_report(files, columns, encoding)
    read.warn_of_losses(files[0])
    if columns or not languages:
        return corpus
    is_one = len(files) == 1
    names = read.columns if is_one else [find_document(file).language for file in files]
    if [positions(names, language) for language in languages] != [[1], [0]]:
        return corpus
    direction = " to ".join(languages)
    if is_one:
        report(f"The model translates {direction}, so the source in {files[0]} is {names[1]}.")
        return corpus.reversed()
    report(f"Warning: the model translates {direction}, but {files[0]} is given as the source.")
    return corpus


def read_pairs_with_report(
    files: Sequence[Path], columns: tuple[str, str] | None, encoding: str
) -> tuple[ParallelCorpus, ReadReport]:
    from kerasmt.documents.pairs import read_with_report  # it is slow to import

    if len(files) not in (1, 2):
        raise ValueError(f"Give one file of pairs or two aligned files, not {len(files)} files.")
    return read_with_report(*files, columns=as_columns(columns), encoding=encoding)


def as_columns(typed: Sequence[str] | None) -> list[str | int] | None:
    return [int(one) if one.isdecimal() else one for one in typed] if typed else None


def refuse_to_overwrite(inputs: Sequence[Path | None], outputs: Sequence[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise ValueError(f"{path} is given twice, and writing would replace it. Rename one.")
        taken.add(path.resolve())
