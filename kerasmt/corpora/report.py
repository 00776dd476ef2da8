"""What a reader made of a file, for `kerasmt corpus` to show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class ReadReport:
    format: str = ""
    columns: Sequence[object] = ()
    skipped: Counter[str] = field(default_factory=Counter)  # by reason

    @property
    def pairs_are_lines(self) -> bool:
        """Whether pair N is on line N."""
        return self.format in ("aligned text", "TSV", "source ||| target") and not +self.skipped
