"""Language models on the Penn Treebank: n-gram, feed-forward, recurrent, dynamic and mixed.

    python -m benchmarks.penn_treebank

Run it again to resume. The epoch, the dynamic rate and the mixtures' weights are
chosen on the validation text.
"""

import argparse
import functools
from pathlib import Path
from typing import Any

import numpy as np

import kerasmt
from benchmarks.runs import claim, markdown, remembered, trained

# name: (epochs, peak learning rate, options)
NETWORKS: dict[str, tuple[int, float, dict[str, Any]]] = {
    "lstm": (6, 0.005, {"model": "rnn", "cell": "lstm", "hidden_dim": 384, "dropout": 0.25}),
    "plain": (3, 0.003, {"model": "rnn", "cell": "rnn", "hidden_dim": 256, "dropout": 0.15}),
    "feedforward": (3, 0.003, {"model": "feedforward", "tie_embeddings": True, "dropout": 0.1}),
}
DYNAMIC_RATES = (0.5, 1.0, 2.0)
SENTENCES_TO_CHOOSE_A_RATE = 400


class Remembering:
    """A language model that reads each text once, however many mixtures it is in."""

    def __init__(self, model: Any, folder: Path) -> None:
        self.model, self.folder, self.tokenizer = model, folder, model.tokenizer

    def token_log_probs(self, sentences: Any) -> np.ndarray:
        path = self.folder / f"{kerasmt.TextCorpus(sentences).fingerprint()[:16]}.json"
        return np.array(remembered(path, lambda: self.model.token_log_probs(sentences).tolist()))


def perplexity(model: Any, text: Any) -> float:
    return float(np.exp(-model.token_log_probs(text).mean()))


def network(name: str, data: Any, folder: Path) -> Any:
    epochs, rate, options = NETWORKS[name]

    def build() -> Any:
        model = kerasmt.LanguageModel.from_corpus(
            data.train, tokenizer="whitespace", running_text=True, seed=0, **options
        )
        model.compile(learning_rate=rate)
        return model

    fit = {"validation_data": data.validation, "epochs": epochs}
    return trained(kerasmt.LanguageModel, folder / name, build, data.train, **fit)


def table(data: Any, folder: Path) -> str:
    def scored(name: str, model: Any) -> Remembering:
        return Remembering(model, folder / "scores" / name)

    lstm, plain, feedforward = (scored(name, network(name, data, folder)) for name in NETWORKS)
    five_gram = kerasmt.baselines.KneserNey.from_corpus(data.train, tokenizer=lstm.tokenizer)
    learners = {rate: scored(f"dynamic-{rate}", lstm.model.dynamic(rate)) for rate in DYNAMIC_RATES}
    trial = functools.partial(perplexity, text=data.validation[:SENTENCES_TO_CHOOSE_A_RATE])
    rate = min(learners, key=lambda rate: trial(learners[rate]))

    def mixed(*models: Any) -> Any:
        return kerasmt.Mixture(models).fit(data.validation)

    systems = {
        "Kneser-Ney 5-gram": five_gram,
        "Feed-forward": feedforward,
        "Plain recurrent cell": plain,
        "Plain cell and 5-gram": mixed(plain, five_gram),
        "LSTM": lstm,
        f"LSTM, dynamic at rate {rate}": learners[rate],
        "LSTM and 5-gram": mixed(lstm, five_gram),
        "LSTM, dynamic LSTM and 5-gram": mixed(lstm, learners[rate], five_gram),
    }
    texts = {"validation": data.validation, "test": data.test}
    rows = {
        name: {part: perplexity(model, text) for part, text in texts.items()}
        for name, model in systems.items()
    }
    return markdown("Perplexity", rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--output", type=Path, default=Path("runs/penn_treebank"))
    parser.add_argument("--only", nargs="+", choices=NETWORKS, help="Train these, and stop.")
    options = parser.parse_args()
    data = kerasmt.datasets.penn_treebank()
    claim(options.output, {name: list(settings) for name, settings in NETWORKS.items()})
    for name in options.only or []:
        network(name, data, options.output)
    if not options.only:
        print(table(data, options.output))


if __name__ == "__main__":
    main()
