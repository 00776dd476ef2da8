"""BLEU during training."""

import os
from typing import Any

import keras

from kerasmt._support import atomic
from kerasmt.corpora import ParallelCorpus
from kerasmt.evaluation.metrics import bleu_metric
from kerasmt.evaluation.references import ReferenceSet


class Bleu(keras.callbacks.Callback):
    """Translates a corpus after each epoch, and logs sacreBLEU's score as `val_bleu`.

        stop = keras.callbacks.EarlyStopping(monitor="val_bleu", mode="max", patience=2)
        translator.fit(train, epochs=20, callbacks=[kerasmt.callbacks.Bleu(validation), stop])

    `fit` runs it before the other callbacks, wherever it stands in the list.

    Args:
        corpus: The pairs to translate. Each line counts once, against its own target.
        beam_size: 1 is quicker, and scores a little lower.
        output: A file for the latest translations, one a line.
        tokenize: As for `evaluate`. Letter case is ignored if the model lowercases.
    """

    def __init__(
        self,
        corpus: ParallelCorpus,
        beam_size: int = 5,
        output: str | os.PathLike[str] | None = None,
        tokenize: str | None = None,
    ) -> None:
        super().__init__()
        corpus = corpus if isinstance(corpus, ParallelCorpus) else ParallelCorpus(corpus)
        if not len(corpus):
            raise ValueError("BLEU needs at least one pair, and the corpus is empty.")
        self._test = ReferenceSet.of(corpus)
        self._metrics = {
            lower: bleu_metric(self._test.texts(), tokenize, lower) for lower in (False, True)
        }
        self.beam_size, self.output = beam_size, output

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.on_validation(logs)

    def on_validation(self, logs: dict[str, Any]) -> None:
        lines = self._test.translations(self.model, beam_size=self.beam_size)
        metric = self._metrics[self.model.target_tokenizer.lowercase]
        logs["val_bleu"] = metric.corpus_score(lines, self._test.streams()).score
        if self.output and self.model.trainer.devices.is_chief:
            with atomic.replacing_file(self.output) as path:
                path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
