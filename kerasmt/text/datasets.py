"""A corpus as a `tf.data.Dataset`."""

import itertools
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from kerasmt.corpora import ParallelCorpus

_CHUNK = 4096


def to_dataset(corpus: Any) -> tf.data.Dataset:
    """A large corpus stays in its files. Chunks spare most trips between Python and TensorFlow."""
    strings, is_parallel = tf.TensorSpec([None], tf.string), isinstance(corpus, ParallelCorpus)

    def chunks() -> Iterator[Any]:
        items: Iterator[Any] = iter(corpus)
        while chunk := list(itertools.islice(items, _CHUNK)):
            yield (
                tuple(map(tf.constant, zip(*chunk, strict=True)))
                if is_parallel
                else tf.constant(chunk)
            )

    signature = (strings, strings) if is_parallel else strings
    dataset = tf.data.Dataset.from_generator(chunks, output_signature=signature).unbatch()
    return dataset.apply(tf.data.experimental.assert_cardinality(len(corpus)))
