"""Beam search and sampling on token ids, over any function that takes one step."""

from kerasmt.search.beam import search_beams
from kerasmt.search.constraints import Constraint, NoRepeatedNGrams, Prefix
from kerasmt.search.decoder import Decoder, Logits
from kerasmt.search.hypotheses import Hypotheses
from kerasmt.search.options import SearchOptions
from kerasmt.search.sampling import draw_samples
from kerasmt.search.scoring import target_log_probs

__all__ = [
    "Constraint",
    "Decoder",
    "Hypotheses",
    "Logits",
    "NoRepeatedNGrams",
    "Prefix",
    "SearchOptions",
    "draw_samples",
    "search_beams",
    "target_log_probs",
]
