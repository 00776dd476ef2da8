"""`kerasmt export`: a SavedModel."""

from pathlib import Path
from typing import Annotated

import typer

from kerasmt.cli.console import report
from kerasmt.cli.loading import BeamSize, LengthPenalty, load_models, reads_sources


def export(
    model: Annotated[
        list[str],
        typer.Option(
            metavar="NAME_OR_PATH",
            help="A name in the zoo, a preset's folder, or a file. Several make an ensemble.",
        ),
    ],
    output: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or a SavedModel.")],
    beam_size: BeamSize = 5,
    length_penalty: LengthPenalty = 1.0,
) -> None:
    """Write a SavedModel that takes and returns strings."""
    task = load_models(model, "export")
    if reads_sources(task):
        task.export(output, beam_size=beam_size, length_penalty=length_penalty)
    else:
        task.export(output)
    report(f"Wrote {output}.")
