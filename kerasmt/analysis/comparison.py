"""A released path to `kerasmt.evaluation.comparison`."""

from kerasmt.evaluation.comparison import Comparison, SystemScores, compare

__all__ = ["Comparison", "SystemScores", "compare"]
