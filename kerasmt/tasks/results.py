"""What a translator returns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class Candidate:
    """One possible translation.

    Attributes:
        text: The translation.
        log_prob: The model's natural-log probability of `token_ids`.
        score: The ranking key: `log_prob / len(token_ids) ** length_penalty`.
        finished: False if it was stopped at the length limit.
        token_ids: Its tokens, which end with the end symbol, 0, if it is finished.
    """

    text: str
    log_prob: float
    score: float
    finished: bool
    token_ids: tuple[int, ...]


class Alignment(NamedTuple):
    """Attention weights, with a row for each target token. Both sides include the end symbol."""

    source_tokens: list[str]
    target_tokens: list[str]
    weights: np.ndarray
