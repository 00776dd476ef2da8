"""The forms in which users hand over text."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus


def as_sentences(texts: str | Iterable[str]) -> list[str]:
    """One sentence or many, as a list."""
    if isinstance(texts, str):
        return [texts]
    if isinstance(texts, tf.Tensor):
        return [text.decode() for text in tf.reshape(texts, [-1]).numpy()]
    if isinstance(texts, tf.data.Dataset):
        return [text for (text,) in _dataset_rows(texts, sides=1)]
    if isinstance(texts, ParallelCorpus):
        raise TypeError("Expected sentences, not pairs. Pass the corpus's .sources or .targets.")
    if not isinstance(texts, Iterable) or isinstance(texts, bytes):
        raise TypeError(f"Expected a string or a list of strings, not {type(texts).__name__}.")
    return list(texts)


def _dataset_rows(dataset: tf.data.Dataset, sides: int) -> Iterator[tuple[str, ...]]:
    if dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
        raise ValueError("The data set repeats for ever. Drop .repeat(), and pass epochs instead.")
    specs = tf.nest.flatten(dataset.element_spec)
    if (
        isinstance(dataset.element_spec, dict)
        or [spec.dtype for spec in specs] != [tf.string] * sides
    ):
        wanted = "(source, target) tuples of strings" if sides == 2 else "strings"
        raise ValueError(f"The data set must yield {wanted}, not {dataset.element_spec}.")
    if specs[0].shape.rank == 0:
        dataset = dataset.batch(4096)  # far fewer trips between Python and TensorFlow
    for element in dataset.as_numpy_iterator():
        columns = [np.asarray(column, object).ravel() for column in tf.nest.flatten(element)]
        for row in zip(*columns, strict=True):
            yield tuple(text.decode() for text in row)


def as_aligned(sources: Any, targets: Any) -> tuple[list[str], list[str]]:
    sources, targets = as_sentences(sources), as_sentences(targets)
    if len(sources) != len(targets):
        raise CorpusError(
            f"There are {len(sources):,} sources but {len(targets):,} targets. "
            "Item N of one must translate item N of the other."
        )
    return sources, targets


def as_parallel(x: Any, y: Any = None) -> ParallelCorpus:
    """As in Keras, a tuple of two is `(sources, targets)`, and a list holds examples."""
    if y is None and isinstance(x, tuple) and len(x) == 2:
        x, y = x
    if y is not None:
        return ParallelCorpus(zip(*as_aligned(x, y), strict=True))
    if isinstance(x, tf.data.Dataset):
        return ParallelCorpus(_dataset_rows(x, sides=2))
    return x if isinstance(x, ParallelCorpus) else ParallelCorpus(x)


def as_text(x: Any, y: Any = None) -> TextCorpus:
    if y is not None:
        raise ValueError("A language model predicts its own text, so it takes no y.")
    return x if isinstance(x, TextCorpus) else TextCorpus(as_sentences(x))
