"""The designs that race: a network, its optimiser and its mix of text."""

import tempfile
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import kerasmt
from recipes.general.mixes import SHARES, mixed, translated_words


@dataclass(frozen=True)
class Design:
    """It starts from a preset or, given a number of `subwords` to learn, from nothing."""

    model: str = "attention"
    options: dict[str, Any] = field(default_factory=dict)
    optimizer: str = "ScheduledAdam"
    rate: float = 0.0007
    cooldown: float | None = 0.6
    batch_tokens: int = 4096
    subwords: int | None = None
    shares: dict[str, int] = field(default_factory=dict)

    def text(self, words: int, count: int, reverse: bool = False) -> kerasmt.ParallelCorpus:
        """About `count` pairs, with the first `words` words that were distilled."""
        return mixed(SHARES | self.shares, words, count, reverse)

    def build(self, text: kerasmt.ParallelCorpus, preset: str, seed: int) -> kerasmt.Translator:
        """No dropout unless it is named, since a run on a CPU sees few pairs twice."""
        options: dict[str, Any] = {"dropout": 0.0, "shared_vocabulary": True} | self.options
        if self.subwords:
            options |= {"prose": True, "vocabulary_size": self.subwords}
            model = kerasmt.Translator.from_corpus(text, self.model, seed=seed, **options)
        else:
            parent = kerasmt.Translator.from_preset(preset)
            options |= {"preprocessor": parent.preprocessor}
            model = kerasmt.Translator.from_corpus(text, self.model, seed=seed, **options)
            _carry_weights_over(parent, model)
        model.source_tokenizer.familiar_words = translated_words(text)
        optimizer = getattr(kerasmt.optimizers, self.optimizer)
        model.compile(optimizer(self.rate, cooldown=self.cooldown))
        return model


def _carry_weights_over(parent: kerasmt.Translator, model: kerasmt.Translator) -> None:
    """Each part that the parent has in the same shape. A deeper model's new layers stay random."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        parent.backbone.save_weights(path := Path(folder, "parent.weights.h5"))
        model.backbone.load_weights(path, skip_mismatch=True)


def _for_a_gpu(model: str, **options: Any) -> Design:
    options |= {"embedding_dim": 384, "dropout": 0.05}
    return Design(model, options, "ScheduledMuon", 0.002, 0.7, 32_768, 16_000)


_WIDE: dict[str, Any] = {"embedding_dim": 384, "hidden_dim": 384}
_TODAYS = Design(options=_WIDE | {"num_encoder_layers": 2})
DESIGNS = {
    "gru-wide-2+1": _TODAYS,
    "gru-wide-2+1-more-distilled": replace(_TODAYS, shares={"distilled": 800}),
    "gru-wide-2+1-more-tatoeba": replace(_TODAYS, shares={"tatoeba": 600}),
    "gru-wide-3+1": Design(options=_WIDE | {"num_encoder_layers": 3}),
    "ssru-6+2": _for_a_gpu(
        "transformer",
        hidden_dim=384,
        intermediate_dim=1152,  # so that a preset stays under 22 MB
        num_heads=6,
        num_layers=6,
        num_decoder_layers=2,
        decoder="recurrent",
    ),
    "cho": _for_a_gpu("cho", hidden_dim=768),
}
