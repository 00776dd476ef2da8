"""Callbacks for `fit`. Keras's own work beside them."""

from kerasmt.training.best_preset import BestPreset
from kerasmt.training.bleu import Bleu
from kerasmt.training.log import RunLog
from kerasmt.training.resume import Resume

__all__ = ["BestPreset", "Bleu", "Resume", "RunLog"]
