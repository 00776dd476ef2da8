"""Why RCTM II ranks short outputs high, and what the logistic length model changes.

    python -m benchmarks.short_outputs

The length model shares no weight with the rest, so the zoo's RCTM II can be given either one.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize

import kerasmt
from benchmarks.runs import markdown

PRESET = "rctm2_tatoeba_en_fr"
SHORT = 0.6  # of the source's tokens, or fewer
STRIDE = 8  # of the sources, for sampling
DRAWING: dict[str, Any] = {"method": "sample", "num_samples": 500, "top_k": 5, "seed": 0}


def token_counts(model: Any, pairs: Any) -> list[np.ndarray]:
    sides = (model.source_tokenizer, pairs.sources), (model.target_tokenizer, pairs.targets)
    return [tokenizer.encode(texts).lengths.astype(np.int32) for tokenizer, texts in sides]


def with_logistic_lengths(model: Any, train: Any) -> Any:
    """The same network, with the logistic length model that best fits the training pairs."""
    config = model.backbone.get_config() | {"length_model": "logistic"}
    backbone = type(model.backbone).from_config(config)
    for new, old in zip(backbone.layers, model.backbone.layers, strict=True):
        if new is not backbone.length_model:
            new.set_weights(old.get_weights())
    lengths, counts = backbone.length_model, token_counts(model, train)

    def loss(weights: np.ndarray) -> float:
        lengths.set_weights(list(weights))
        return -float(np.mean(lengths(*counts)))

    loss(minimize(loss, np.full(3, -0.1), method="Nelder-Mead").x)
    return kerasmt.Translator(backbone, model.preprocessor)


def measures(model: Any, test: Any) -> dict[str, float]:
    k, m = token_counts(model, test)
    every = np.arange(200, dtype=np.int32)
    prior = np.exp(model.backbone.length_model(k[:, None], every))
    sources = list(test.references())[::STRIDE]
    limits = SHORT * model.source_tokenizer.encode(sources).lengths
    are_short = [
        [len(each.token_ids) - 1 <= limit for each in ranked]
        for ranked, limit in zip(model.candidates(sources, 5, **DRAWING), limits, strict=True)
    ]
    return {
        "Short references, %": 100 * np.mean(m <= SHORT * k),
        "The length model's mass on short targets, %": 100
        * prior.sum(axis=1, where=every <= SHORT * k[:, None]).mean(),
        "Short among the five likeliest samples, %": 100 * np.concatenate(are_short).mean(),
        "Short likeliest samples, %": 100 * np.mean([ranked[0] for ranked in are_short]),
        "Perplexity": model.perplexity(test),
        "BLEU at beam 5": kerasmt.evaluate(model, test.references()).bleu,
    }


def main() -> None:
    data, poisson = kerasmt.datasets.tatoeba(), kerasmt.Translator.from_preset(PRESET)
    poisson.prose = False
    models = {"Poisson": poisson, "Logistic": with_logistic_lengths(poisson, data.train)}
    columns = {name: measures(model, data.test) for name, model in models.items()}
    rows = {key: {name: columns[name][key] for name in columns} for key in columns["Poisson"]}
    print(markdown("Measure", rows, digits=2))


if __name__ == "__main__":
    main()
