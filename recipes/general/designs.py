"""What a run trains: a network, its optimiser and the size of its batches."""

from dataclasses import dataclass, field
from typing import Any

import kerasmt
from recipes.general.mixes import translated_words

_SUBWORDS = 16_000


@dataclass(frozen=True)
class Design:
    """A new `model` with these `options`, or else the zoo's preset. The defaults suit a GPU."""

    model: str | None
    options: dict[str, Any] = field(default_factory=dict)
    optimizer: str = "ScheduledMuon"
    rate: float = 0.002
    batch_tokens: int = 32_768

    def build(self, text: kerasmt.ParallelCorpus, preset: str, seed: int) -> kerasmt.Translator:
        if self.model:
            model = kerasmt.Translator.from_corpus(
                text,
                self.model,
                vocabulary_size=_SUBWORDS,
                shared_vocabulary=True,
                prose=True,
                seed=seed,
                embedding_dim=384,
                dropout=0.05,
                **self.options,
            )
        else:
            model = kerasmt.Translator.from_preset(preset, seed=seed)
        model.source_tokenizer.familiar_words = translated_words(text)
        model.compile(getattr(kerasmt.optimizers, self.optimizer)(self.rate, cooldown=0.7))
        return model


DESIGNS = {
    "further": Design(None, optimizer="ScheduledAdam", rate=0.0001, batch_tokens=4096),
    "ssru-6+2": Design(
        "transformer",
        {
            "hidden_dim": 384,
            "intermediate_dim": 1152,  # so that a preset stays under 22 MB
            "num_heads": 6,
            "num_layers": 6,
            "num_decoder_layers": 2,
            "decoder": "recurrent",
        },
    ),
    "cho": Design("cho", {"hidden_dim": 768}),
}
