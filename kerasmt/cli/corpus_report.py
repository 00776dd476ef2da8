"""What `kerasmt corpus` prints."""

from collections.abc import Container, Sequence

import numpy as np

from kerasmt.cli.console import one_line, report
from kerasmt.corpora import ParallelCorpus
from kerasmt.corpora.cleaning import REASONS
from kerasmt.corpora.cleaning.verdicts import KEPT
from kerasmt.corpora.inspection import PERCENTILES, Findings, inspect_corpus
from kerasmt.corpora.report import ReadReport

_EXAMPLES = 3
_EXAMPLE_WIDTH = 90


def show(pairs: ParallelCorpus, read_report: ReadReport) -> None:
    findings = inspect_corpus(pairs)
    sections = [
        _what_was_read(pairs, read_report),
        ["First pairs", *_examples(pairs, range(len(pairs)))],
        _lengths(findings),
        _doubts(pairs, findings),
    ]
    print("\n\n".join("\n".join(map(one_line, section)) for section in sections), flush=True)
    _warn(findings, read_report)


def of_cleaning(pairs: ParallelCorpus, verdicts: np.ndarray, keep: Container[str]) -> list[str]:
    lines = [f"Kept {np.sum(verdicts == KEPT):,} of {len(pairs):,} pairs."]
    for at, (reason, meaning) in enumerate(REASONS.items()):
        if reason not in keep:
            rows = np.flatnonzero(verdicts == at).tolist()
            lines += [f"{reason} ({meaning}): {len(rows):,}", *_examples(pairs, rows)]
    return lines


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


def _lengths(findings: Findings) -> list[str]:
    names = {0: "least", 50: "median", 100: "most"}
    lines = [f"{'Length':<20}" + "".join(f"{names.get(at, f'{at}%'):>8}" for at in PERCENTILES)]
    for unit, sides in (("words", findings.words), ("characters", findings.characters)):
        for side, lengths in zip(("source", "target"), sides, strict=True):
            lines.append(f"  {f'{side} {unit}':<18}" + "".join(f"{one:>8,}" for one in lengths))
    return lines


def _doubts(pairs: ParallelCorpus, findings: Findings) -> list[str]:
    return [
        f"Duplicate pairs: {findings.duplicates:,}",
        f"Repeated sources: {findings.repeated_sources:,}",
        f"Pairs with the same text on both sides: {findings.untranslated:,}",
        f"Pairs with a blank side, skipped in training: {len(findings.blank):,}",
        *_examples(pairs, findings.blank),
        f"Pairs with an implausible length ratio: {len(findings.implausible):,}",
        *_examples(pairs, findings.implausible),
    ]


def _warn(findings: Findings, read_report: ReadReport) -> None:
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


def _examples(pairs: ParallelCorpus, indices: Sequence[int]) -> list[str]:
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
