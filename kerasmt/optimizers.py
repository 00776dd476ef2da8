"""Optimisers for `compile`, whose rate follows the progress of each `fit`."""

from kerasmt.training.muon import ScheduledMuon
from kerasmt.training.optimizer import ScheduledAdam

__all__ = ["ScheduledAdam", "ScheduledMuon"]
