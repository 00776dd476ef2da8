"""Training throughput in real target tokens a second, through the public `fit`."""

import functools
import sys
from typing import Any

import tensorflow as tf

import kerasmt
from benchmarks.peers.environment import answering
from benchmarks.speed.rounds import Figures, alternate, spread, timed
from benchmarks.speed.throughput import FitTimer, multiply_adds_a_token, product_timer
from kerasmt.models import LANGUAGE_BACKBONES

MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "attention": ("attention", {}),
    "attention, additive": ("attention", {"score": "additive"}),
    "Cho": ("cho", {}),
    "Cho, LSTM": ("cho", {"cell": "lstm"}),
    "Transformer": ("transformer", {}),
    "RCTM I": ("rctm1", {}),
    "RCTM II": ("rctm2", {}),
    "recurrent language model": ("rnn", {}),
    "feed-forward language model": ("feedforward", {}),
}


@functools.lru_cache(maxsize=1)
def _timer(title: str) -> FitTimer:
    name, options = MODELS[title]
    corpus = kerasmt.datasets.multi30k().train[:8000]
    task: Any = kerasmt.LanguageModel if name in LANGUAGE_BACKBONES else kerasmt.Translator
    text = corpus.targets if name in LANGUAGE_BACKBONES else corpus
    return FitTimer(task.from_corpus(text, name, vocabulary_size=5000, seed=0, **options), text)


def models(rounds: int) -> Figures:
    """Each model at its default size, on Multi30k, on this backend and on JAX."""
    figures: Figures = {}
    with answering(["env", "KERAS_BACKEND=jax", sys.executable, "-m", __name__]) as ask:
        for title in MODELS:
            fit = _timer(title)

            def jax(title: str = title, tokens: int = fit.tokens) -> float:
                rate, seen = map(float, ask(title).split())
                assert seen == tokens
                return rate

            product = product_timer(fit.model.training_dtype)
            rates = alternate({"fit": fit, "JAX": jax, "product": product}, rounds)
            work = multiply_adds_a_token(fit.model, fit.batches)
            figures[f"Tokens a second: {title}"] = spread(rates["fit"])
            figures[f"Times JAX: {title}"] = spread(rates["fit"], rates["JAX"])
            figures[f"Share of the matrix-product rate: {title}"] = spread(
                [rate * work for rate in rates["fit"]], rates["product"]
            )
    return figures


def class_factored(rounds: int) -> Figures:
    """The recurrent language model, on the 40,000 commonest words of Tatoeba's French."""
    text, sides = kerasmt.datasets.tatoeba().train.targets, {}
    for output in ("class_factored", "softmax"):
        model = kerasmt.LanguageModel.from_corpus(
            text, tokenizer="whitespace", vocabulary_size=40_000, output=output, seed=0
        )
        assert model.tokenizer.vocabulary_size() == 40_000
        sides[output] = FitTimer(model, text[::16])
    rates = alternate(sides, rounds)
    return {"Class-factored output, times the softmax": spread(*rates.values())}


def pipeline(rounds: int) -> Figures:
    """One epoch each, tokenizing counted, with the manual's way to bucket by length."""
    text = kerasmt.datasets.multi30k().train.sample(8000)
    model = kerasmt.Translator.from_corpus(text, seed=0)

    def length(pair: dict[str, Any]) -> Any:
        return tf.maximum(*(tf.math.count_nonzero(ids, dtype="int32") for ids in pair.values()))

    tokenized = text.to_dataset().shuffle(10_000).batch(1000).map(model.preprocessor).unbatch()
    bucketed = tokenized.bucket_by_sequence_length(
        length, [11, 13, 15, 17, 19, 22, 26, 32], [192, 128, 128, 128, 96, 96, 64, 64, 32]
    )
    sides = {
        "corpus": timed(model.fit, text, batch_tokens=2048, verbose=0),
        "single pairs": timed(
            model.fit, text.to_dataset().shuffle(10_000), batch_tokens=2048, verbose=0
        ),
        "its own buckets": timed(model.fit, bucketed, verbose=0),
    }
    seconds = alternate(sides, rounds)
    corpus = seconds.pop("corpus")
    return {
        f"A pipeline of {name}: rate, times a corpus's": spread(corpus, each)
        for name, each in seconds.items()
    }


if __name__ == "__main__":
    for asked in map(str.strip, sys.stdin):
        print(_timer(asked)(), _timer(asked).tokens, flush=True)
