"""Small models and corpora that many tests share."""

import contextlib
import os
import random
import subprocess
import sys
import textwrap
from pathlib import Path

import keras
import numpy as np

import kerasmt
from kerasmt.kernels.tensors import ON_TENSORFLOW
from kerasmt.models import LANGUAGE_BACKBONES, TRANSLATION_BACKBONES
from kerasmt.search import Decoder, SearchOptions, search_beams, target_log_probs

if ON_TENSORFLOW:
    import tensorflow as tf
else:
    tf = None

BACKBONES = TRANSLATION_BACKBONES | LANGUAGE_BACKBONES
ROOT = Path(__file__).parent.parent
NUMBERS = {"one": "un", "two": "deux", "three": "trois", "four": "quatre", "five": "cinq"}


def disturbed(layer, seed=0):
    """Move every weight, so that no zero bias hides a fault."""
    noise = np.random.default_rng(seed)
    layer.set_weights([w + noise.normal(0, 0.3, w.shape) for w in layer.get_weights()])
    return layer


def backbone(name, size=6, **options):
    sizes = {"source_vocabulary_size": 9, "target_vocabulary_size": size}
    sizes = {"vocabulary_size": size} if name in LANGUAGE_BACKBONES else sizes
    return disturbed(BACKBONES[name](**sizes | {"embedding_dim": 4, "hidden_dim": 6} | options))


def padded(sentences):
    width = max(map(len, sentences)) + 1
    return np.array([[*ids, *[0] * (width - len(ids))] for ids in sentences], np.int32)


def scores(model, sources, targets):
    inputs = {"source_ids": padded(sources), "target_ids": padded(targets)}
    tokens, prior = target_log_probs(model, inputs)
    return np.sum(tokens, axis=1) + np.array(prior)


def beams(model, source_ids, beam_size, limits, penalty=1.0):
    return search_beams(Decoder.of(model, source_ids), limits, SearchOptions(beam_size, penalty))


def counting(count, seed=0, longest=4):
    """Strings of number words, translated word by word."""
    draw = random.Random(seed)
    sources = [draw.choices(list(NUMBERS), k=draw.randint(1, longest)) for _ in range(count)]
    return kerasmt.ParallelCorpus((" ".join(s), " ".join(map(NUMBERS.get, s))) for s in sources)


def task(name="cho", corpus=None, **options):
    corpus = counting(60) if corpus is None else corpus
    small = {"tokenizer": "whitespace", "embedding_dim": 8, "hidden_dim": 8, "dropout": 0.0}
    options = small | {"seed": 0, "dtype": "float32"} | options
    if name in LANGUAGE_BACKBONES:
        return kerasmt.LanguageModel.from_corpus(corpus.targets, name, **options)
    return kerasmt.Translator.from_corpus(corpus, name, **options)


def replicas(count):
    """A scope with this many devices. It is a new one each time, as in a notebook's cell."""
    if count == 1:
        return contextlib.nullcontext()
    if ON_TENSORFLOW:
        return tf.distribute.MirroredStrategy([f"CPU:{at}" for at in range(count)]).scope()
    return keras.distribution.DataParallel(
        devices=keras.distribution.list_devices()[:count]
    ).scope()


def learned(name, longest=3, epochs=8, **options):
    corpus = counting(640, longest=longest)
    model = task(name, corpus, **{"embedding_dim": 24, "hidden_dim": 48} | options)
    model.compile(learning_rate=0.005 if name == "transformer" else 0.02)
    model.fit(text_for(model, corpus), epochs=epochs, batch_size=32, verbose=0)
    return model


def write_pairs(path, pairs):
    path.write_text("".join(f"{e}\t{f}\n" for e, f in pairs), encoding="utf-8")
    return path


def text_for(model, corpus):
    return corpus if isinstance(model, kerasmt.Translator) else corpus.targets


def assert_same_weights(first, second, tolerance=0.0):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_allclose(one, other, rtol=0, atol=tolerance, equal_nan=False)


def environment(**extra):
    return os.environ | {"PYTHONPATH": str(ROOT), "TF_CPP_MIN_LOG_LEVEL": "3"} | extra


def in_new_process(code, *arguments, cwd=None, **extra):
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=environment(**extra)
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
