"""Where a run's batches come from: a corpus, or a pipeline that is read afresh in each pass."""

import io
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasmt.corpora import CorpusError
from kerasmt.text.elements import Columns
from kerasmt.text.preprocessor import Preprocessor
from kerasmt.tokens.batches import (
    Batch,
    Batches,
    SentenceBatches,
    filled_size,
    padded_batch,
    report_skipped,
    trainable_rows,
    with_noise,
)
from kerasmt.tokens.token_ids import check_lengths
from kerasmt.training.strategies import from_chief, has_workers, is_chief

_BATCHES_IN_A_POOL = 32
TYPICAL_TOKENS = 16
MOST_TO_REPLAY = 250_000
_FEW_ROWS, _OFTEN = 16, 2


def _one_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Make the next batch while the model works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch


class CorpusFeed:
    """Any step's batch can be made at any time, on any worker."""

    def __init__(self, batches: Batches, multiple: int) -> None:
        self.batches, self._multiple = batches, multiple
        self.steps_per_pass: int | None = batches.steps_per_epoch

    @property
    def seed(self) -> int:
        return self.batches.seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self.batches.seed = seed

    def one_pass(self, number: int = 0) -> Iterator[Batch]:
        steps = self.batches.steps_per_epoch
        return itertools.islice(self.endless(number * steps, 0), steps)

    def endless(self, step: int, position: int) -> Iterator[Batch]:
        steps = itertools.count(step)
        return _one_ahead(self.batches.batch(step, self._multiple) for step in steps)


