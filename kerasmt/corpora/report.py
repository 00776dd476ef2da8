"""What a reader made of a file, and what it left out."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class ReadReport:
    format: str = ""
    columns: Sequence[object] = ()
    skipped: Counter[str] = field(default_factory=Counter)  # by reason

    def warn_of_losses(self, name: object) -> None:
        """Headers and empty rows are no loss."""
        layout = ("title row", "header row", "empty row")
        if lost := [f"{n:,} ({why})" for why, n in (+self.skipped).items() if why not in layout]:
            warnings.warn(f"{name}: left out {', '.join(lost)}.", stacklevel=3)

    @property
    def pairs_are_lines(self) -> bool:
        """Whether pair N is on line N."""
        return self.format in ("aligned text", "TSV", "source ||| target") and not +self.skipped
