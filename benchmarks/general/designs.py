"""The designs that race, each as a change from the library's defaults."""

from dataclasses import dataclass, field, replace
from typing import Any

import kerasmt
from kerasmt.text import TranslatorPreprocessor


@dataclass(frozen=True)
class Design:
    model: str = "attention"
    options: dict[str, Any] = field(default_factory=dict)
    vocabulary_size: int = 8000
    shared_vocabulary: bool = True
    optimizer: str = "ScheduledAdam"
    rate: float = 0.003
    cooldown: float | None = 0.3
    batch_tokens: int = 4096

    def tokenizers(self, text: kerasmt.ParallelCorpus) -> TranslatorPreprocessor:
        shared, size = self.shared_vocabulary, self.vocabulary_size
        return TranslatorPreprocessor.from_corpus(
            text, shared_vocabulary=shared, vocabulary_size=size, prose=True
        )

    def build(
        self, text: kerasmt.ParallelCorpus, tokenizers: TranslatorPreprocessor, seed: int = 0
    ) -> Any:
        """No dropout, since no run sees a pair more than a few times."""
        options: dict[str, Any] = {
            "dropout": 0.0,
            "shared_vocabulary": self.shared_vocabulary,
        } | self.options
        model = kerasmt.Translator.from_corpus(
            text, self.model, preprocessor=tokenizers, seed=seed, **options
        )
        model.compile(
            getattr(kerasmt.optimizers, self.optimizer)(self.rate, cooldown=self.cooldown)
        )
        return model


def _hybrid(layers: int, **options: Any) -> dict[str, Any]:
    return {"encoder": "transformer", "num_encoder_layers": layers} | options


_WIDE = {"embedding_dim": 384, "hidden_dim": 384}
_MUON = Design(optimizer="ScheduledMuon")
DESIGNS = {
    "gru": Design(),
    "gru-rate-0.0015": Design(rate=0.0015),
    "gru-rate-0.006": Design(rate=0.006),
    "gru-batch-2048": Design(rate=0.002, batch_tokens=2048),
    "gru-2+1": Design(options={"num_encoder_layers": 2}, rate=0.002),
    "gru-wide": Design(options=_WIDE, rate=0.002),
    "gru-wide-2+1": Design(options=_WIDE | {"num_encoder_layers": 2}, rate=0.0015),
    "gru-muon": _MUON,
    "transformer-2+2-muon": replace(_MUON, model="transformer"),
    "hybrid-2+1": Design(options=_hybrid(2), rate=0.0015),
    "hybrid-2+1-muon": replace(_MUON, options=_hybrid(2)),
    "hybrid-4+1-muon": replace(_MUON, options=_hybrid(4, hidden_dim=512), rate=0.002),
}
