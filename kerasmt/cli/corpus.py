"""`kerasmt corpus`: look at a corpus before training on it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kerasmt.cli.console import json_line, one_line, report
from kerasmt.cli.corpus_options import Columns, Encoding, read_pairs_with_report
from kerasmt.corpora import ParallelCorpus
from kerasmt.corpora.report import ReadReport

if TYPE_CHECKING:
    from kerasmt.corpora.inspection import Findings

_EXAMPLES = 3
_EXAMPLE_WIDTH = 90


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
) -> None:
    """Show what a corpus holds, what was skipped, and what looks wrong."""
    pairs, read_report = read_pairs_with_report(files, columns, encoding)
    if dump:
        for pair in pairs:
            print(json_line(pair))
        return

    # NumPy would slow the start of every command.
    from kerasmt.corpora.inspection import inspect_corpus

    findings = inspect_corpus(pairs)
    sections = [
        _what_was_read(pairs, read_report),
        ["First pairs", *_examples(pairs, list(range(min(len(pairs), _EXAMPLES))))],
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


def _examples(pairs: ParallelCorpus, indices: list[int]) -> list[str]:
    shown = indices[:_EXAMPLES]
    # One pass, since each index into a corpus that stays in its files would cost one.
    passed = zip(range(max(shown, default=-1) + 1), pairs, strict=False)
    found = {index: pair for index, pair in passed if index in shown}
    lines = []
    for index in shown:
        source, target = (
            text if len(text) <= _EXAMPLE_WIDTH else text[:_EXAMPLE_WIDTH] + "…"
            for text in found[index]
        )
        lines += [f"{index + 1:>9,}  {source}", f"{'':>9}  {target}"]
    return lines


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
        *_examples(pairs, findings.blank),
        f"Pairs with an implausible length ratio: {len(findings.implausible):,}",
        *_examples(pairs, findings.implausible),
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
