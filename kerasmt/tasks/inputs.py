"""The forms in which users hand over text."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasmt._support.options import check_count
from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus
from kerasmt.text.elements import Columns, first_side
from kerasmt.text.tokenizer import Tokenizer
from kerasmt.training.feeds import count_of, elements_of


def as_sentences(texts: str | Iterable[str]) -> list[str]:
    """One sentence or many, as a list."""
    if isinstance(texts, str):
        return [texts]
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        return as_sentences(_one_column(texts))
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
        raise ValueError(
            "The data set repeats for ever, and all of it is needed here. Use .take()."
        )
    specs = dataset.element_spec
    if all(spec.shape.rank == 0 for spec in tf.nest.flatten(specs)):
        dataset = dataset.batch(4096)  # far fewer trips between Python and TensorFlow
    for element in dataset:
        columns = Columns.of(element, sides)
        if not columns.is_text:
            raise ValueError(f"The data set must yield strings here, not {dataset.element_spec}.")
        yield from zip(*columns.sides, strict=True)


def _one_column(table: Any) -> Any:
    """Iterating a data frame or a dictionary would give the names of its columns."""
    names = list(table.keys() if isinstance(table, Mapping) else table.columns)
    chosen = (
        names
        if len(names) == 1
        else [name for name in names if str(name).lower() in ("source", "text")]
    )
    if len(chosen) != 1:
        raise TypeError(
            f"Expected sentences, not a table of {', '.join(map(str, names))}. Pass one column."
        )
    return table[chosen[0]]


def to_predict(x: Any, tokenizer: Tokenizer, steps: int | None, callbacks: Any) -> Any:
    """The sentences of the first `steps` elements of anything that `fit` takes."""
    if callbacks:
        raise ValueError("predict takes no callbacks.")
    if isinstance(x, Mapping) and any(str(key).endswith("_ids") for key in x):
        x = iter([x])
    if not isinstance(x, tf.data.Dataset | keras.utils.PyDataset | Iterator):
        if steps is not None:
            raise ValueError("steps is for a data set or a generator. Slice a list instead.")
        return x
    if count_of(x) == math.inf and steps is None:
        raise ValueError("The data set repeats for ever. Give steps.")
    sentences: list[str] = []
    for columns in map(first_side, itertools.islice(elements_of(x), steps)):
        (rows,) = columns.sides
        sentences += rows if columns.is_text else tokenizer.decode(keras.utils.pad_sequences(rows))
    return sentences


def in_batches(function: Callable[[Any], Any], texts: Any, batch_size: int | None) -> Any:
    """`predict`'s `batch_size` is the most texts that go through the model at once."""
    if batch_size is None or isinstance(texts, str):
        return function(texts)
    check_count("batch_size", batch_size)
    texts = as_sentences(texts)
    parts = [function(texts[at : at + batch_size]) for at in range(0, len(texts) or 1, batch_size)]
    return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else [*itertools.chain(*parts)]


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
