"""`kerasmt corpus --clean` and `--output`."""

from pathlib import Path

import numpy as np

from kerasmt.cli.examples import examples
from kerasmt.corpora import ParallelCorpus
from kerasmt.corpora.cleaning import REASONS, verdicts


def clean_and_write(
    pairs: ParallelCorpus, keep: list[str] | None, output: Path | None, removed: Path | None
) -> tuple[ParallelCorpus, list[str]]:
    """The pairs that stay, and a report. With no list to `keep`, the pairs are only written."""
    if output:
        verdicts.check_output(output)
    lines = []
    if keep is not None:
        kept, found = pairs._cleaned(keep, removed)
        lines.append(f"Kept {len(kept):,} of {len(pairs):,} pairs.")
        for at, (reason, meaning) in enumerate(REASONS.items()):
            if reason not in keep:
                rows = np.flatnonzero(found == at).tolist()
                lines += [f"{reason} ({meaning}): {len(rows):,}", *examples(pairs, rows)]
        pairs = kept
    if output:
        verdicts.write_pairs(output, ({"source": e, "target": f} for e, f in pairs))
        lines.append(f"Wrote {output}.")
    return pairs, lines
