"""`kerasmt corpus`: look at a corpus before training on it."""

from pathlib import Path
from typing import Annotated

import typer

from kerasmt.cli.console import json_line, one_line, report
from kerasmt.cli.corpus_options import (
    Columns,
    Encoding,
    Keep,
    read_pairs_with_report,
    refuse_to_overwrite,
)


def corpus(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE [FILE]", help="One file of pairs, or two aligned files."),
    ],
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    dump: Annotated[
        bool, typer.Option("--dump", help="Print each pair as a JSON array, and nothing else.")
    ] = False,
    clean: Annotated[
        bool, typer.Option("--clean", help="Find the pairs that are not worth training on.")
    ] = False,
    keep: Keep = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Gets the pairs, as JSON Lines.")
    ] = None,
    removed: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Gets those that --clean removes, and why.")
    ] = None,
) -> None:
    """Show what a corpus holds and what looks wrong, or clean it."""
    if not clean and (keep or removed):
        raise ValueError("--keep and --removed need --clean.")
    refuse_to_overwrite(files, [output, removed])
    # NumPy would slow the start of every command.
    from kerasmt.cli import corpus_report
    from kerasmt.corpora.cleaning import verdicts

    if output:
        verdicts.check_output(output)
    pairs, read_report = read_pairs_with_report(files, columns, encoding)
    tell = report if dump else print
    if clean:
        kept, found = pairs._cleaned(keep or (), removed)
        for line in corpus_report.of_cleaning(pairs, found, keep or ()):
            tell(one_line(line))
        pairs = kept
    if output:
        verdicts.write_pairs(output, ({"source": e, "target": f} for e, f in pairs))
        tell(one_line(f"Wrote {output}."))
    if dump:
        for pair in pairs:
            print(json_line(pair))
    elif not (clean or output):
        corpus_report.show(pairs, read_report)
