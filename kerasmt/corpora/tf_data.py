"""A corpus as a `tf.data.Dataset`. Nothing else in this package needs TensorFlow."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from kerasmt._support import startup

_CHUNK = 4096


def as_dataset(corpus: Iterable[Any], length: int, are_pairs: bool) -> Any:
    """A large corpus stays in its files. Chunks spare most trips between Python and TensorFlow."""
    startup.require_tensorflow("to_dataset")
    tf = startup.import_quietly("tensorflow")

    def chunks() -> Iterator[Any]:
        items = iter(corpus)
        while chunk := list(islice(items, _CHUNK)):
            yield (
                tuple(map(tf.constant, zip(*chunk, strict=True)))
                if are_pairs
                else tf.constant(chunk)
            )

    strings = tf.TensorSpec([None], tf.string)
    signature = (strings, strings) if are_pairs else strings
    dataset = tf.data.Dataset.from_generator(chunks, output_signature=signature).unbatch()
    return dataset.apply(tf.data.experimental.assert_cardinality(length))
