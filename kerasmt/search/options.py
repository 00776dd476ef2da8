"""The settings of a search."""

from typing import NamedTuple, Self

from kerasmt._support.options import MAX_BEAM, check_count, check_positive

# How much goes through a model at once.
TOKENS_TO_SCORE = 2048
TOKENS_TO_SEARCH = 4096
HYPOTHESES_TO_SEARCH = 640


class SearchOptions(NamedTuple):
    """Each is a number or, inside a graph, a scalar tensor.

    Attributes:
        beam_size: 1 is greedy search.
        length_penalty: Hypotheses rank by `log P / length ** length_penalty`.
        temperature: Divides the log-probabilities that a draw follows.
        top_k: Draw from this many of the likeliest tokens.
        top_p: Draw from the fewest likeliest tokens that have this much probability together.
    """

    beam_size: int = 5
    length_penalty: float = 1.0
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None

    def checked(self) -> Self:
        """Refuse a value that is out of range, and give each its one type."""
        check_count("beam_size", self.beam_size, most=MAX_BEAM)
        check_positive("length_penalty", self.length_penalty, or_zero=True)
        check_positive("temperature", self.temperature)
        if self.top_k is not None:
            check_count("top_k", self.top_k)
        if self.top_p is not None:
            check_positive("top_p", self.top_p)
            if self.top_p > 1:
                raise ValueError(f"top_p must be above 0 and at most 1, not {self.top_p!r}.")
        return type(self)(
            int(self.beam_size),
            float(self.length_penalty),
            float(self.temperature),
            self.top_k and min(int(self.top_k), 2**31 - 1),
            self.top_p and float(self.top_p),
        )
