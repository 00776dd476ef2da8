"""An encoder-decoder as Keras tutorials write it: stock layers, and every batch padded to 40."""

import time
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import layers

LENGTH, BATCH_SIZE, STEPS = 40, 64, 3


def timer(translator: Any, corpus: Any) -> Callable[[], float]:
    """Each call trains a network of `translator`'s sizes, and returns its real tokens a second."""
    options = translator.backbone.options
    width, units = options["embedding_dim"], options["hidden_dim"]
    sources, previous = keras.Input((LENGTH,), dtype="int32"), keras.Input((LENGTH,), dtype="int32")
    words = layers.Embedding(options["source_vocabulary_size"], width, mask_zero=True)(sources)
    state = layers.GRU(units)(words)
    words = layers.Embedding(options["target_vocabulary_size"], width)(previous)
    states = layers.GRU(units, return_sequences=True)(words, initial_state=state)
    model = keras.Model(
        [sources, previous], layers.Dense(options["target_vocabulary_size"])(states)
    )
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))

    pairs = corpus.sample(BATCH_SIZE * STEPS)
    examples = translator.preprocessor.encode(pairs.sources, pairs.targets)
    source_ids, target_ids = (
        np.pad(side.padded(np.arange(len(pairs))), [(0, 0), (0, LENGTH)])[:, :LENGTH]
        for side in examples.values()
    )
    inputs = [source_ids, np.pad(target_ids[:, :-1], [(0, 0), (1, 0)])]
    tokens = int(np.minimum(examples["target_ids"].lengths + 1, LENGTH).sum())

    def tokens_a_second() -> float:
        start = time.perf_counter()
        model.fit(inputs, target_ids, batch_size=BATCH_SIZE, verbose=0)
        return tokens / (time.perf_counter() - start)

    return tokens_a_second
