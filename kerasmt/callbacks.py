"""Callbacks for `fit`. Keras's own work beside them."""

from kerasmt.tasks.best_preset import BestPreset
from kerasmt.training.bleu import Bleu
from kerasmt.training.resume import Resume

__all__ = ["BestPreset", "Bleu", "Resume"]
