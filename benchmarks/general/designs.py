"""The designs that race, each as a change from the library's defaults."""

from dataclasses import dataclass, field, replace
from typing import Any

import kerasmt
from benchmarks.general.text import training_text
from kerasmt.text import TranslatorPreprocessor


@dataclass(frozen=True)
class Design:
    model: str = "attention"
    options: dict[str, Any] = field(default_factory=dict)
    optimizer: str = "ScheduledAdam"
    rate: float = 0.003
    cooldown: float | None = 0.3
    batch_tokens: int = 4096
    corpus_weights: dict[str, int] = field(default_factory=dict)

    def text(self, reverse: bool = False) -> kerasmt.ParallelCorpus:
        pairs = training_text(**self.corpus_weights)
        return pairs.reversed() if reverse else pairs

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
_MUON = Design(optimizer="ScheduledMuon")
ON_A_CPU = {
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
ON_A_GPU = {
    "gru-wide-2+1-muon": _for_many_epochs(
        "ScheduledMuon", "attention", **_WIDE, num_encoder_layers=2
    ),
    "hybrid-6+1-muon": _for_many_epochs("ScheduledMuon", "attention", **_hybrid(6, hidden_dim=512)),
    "ssru-6+2": _for_many_epochs("ScheduledAdam", "transformer", **_DEEP, decoder="recurrent"),
    "ssru-6+2-muon": _for_many_epochs("ScheduledMuon", "transformer", **_DEEP, decoder="recurrent"),
}
# A longer run wants a lower rate, and has the time to read the small corpora more often.
FOR_HOURS = {
    "gru-wide-2+1-long": replace(
        ON_A_CPU["gru-wide-2+1"],
        rate=0.001,
        cooldown=0.5,
        corpus_weights={"tatoeba": 1300, "wiktionary": 150},
    )
}
DESIGNS = ON_A_CPU | FOR_HOURS | ON_A_GPU
