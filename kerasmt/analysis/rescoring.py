"""A released path to `kerasmt.rescoring.rescorer`."""

from kerasmt.rescoring.rescorer import Rescorer, RescoringReport

__all__ = ["Rescorer", "RescoringReport"]
