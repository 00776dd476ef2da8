"""`kerasmt export`: a SavedModel, or a folder for the light runtime."""

from pathlib import Path
from typing import Annotated

import typer

from kerasmt.cli.console import report
from kerasmt.cli.loading import BeamSize, LengthPenalty, load_models, reads_sources
from kerasmt.saving.formats import chosen_format


def export(
    model: Annotated[
        list[str],
        typer.Option(
            metavar="NAME_OR_PATH",
            help="A name in the zoo, a preset's folder, or a file. Several make an ensemble.",
        ),
    ],
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="A new folder, or an earlier export.")
    ],
    beam_size: BeamSize = 5,
    length_penalty: LengthPenalty = None,
    format: Annotated[
        str | None, typer.Option(help="tf_saved_model, the default, or onnx.")
    ] = None,
    quantization: Annotated[
        str | None, typer.Option(help="For onnx: int8, the default, or float32.")
    ] = None,
    shortlist: Annotated[
        int | None, typer.Option(help="Score only this many target tokens a batch, for onnx.")
    ] = None,
) -> None:
    """Write a model in a form that runs without Keras."""
    chosen_format(output, format, quantization, shortlist)
    kind = {"format": format, "quantization": quantization}
    task = load_models(model, "export")
    if reads_sources(task):
        task.export(output, beam_size, length_penalty, shortlist=shortlist, **kind)
    elif (beam_size, length_penalty, shortlist) != (5, None, None):
        raise ValueError("--beam-size, --length-penalty and --shortlist are for a translator.")
    else:
        task.export(output, **kind)
    report(f"Wrote {output}.")