@dataclass
class PipelineFeed:
    """A pipeline's own batches stay. Single examples are batched by length, a few at a time.

    Attributes:
        batch_size: With this or `batch_tokens`, a pipeline's own batches are made anew too.
        default_tokens: The size of a batch if neither is given.
        parts: This many of a pipeline's own batches make one update.
        training: Skip the examples that `fit` skips in a corpus.
        most_steps: Read no further ahead than this many batches.
        steps_per_pass: An estimate until a pass has ended, or None if there is nothing to go by.
    """

    source: Any
    preprocessor: Preprocessor
    strategy: tf.distribute.Strategy
    multiple: int
    batch_size: int | None
    batch_tokens: int | None
    default_tokens: int
    parts: int = 1
    training: bool = False
    shuffle: bool = False
    seed: int = 0
    most_steps: int | None = None
    steps_per_pass: int | None = field(default=None, init=False)
    _passes: int = field(default=0, init=False)
    _noise: Any = field(default=None, init=False)
    _sizes: Counter[int] = field(default_factory=Counter, init=False)

    def one_pass(self, number: int = 0) -> Iterator[Batch]:
        if not has_workers(self.strategy):
            return _one_ahead(self._read(number))
        return self._from_chief(
            _one_ahead(self._read(number) if is_chief(self.strategy) else iter(()))
        )

    def endless(self, step: int, position: int) -> Iterator[Batch]:
        """One pass after another, until one is empty, without the first `position` batches."""

        def passes() -> Iterator[Batch]:
            for number in itertools.count(step):
                batch = None
                for batch in self.one_pass(number):
                    yield batch
                if batch is None:
                    return

        return itertools.islice(passes(), position, None)

    def _read(self, number: int) -> Iterator[Batch]:
        side_count, elements = len(self.preprocessor.tokenizers()), count_of(self.source)
        seed = [self.seed, number] if self.shuffle else None
        columns = self._columns(side_count, seed)
        skipped: Counter[str] = Counter()
        self._sizes.clear()
        read = kept = steps = 0
        for index, (pool, is_last) in enumerate(self._pools(columns)):
            joined = Columns.joined(pool)
            examples, read = joined.examples(self.preprocessor), read + len(pool)
            if self.training:
                rows, reasons = trainable_rows(examples, self.preprocessor.max_length)
                skipped.update(reasons)
            else:
                rows = np.arange(len(check_lengths(examples)["target_ids"]))
            kept += len(rows)
            weights = None if joined.weights is None else np.array(joined.weights)
            batches = (
                self._cut(examples, rows, weights, self._keeps(pool[0]), index, number)
                if len(rows)
                else []
            )
            steps += len(batches)
            if is_last or 0 < elements < math.inf:
                self.steps_per_pass = max(round(steps * (1 if is_last else elements / read)), 1)
            yield from batches
        self.steps_per_pass = steps or self.steps_per_pass
        self._passes += 1
        if self._passes == 1 and not read:
            raise CorpusError("The data set is empty.")
        if self._passes == 1 and self.training:
            report_skipped(skipped, kept)

    def _columns(self, side_count: int, seed: list[int] | None) -> Iterator[Columns]:
        source = self.source
        specs = tf.nest.flatten(source.element_spec) if isinstance(source, tf.data.Dataset) else []
        if not specs or any(spec.shape.rank != 0 for spec in specs):
            return (Columns.of(element, side_count) for element in elements_of(source, seed))
        # Single examples cross from TensorFlow to Python far faster together.
        chunks = source.batch(self._pool_size())
        return (row for chunk in chunks for row in Columns.of(chunk, side_count).rows())

    def _pool_size(self) -> int:
        rows = self.batch_size or max(
            (self.batch_tokens or self.default_tokens) // TYPICAL_TOKENS, 1
        )
        return rows * min(_BATCHES_IN_A_POOL, self.most_steps or _BATCHES_IN_A_POOL)

    def _keeps(self, element: Columns) -> bool:
        return element.is_batch and not (self.batch_size or self.batch_tokens)

    def _pools(self, columns: Iterable[Columns]) -> Iterator[tuple[list[Columns], bool]]:
        """Elements that are batched together, and whether no more follow them."""
        room = self._pool_size()
        pool, size = [], 0
        for element in columns:
            pool.append(element)
            size += element.size
            if len(pool) == self.parts if self._keeps(element) else size >= room:
                yield pool, False
                pool, size = [], 0
        if pool:
            yield pool, True

    def _cut(
        self,
        examples: Any,
        rows: np.ndarray,
        weights: np.ndarray | None,
        whole: bool,
        pool: int,
        number: int,
    ) -> list[Batch]:
        if self.training and not self._noise:  # it learns its word pairs from the first pool
            self._noise = self.preprocessor.training_noise(examples, rows)
        if whole:
            seed = f"{self.seed} {number} {pool}"
            examples, rows, weights = with_noise(self._noise, examples, rows, weights, seed)
            # Each number of rows costs a compilation, so filler is the cheaper way for a rare one.
            count = len(examples["target_ids"])
            is_usual = count <= _FEW_ROWS or not self._sizes or self._sizes[count] >= _OFTEN
            self._sizes[count] += 1 if self._sizes else _OFTEN
            size = filled_size(len(rows), self.multiple, count if is_usual else None)
            return [padded_batch(examples, rows, size, weights)]
        tokens = None if self.batch_size else self.batch_tokens or self.default_tokens
        shuffle = self.shuffle or not self.training
        cut = SentenceBatches(
            examples, rows, self.batch_size, tokens, self.seed + pool, shuffle, self._noise, weights
        )
        first = number * cut.steps_per_epoch
        return [cut.batch(first + step, self.multiple) for step in range(cut.steps_per_epoch)]

    def _from_chief(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """A random pipeline would give each worker other batches, so only the chief reads it."""

        def packed() -> bytes:
            file = io.BytesIO()
            if (batch := next(batches, None)) is not None:
                np.savez(file, steps_per_pass=self.steps_per_pass or 0, **batch)
            return file.getvalue()

        while data := from_chief(self.strategy, packed):
            batch = dict(np.load(io.BytesIO(data)))
            self.steps_per_pass = int(batch.pop("steps_per_pass")) or None
            yield batch


Feed = CorpusFeed | PipelineFeed


def count_of(pipeline: Any) -> float:
    """Its number of elements: infinite if it is known to be endless, and 0 if it is unknown."""
    if isinstance(pipeline, tf.data.Dataset):
        count = int(pipeline.cardinality())
        return math.inf if count == tf.data.INFINITE_CARDINALITY else max(count, 0)
    if isinstance(pipeline, keras.utils.PyDataset):
        return math.inf if pipeline.num_batches is None else pipeline.num_batches
    return 0


def elements_of(pipeline: Any, seed: list[int] | None = None) -> Iterator[Any]:
    """With a `seed`, a `PyDataset`'s batches come in a random order, as in Keras."""
    if not isinstance(pipeline, keras.utils.PyDataset):
        yield from pipeline
        return
    pipeline.on_epoch_begin()
    count = pipeline.num_batches
    order: Iterable[int] = itertools.count() if count is None else range(count)
    if seed and count:
        order = np.random.default_rng(seed).permutation(count).tolist()
    yield from map(pipeline.__getitem__, order)
    pipeline.on_epoch_end()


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
