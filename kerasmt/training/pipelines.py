"""Reading a pipeline: a `tf.data.Dataset`, a `PyDataset` or a generator."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import keras
import numpy as np

from kerasmt.training.elements import Columns

MOST_TO_REPLAY = 250_000
_INFINITE_CARDINALITY = -1


def is_dataset(pipeline: Any) -> bool:
    """Whether it is TensorFlow's, which may not be installed."""
    return hasattr(pipeline, "element_spec") and hasattr(pipeline, "cardinality")


def count_of(pipeline: Any) -> float:
    """Its number of elements: infinite if it is known to be endless, and 0 if it is unknown."""
    if is_dataset(pipeline):
        count = int(pipeline.cardinality())
        return math.inf if count == _INFINITE_CARDINALITY else max(count, 0)
    if isinstance(pipeline, keras.utils.PyDataset):
        return math.inf if pipeline.num_batches is None else pipeline.num_batches
    return 0


def _untuned(dataset: Any) -> Any:
    """At a pass's end, the tuner's thread often misses its signal and sleeps for up to a minute."""
    if dataset.options().autotune.enabled is not None:
        return dataset
    options = type(dataset.options())()
    options.autotune.enabled = False
    return dataset.with_options(options)


def elements_of(pipeline: Any, seed: list[int] | None = None) -> Iterator[Any]:
    """With a `seed`, a `PyDataset`'s batches come in a random order, as in Keras."""
    if not isinstance(pipeline, keras.utils.PyDataset):
        yield from _untuned(pipeline) if is_dataset(pipeline) else pipeline
        return
    pipeline.on_epoch_begin()
    count = pipeline.num_batches
    order: Iterable[int] = itertools.count() if count is None else range(count)
    if seed and count:
        order = np.random.default_rng(seed).permutation(count).tolist()
    yield from map(pipeline.__getitem__, order)
    pipeline.on_epoch_end()


def columns_of(
    pipeline: Any, sides: int, seed: list[int] | None = None, ahead: int = 4096
) -> Iterator[Columns]:
    """Each element. Single examples cross from TensorFlow `ahead` at a time, which is faster."""
    specs = keras.tree.flatten(pipeline.element_spec) if is_dataset(pipeline) else []
    if not specs or any(spec.shape.rank != 0 for spec in specs):
        return (Columns.of(element, sides) for element in elements_of(pipeline, seed))
    chunks = elements_of(pipeline.batch(ahead))
    return (row for chunk in chunks for row in Columns.of(chunk, sides).rows())


class Replayed:
    """A generator that can be read again, unless it turns out to be too long to remember."""

    def __init__(self, generator: Iterator[Any]) -> None:
        self._generator, self._fits = generator, True
        self._seen: list[Any] = []

    def __iter__(self) -> Iterator[Any]:
        yield from self._seen
        for element in self._generator:
            self._seen.append(element)
            self._fits &= len(self._seen) <= MOST_TO_REPLAY
            if not self._fits:
                self._seen.clear()
            yield element
