"""The designs that race: a network, its optimiser and its mix of text."""

from dataclasses import dataclass, field, replace
from typing import Any

import kerasmt
from kerasmt.text import TranslatorPreprocessor
from recipes.general.mixes import SHARES, mixed


@dataclass(frozen=True)
class Design:
    model: str = "attention"
    options: dict[str, Any] = field(default_factory=dict)
    optimizer: str = "ScheduledAdam"
    rate: float = 0.003
    cooldown: float | None = 0.3
    batch_tokens: int = 4096
    shares: dict[str, int] = field(default_factory=dict)

    def text(self, words: int, count: int, reverse: bool = False) -> kerasmt.ParallelCorpus:
        """About `count` pairs, with the first `words` words that were distilled."""
        return mixed(SHARES | self.shares, words, count, reverse)

    def build(
        self, text: kerasmt.ParallelCorpus, tokenizers: TranslatorPreprocessor, seed: int = 0
    ) -> Any:
        """No dropout unless it is named, since a run on a CPU sees few pairs twice."""
        options: dict[str, Any] = {"dropout": 0.0, "shared_vocabulary": True} | self.options
        model = kerasmt.Translator.from_corpus(
            text, self.model, preprocessor=tokenizers, seed=seed, **options
        )
        model.compile(
            getattr(kerasmt.optimizers, self.optimizer)(self.rate, cooldown=self.cooldown)
        )
        return model


def _hybrid(layers: int, **options: Any) -> dict[str, Any]:
    return {"encoder": "transformer", "num_encoder_layers": layers} | options


def _for_many_epochs(optimizer: str, model: str, **options: Any) -> Design:
    return Design(model, options | {"dropout": 0.1}, optimizer, rate=0.002, cooldown=0.5)


_DEEP: dict[str, Any] = {"num_layers": 6, "num_decoder_layers": 2}
_WIDE: dict[str, Any] = {"embedding_dim": 384, "hidden_dim": 384}
_TODAYS = Design(options=_WIDE | {"num_encoder_layers": 2}, rate=0.0007, cooldown=0.6)
# These start from the zoo's preset, and the others from nothing.
ON_A_CPU = {
    "gru-wide-2+1": _TODAYS,
    "gru-wide-2+1-more-distilled": replace(_TODAYS, shares={"distilled": 800}),
    "gru-wide-2+1-more-europarl": replace(_TODAYS, shares={"europarl": 400}),
}
ON_A_GPU = {
    "gru-wide-2+1-muon": _for_many_epochs(
        "ScheduledMuon", "attention", **_WIDE, num_encoder_layers=2
    ),
    "hybrid-6+1-muon": _for_many_epochs("ScheduledMuon", "attention", **_hybrid(6, hidden_dim=512)),
    "ssru-6+2": _for_many_epochs(
        "ScheduledAdam", "transformer", **_WIDE, **_DEEP, decoder="recurrent"
    ),
    "ssru-6+2-muon": _for_many_epochs(
        "ScheduledMuon", "transformer", **_WIDE, **_DEEP, decoder="recurrent"
    ),
}
DESIGNS = ON_A_CPU | ON_A_GPU
