"""Beam search and sampling on token ids, written against a backbone's step interface."""

from kerasmt.search.beam import beam_search
from kerasmt.search.hypotheses import Hypotheses
from kerasmt.search.sampling import sample
from kerasmt.search.scoring import target_log_probs

__all__ = ["Hypotheses", "beam_search", "sample", "target_log_probs"]
