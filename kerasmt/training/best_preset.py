"""Keeping the best model of a run."""

import json
import math
import os
from pathlib import Path
from typing import Any

import keras

from kerasmt.saving.preset import check_writable, stored_attributes, write_preset
from kerasmt.training.identity import corpus_of


class BestPreset(keras.callbacks.Callback):
    """After each epoch, saves the model as a preset unless the folder holds a better one.

    Models rank by `val_bleu`, then by `val_perplexity` or else `val_loss`. With none of them,
    the latest is kept. The score to beat is read from the folder, so it outlives the process. A
    folder that holds any other model is refused.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        super().__init__()
        self.folder = Path(folder)
        self._validated: list[Any] | None = None

    def on_train_begin(self, logs: Any = None) -> None:
        if not self.model.trainer.devices.is_chief:
            return
        check_writable(self.folder)
        feed = self.model.trainer.run.feed
        self._run = json.dumps([self.model.vocabularies, feed.seed, corpus_of(feed)])
        stored = stored_attributes(self.folder)
        if stored and (not len(stored["score"]) or stored.get("run", self._run) != self._run):
            raise FileExistsError(
                f"{self.folder} holds a model that is not from this run. Choose another folder."
            )

    def on_test_batch_begin(self, batch: int, logs: Any = None) -> None:
        if batch == 0 and self.model.optimizer.use_ema:  # the averages may be in place only now
            self._validated = self.model.get_weights()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.on_validation(logs)

    def on_validation(self, logs: dict[str, Any]) -> None:
        score = (
            logs.get("val_bleu", 0.0),
            -logs.get("val_perplexity", logs.get("val_loss", math.inf)),
        )
        scored, self._validated = None if "val_bleu" in logs else self._validated, None
        if not self.model.trainer.devices.is_chief or math.isnan(score[1]):
            return
        if score < tuple(stored_attributes(self.folder).get("score", ())):
            return
        current = scored and self.model.get_weights()
        try:
            if scored:
                self.model.set_weights(scored)
            write_preset(self.model, self.folder, figures=logs, score=score, run=self._run)
        finally:
            if current:
                self.model.set_weights(current)
