"""Callbacks for `fit`. Keras's own work beside them."""

from kerasmt.evaluation.bleu_callback import Bleu
from kerasmt.saving.best_preset import BestPreset
from kerasmt.training.log import RunLog
from kerasmt.training.resume import Resume

__all__ = ["BestPreset", "Bleu", "Resume", "RunLog"]
