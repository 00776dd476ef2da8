"""What a translator returns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kerasmt._support.display import html_table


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


class Candidates(list[Candidate]):
    """A list, best first, that shows as a table in a notebook."""

    def _repr_html_(self) -> str:
        rows = [(each.text, each.log_prob, each.score, each.finished) for each in self]
        return html_table(["text", "log_prob", "score", "finished"], rows)


class Alignment(NamedTuple):
    """Attention weights, with a row for each target token. Both sides include the end symbol."""

    source_tokens: list[str]
    target_tokens: list[str]
    weights: np.ndarray


class Gates(NamedTuple):
    """The encoder's gates as it reads a source: a row for each token, a column for each unit."""

    tokens: list[str]
    update: np.ndarray
    reset: np.ndarray
