"""`kerasmt corpus`: look at a corpus before training on it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kerasmt.cli.console import json_line, one_line, report
from kerasmt.cli.corpus_options import Columns, Encoding, Keep, read_pairs_with_report
from kerasmt.cli.examples import examples
from kerasmt.corpora import ParallelCorpus
from kerasmt.corpora.report import ReadReport

if TYPE_CHECKING:
    from kerasmt.corpora.inspection import Findings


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
    """Show what a corpus holds, what was skipped and what looks wrong, or clean it."""
    if not clean and (keep or removed):
        raise ValueError("--keep and --removed need --clean.")
    written = [path.resolve() for path in (output, removed) if path]
    if len(set(written) - set(map(Path.resolve, files))) < len(written):
        raise ValueError("--output and --removed must differ from each other, and from the input.")
    pairs, read_report = read_pairs_with_report(files, columns, encoding)
    if clean or output:
        from kerasmt.cli.cleaning import clean_and_write  # NumPy would slow every command's start

        pairs, lines = clean_and_write(pairs, (keep or []) if clean else None, output, removed)
        for line in lines:
            (report if dump else print)(one_line(line))
        if not dump:
            return
    if dump:
        for pair in pairs:
            print(json_line(pair))
        return

    # NumPy would slow the start of every command.
    from kerasmt.corpora.inspection import inspect_corpus

    findings = inspect_corpus(pairs)
    sections = [
        _what_was_read(pairs, read_report),
        ["First pairs", *examples(pairs, range(len(pairs)))],
        _lengths(findings),
        _doubts(pairs, findings),
    ]
    print("\n\n".join("\n".join(map(one_line, section)) for section in sections), flush=True)
    _warn(findings, read_report)


def _what_was_read(pairs: ParallelCorpus, read_report: ReadReport) -> list[str]:
    source, target = (
        one if isinstance(one, str) else f"column {one}" for one in read_report.columns
    )
    skipped = [f"{reason}: {count:,}" for reason, count in read_report.skipped.items() if count]
    return [
        f"Pairs    {len(pairs):,}",
        f"Format   {read_report.format}",
        f"Source   {source}",
        f"Target   {target}",
        f"Skipped  {'; '.join(skipped) or 'nothing'}",
    ]


def _lengths(findings: "Findings") -> list[str]:
    from kerasmt.corpora.inspection import PERCENTILES

    names = {0: "least", 50: "median", 100: "most"}
    lines = [f"{'Length':<20}" + "".join(f"{names.get(at, f'{at}%'):>8}" for at in PERCENTILES)]
    for unit, sides in (("words", findings.words), ("characters", findings.characters)):
        for side, lengths in zip(("source", "target"), sides, strict=True):
            lines.append(f"  {f'{side} {unit}':<18}" + "".join(f"{one:>8,}" for one in lengths))
    return lines


def _doubts(pairs: ParallelCorpus, findings: "Findings") -> list[str]:
    return [
        f"Duplicate pairs: {findings.duplicates:,}",
        f"Repeated sources: {findings.repeated_sources:,}",
        f"Pairs with the same text on both sides: {findings.untranslated:,}",
        f"Pairs with a blank side, skipped in training: {len(findings.blank):,}",
        *examples(pairs, findings.blank),
        f"Pairs with an implausible length ratio: {len(findings.implausible):,}",
        *examples(pairs, findings.implausible),
    ]


def _warn(findings: "Findings", read_report: ReadReport) -> None:
    if findings.shift:
        start, offset = findings.shift
        unit = "line" if read_report.pairs_are_lines else "pair"
        distance = f"{abs(offset)} {unit}{'s' * (abs(offset) > 1)}"
        report(
            f"Warning: the two sides look shifted from near {unit} {start + 1:,}: sources there "
            f"fit the targets {distance} {'later' if offset > 0 else 'earlier'}. "
            "Look for a lost or an extra line."
        )
    if findings.unrelated:
        report(
            "Warning: the lengths of sources and targets are unrelated. "
            "Check that the two sides translate each other, in the same order."
        )
