"""Training throughput in real target tokens a second, through the public `fit`."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import kerasmt
from benchmarks.peers import tutorial_keras
from benchmarks.peers.environment import serving
from benchmarks.speed.rounds import Figures, alternate, spread, timed
from benchmarks.speed.throughput import (
    STEPS,
    fit_timer,
    multiply_adds_a_token,
    product_timer,
    timed_batches,
)
from kerasmt.models import LANGUAGE_BACKBONES

CHO: dict[str, Any] = {"vocabulary_size": 6000, "hidden_dim": 512, "cell": "gru_reset_after"}
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "attention": ("attention", {}),
    "attention, additive": ("attention", {"score": "additive"}),
    "Cho": ("cho", {}),
    "Cho, LSTM": ("cho", {"cell": "lstm"}),
    "RCTM I": ("rctm1", {}),
    "RCTM II": ("rctm2", {}),
    "recurrent language model": ("rnn", {}),
    "feed-forward language model": ("feedforward", {}),
}


def cho(rounds: int) -> Figures:
    corpus = kerasmt.datasets.multi30k().train
    model = kerasmt.Translator.from_corpus(corpus, "cho", seed=0, **CHO)
    batches = timed_batches(model, corpus)
    options, best = model.backbone.options, model.training_dtype
    tokens = float(sum(batch["mask"].sum() for batch in batches))
    sides = {f"kerasmt, {best}": fit_timer(model, corpus)}
    if best != "float32":
        plain = kerasmt.Translator.from_corpus(corpus, "cho", seed=0, dtype="float32", **CHO)
        sides["kerasmt, float32"] = fit_timer(plain, corpus)
    sides["tutorial Keras"] = tutorial_keras.timer(model, corpus)

    names = ("source_vocabulary_size", "target_vocabulary_size", "embedding_dim", "hidden_dim")
    arrays = {f"{key}{step}": v for step, batch in enumerate(batches) for key, v in batch.items()}
    with tempfile.TemporaryDirectory() as folder:
        path, sizes = Path(folder, "batches.npz"), [*(options[name] for name in names), STEPS]
        np.savez(path, sizes=sizes, dropout=options["dropout"], **arrays)
        with serving("pytorch_cho.py", path) as ask:
            sides["PyTorch, float32"] = lambda: tokens / float(ask("float32"))
            if best != "float32":  # elsewhere bfloat16 is emulated, and slower for both sides
                sides["PyTorch, bfloat16"] = lambda: tokens / float(ask("bfloat16"))
            rates = alternate(sides | {"product": product_timer(best)}, 5 * rounds)

    ours, work = rates[f"kerasmt, {best}"], multiply_adds_a_token(model, batches)
    faster = max((rates[name] for name in rates if name.startswith("PyTorch")), key=sum)
    return {f"Cho, tokens a second: {name}": spread(rates[name]) for name in sides} | {
        "Cho, times PyTorch at its faster precision": spread(ours, faster),
        "Cho, times PyTorch in float32": spread(
            rates["kerasmt, float32"], rates["PyTorch, float32"]
        ),
        "Cho, times tutorial Keras": spread(ours, rates["tutorial Keras"]),
        "Cho, share of the matrix-product rate": spread([r * work for r in ours], rates["product"]),
    }


def models(rounds: int) -> Figures:
    """Each model at its default size, on Multi30k."""
    corpus = kerasmt.datasets.multi30k().train[:8000]
    figures: Figures = {}
    for title, (name, options) in MODELS.items():
        task: Any = kerasmt.LanguageModel if name in LANGUAGE_BACKBONES else kerasmt.Translator
        text = corpus.targets if name in LANGUAGE_BACKBONES else corpus
        model = task.from_corpus(text, name, vocabulary_size=5000, seed=0, **options)
        sides = {"fit": fit_timer(model, text), "product": product_timer(model.training_dtype)}
        rates = alternate(sides, rounds)
        work = multiply_adds_a_token(model, timed_batches(model, text))
        figures[f"Tokens a second: {title}"] = spread(rates["fit"])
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
        sides[output] = fit_timer(model, text[::16])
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
