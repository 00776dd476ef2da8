"""What a reader made of a file, for `kerasmt corpus` to show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Account:
    format: str = ""
    columns: Sequence[object] = ()
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
