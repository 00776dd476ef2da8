"""Keeping the best model of a run."""

import math
import os
from pathlib import Path
from typing import Any

import keras

from kerasmt.saving.preset import check_writable, stored_score, write_preset
from kerasmt.training.strategies import is_chief


class BestPreset(keras.callbacks.Callback):
    """After each epoch, saves the model as a preset unless the folder holds a better one.

    Models rank by `val_bleu`, then by `val_perplexity` or else `val_loss`. With none of them,
    the latest is kept. The score to beat is read from the folder, so it outlives the process: give
    each run a folder of its own.
    """

    order = 1

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        super().__init__()
        self.folder = Path(folder)

    def on_train_begin(self, logs: Any = None) -> None:
        if is_chief(self.model.distribute_strategy):
            check_writable(self.folder)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.on_validation(logs)

    def on_validation(self, logs: dict[str, Any]) -> None:
        score = (
            logs.get("val_bleu", 0.0),
            -logs.get("val_perplexity", logs.get("val_loss", math.inf)),
        )
        if not is_chief(self.model.distribute_strategy) or math.isnan(score[1]):
            return
        if score >= stored_score(self.folder):
            write_preset(self.model, self.folder, score=score, figures=logs)
