"""The forms in which users hand over text: a corpus, lists, a table or a pipeline."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import keras
import numpy as np

from kerasmt._support.options import check_count
from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus
from kerasmt.tokens.tokenizer import Tokenizer
from kerasmt.training.elements import Columns, checked_weights, first_side
from kerasmt.training.pipelines import Replayed, columns_of, count_of, elements_of, is_dataset

Corpus = ParallelCorpus | TextCorpus


class Data(NamedTuple):
    """A corpus, perhaps with a weight for each example, or else a pipeline."""

    source: Any
    weights: np.ndarray | None = None

    @property
    def is_corpus(self) -> bool:
        return isinstance(self.source, Corpus)


def as_sentences(texts: Any) -> list[str]:
    """One sentence or many, as a list."""
    if isinstance(texts, str):
        return [texts]
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        return as_sentences(_one_column(texts))
    if is_dataset(texts):
        return [text for (text,) in _dataset_rows(texts, sides=1)]
    if hasattr(texts, "numpy"):  # a tensor
        return [text.decode() for text in np.ravel(np.asarray(texts.numpy(), object))]
    if isinstance(texts, ParallelCorpus):
        raise TypeError("Expected sentences, not pairs. Pass the corpus's .sources or .targets.")
    if not isinstance(texts, Iterable) or isinstance(texts, bytes):
        raise TypeError(f"Expected a string or a list of strings, not {type(texts).__name__}.")
    return list(texts)


def _dataset_rows(dataset: Any, sides: int) -> Iterator[tuple[str, ...]]:
    if count_of(dataset) == math.inf:
        raise ValueError(
            "The data set repeats for ever, and all of it is needed here. Use .take()."
        )
    for columns in columns_of(dataset, sides):
        if not columns.is_text:
            raise ValueError(f"The data set must yield strings here, not {dataset.element_spec}.")
        yield from zip(*columns.sides, strict=True)


def _one_column(table: Any) -> Any:
    """Iterating a data frame or a dictionary would give the names of its columns."""
    names = list(table.keys() if isinstance(table, Mapping) else table.columns)
    chosen = [name for name in names if len(names) == 1 or str(name).lower() in ("source", "text")]
    if len(chosen) != 1:
        raise TypeError(
            f"Expected sentences, not a table of {', '.join(map(str, names))}. Pass one column."
        )
    return table[chosen[0]]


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
    if is_dataset(x):
        return ParallelCorpus(_dataset_rows(x, sides=2))
    return x if isinstance(x, ParallelCorpus) else ParallelCorpus(x)


def as_text(x: Any, y: Any = None) -> TextCorpus:
    if y is not None:
        raise ValueError("A language model predicts its own text, so it takes no y.")
    return x if isinstance(x, TextCorpus) else TextCorpus(as_sentences(x))


def as_corpus(x: Any, y: Any, sides: int) -> Corpus:
    return as_parallel(x, y) if sides == 2 else as_text(x, y)


def data_of(x: Any, y: Any, weights: Any, sides: int, steps: int | None, is_running: bool) -> Data:
    """What `fit` or `evaluate` was given. Running text is cut into streams, so it is read whole."""
    if is_running and weights is not None:
        raise ValueError("running_text reads across sentences, so they cannot have weights.")
    is_pipeline = is_dataset(x) or isinstance(x, keras.utils.PyDataset)
    if isinstance(x, Iterator) and y is None and weights is None and not is_running:
        x, is_pipeline = _from_generator(x, sides, steps)
    if is_pipeline and y is None and not is_running:
        if weights is not None:
            raise ValueError("A pipeline gives its own weights, as a third item of each element.")
        return Data(x)
    corpus = as_corpus(x, y, sides)
    return Data(corpus, None if weights is None else checked_weights(weights, len(corpus)))


def _from_generator(generator: Iterator[Any], sides: int, steps: int | None) -> tuple[Any, bool]:
    """A generator of plain examples, with no number of steps, must end: it is a corpus."""
    opening = list(itertools.islice(generator, 1))
    whole = itertools.chain(opening, generator)
    try:
        first = Columns.of(opening[0], sides)
    except (IndexError, ValueError):  # a corpus takes more forms of one example
        return whole, bool(steps) and not all(map(_holds_only_strings, opening))
    if first.is_batch or not first.is_text:
        return whole, True
    return (Replayed(whole), True) if steps or first.weights else (whole, False)


def _holds_only_strings(element: Any) -> bool:
    values = element.values() if isinstance(element, dict) else element
    return isinstance(values, Iterable) and all(isinstance(each, str) for each in values)


def check_ends(data: Data, limit: float | None, options: str) -> None:
    if count_of(data.source) == math.inf and not limit:
        raise ValueError(f"The data set repeats for ever. Give {options}.")


def with_weights(data: Any) -> tuple[Any, Any, Any]:
    """`validation_data` as `x`, `y` and weights. Three sentences or pairs are a corpus."""
    is_triple = isinstance(data, tuple) and len(data) == 3
    return data if is_triple and not isinstance(data[2], str | tuple) else (data, None, None)


def held_out(data: Data, share: float, sides: int) -> tuple[Data, Corpus]:
    """What is left to train on, and that share of it to validate on."""
    weights = data.weights if data.is_corpus else next(columns_of(data.source, sides)).weights
    if weights is not None:
        raise ValueError("With weights, give validation_data and not validation_split.")
    if not data.is_corpus:
        warnings.warn(
            "validation_split reads a pipeline once and whole. Give validation_data instead.",
            stacklevel=3,
        )
    corpus = as_corpus(data.source, None, sides)
    train, validation = corpus.split(max(round(share * len(corpus)), 1))
    return Data(train), validation


def one_batch(x: Any, y: Any, weights: Any, sides: int) -> Iterator[Any]:
    """A pipeline that has these sentences as its only batch."""
    if not isinstance(x, dict):
        corpus: Any = as_corpus(x, y, sides)
        x = (
            {"source": corpus.sources, "target": corpus.targets}
            if sides == 2
            else {"text": [*corpus]}
        )
    return iter([x if weights is None else x | {"weight": weights}])


def to_predict(x: Any, tokenizer: Tokenizer, steps: int | None) -> Any:
    """The sentences of the first `steps` elements of anything that `fit` takes."""
    if isinstance(x, Mapping) and any(str(key).endswith("_ids") for key in x):
        x = iter([x])
    if not (is_dataset(x) or isinstance(x, keras.utils.PyDataset | Iterator)):
        if steps is not None:
            raise ValueError("steps is for a data set or a generator. Slice a list instead.")
        return x
    check_ends(Data(x), steps, "steps")
    sentences: list[str] = []
    for columns in map(first_side, itertools.islice(elements_of(x), steps)):
        (rows,) = columns.sides
        sentences += rows if columns.is_text else tokenizer.decode(keras.utils.pad_sequences(rows))
    return sentences


def predicted(
    function: Callable[[Any], Any], texts: Any, batch_size: int | None, callbacks: Any
) -> Any:
    """`predict`'s `batch_size` is the most texts that go through the model at once."""
    if callbacks:
        raise ValueError("predict takes no callbacks.")
    if batch_size is None or isinstance(texts, str):
        return function(texts)
    check_count("batch_size", batch_size)
    texts = as_sentences(texts)
    parts = [function(texts[at : at + batch_size]) for at in range(0, len(texts) or 1, batch_size)]
    return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else [*itertools.chain(*parts)]
