"""Sentence scores and perplexity, for a language model that gives each token's probability."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from kerasmt.baselines.word_list import Tokenizer, encode, sentence_list
from kerasmt.tokens.sentence_sums import perplexity_of, sum_by_sentence


class TokenScorer(ABC):
    """A language model without a neural backbone of its own."""

    tokenizer: Tokenizer

    @abstractmethod
    def token_log_probs(self, sentences: str | Iterable[str], dynamic: bool = False) -> np.ndarray:
        """One flat array of natural logs: each sentence's tokens, then its end symbol."""

    def score(self, sentences: str | Iterable[str]) -> Any:
        """The natural log of each sentence's probability: an array, or a number for a string."""
        listed = sentence_list(sentences)
        lengths = encode(self.tokenizer, listed).lengths
        scores = sum_by_sentence(self._log_probs_apart(listed), lengths + 1)
        return scores[0] if isinstance(sentences, str) else scores

    def perplexity(self, text: str | Iterable[str], dynamic: bool = False) -> float:
        """The exponential of the mean loss a token, end symbols counted."""
        log_probs = self.token_log_probs(text, dynamic)
        return perplexity_of(log_probs.sum(), len(log_probs))

    def _log_probs_apart(self, sentences: list[str]) -> np.ndarray:
        """`token_log_probs`, with no sentence's depending on those before it."""
        return self.token_log_probs(sentences)


def learner_of(model: Any) -> Any:
    """A fresh copy that learns from what it is told to, if the model is a dynamic one."""
    return model.learner() if hasattr(model, "learner") else None
