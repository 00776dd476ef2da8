"""A released path to `kerasmt.evaluation.scores`."""

from kerasmt.evaluation.scores import (
    BleuByLength,
    Evaluation,
    LengthBucket,
    bleu_by_length,
    evaluate,
    permuted_perplexity,
)

__all__ = [
    "BleuByLength",
    "Evaluation",
    "LengthBucket",
    "bleu_by_length",
    "evaluate",
    "permuted_perplexity",
]
