"""Where a run's batches come from: a corpus, or a pipeline that is read afresh in each pass."""

import io
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kerasmt._support.options import check_count
from kerasmt.corpora import CorpusError
from kerasmt.text.preprocessor import Preprocessor
from kerasmt.tokens.batches import (
    Batch,
    Batches,
    Noise,
    RunningTextBatches,
    SentenceBatches,
    filled_size,
    padded_batch,
    report_skipped,
    trainable_rows,
    with_noise,
)
from kerasmt.tokens.token_ids import Examples, Ints, TokenIds, check_lengths
from kerasmt.tokens.tokenizing import tokenize_corpus
from kerasmt.training.devices import Devices
from kerasmt.training.elements import Columns
from kerasmt.training.inputs import Data
from kerasmt.training.noise import noise_for
from kerasmt.training.pipelines import columns_of, count_of
from kerasmt.training.prefetching import made_ahead, one_ahead
from kerasmt.training.recipe import suitable_batch_tokens

_EVALUATION_TOKENS = 2048
_TYPICAL_EXAMPLES, _TYPICAL_TOKENS = 16_000, 16
_BATCHES_IN_A_POOL = 32
_FEW_ROWS, _OFTEN = 16, 2
_WINDOW = 32  # steps of truncated backpropagation
_VALIDATION_STREAMS = 16


@dataclass(frozen=True)
class Batching:
    """How a feed cuts its batches.

    Attributes:
        size: Sentences in a batch.
        tokens: Padded tokens in a batch. With neither, a pipeline's own batches stay.
        steps: Read no further ahead than this many batches.
        training: Skip what is blank or too long, and add any noise.
        parts: This many batches are joined, for one update.
    """

    size: int | None = None
    tokens: int | None = None
    steps: int | None = None
    training: bool = False
    shuffle: bool = False
    seed: int = 0
    parts: int = 1

    def __post_init__(self) -> None:
        if None not in (self.size, self.tokens):
            raise ValueError("Give batch_size or batch_tokens, not both.")
        for name, value in {"batch_size": self.size, "batch_tokens": self.tokens}.items():
            if value is not None:
                check_count(name, value)

    def sizes(self, corpus_tokens: float) -> tuple[int | None, int | None]:
        """The sentences or else the tokens that an update has, in a corpus of this size."""
        if self.size:
            return self.size * self.parts, None
        default = suitable_batch_tokens(corpus_tokens) if self.training else _EVALUATION_TOKENS
        return None, (self.tokens or default) * self.parts

    def rows(self, examples: Examples, max_length: int) -> tuple[Ints, Counter[str]]:
        """The examples to use, and a count of the rest by reason."""
        if self.training:
            return trainable_rows(examples, max_length)
        return np.arange(len(check_lengths(examples)["target_ids"])), Counter()

    def noise(self, preprocessor: Preprocessor, examples: Examples, rows: Ints) -> Noise | None:
        if not self.training:
            return None
        tokenizers: dict[str, Any] = preprocessor.tokenizers()
        return noise_for(tokenizers, examples, rows)


class CorpusFeed:
    """Any step's batch can be made at any time, on any worker."""

    def __init__(self, data: Data, batches: Batches, batching: Batching, multiple: int) -> None:
        self.data, self.batches, self.batching, self._multiple = data, batches, batching, multiple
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
        return made_ahead(self.batches, step, self._multiple)


class PipelineFeed:
    """A pipeline's own batches stay. Single examples are batched by length, a few at a time.

    `steps_per_pass` is an estimate until a pass has ended, or None if there is nothing to go by.
    """

    def __init__(
        self, source: Any, preprocessor: Preprocessor, batching: Batching, devices: Devices
    ) -> None:
        self.source, self.preprocessor, self.seed = source, preprocessor, batching.seed
        self._batching, self._devices = batching, devices
        self._multiple = devices.replicas * batching.parts
        examples = count if 0 < (count := count_of(source)) < math.inf else _TYPICAL_EXAMPLES
        self._size, self._tokens = batching.sizes(_TYPICAL_TOKENS * examples)
        rows = self._size or max((self._tokens or 0) // _TYPICAL_TOKENS, 1)
        self._pool_size = rows * min(_BATCHES_IN_A_POOL, batching.steps or _BATCHES_IN_A_POOL)
        self.steps_per_pass: int | None = None
        self._passes = 0
        self._noise: Noise | None = None
        self._row_counts: Counter[int] = Counter()

    def one_pass(self, number: int = 0) -> Iterator[Batch]:
        batches = one_ahead(self._read(number) if self._devices.is_chief else iter(()))
        return self._from_chief(batches) if self._devices.has_workers else batches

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
        sides, elements = len(self.preprocessor.tokenizers()), count_of(self.source)
        seed = [self.seed, number] if self._batching.shuffle else None
        pools = self._pools(columns_of(self.source, sides, seed, self._pool_size))
        skipped: Counter[str] = Counter()
        self._row_counts.clear()
        read = kept = steps = 0
        for index, (pool, is_last) in enumerate(pools):
            joined = Columns.joined(pool)
            examples = joined.examples(self.preprocessor)
            rows, reasons = self._batching.rows(examples, self.preprocessor.max_length)
            weights = None if joined.weights is None else np.array(joined.weights)
            cut = self._as_it_is if self._keeps(pool[0]) else self._by_length
            if len(rows) and not self._noise:
                self._noise = self._batching.noise(self.preprocessor, examples, rows)
            batches = cut(examples, rows, weights, number, index) if len(rows) else []
            read, kept, steps = read + len(pool), kept + len(rows), steps + len(batches)
            skipped.update(reasons)
            if is_last or 0 < elements < math.inf:
                self.steps_per_pass = max(round(steps * (1 if is_last else elements / read)), 1)
            yield from batches
        self.steps_per_pass = steps or self.steps_per_pass
        self._passes += 1
        if self._passes == 1:
            if not read:
                raise CorpusError("The data set is empty.")
            report_skipped(skipped, kept)

    def _keeps(self, element: Columns) -> bool:
        return element.is_batch and not (self._batching.size or self._batching.tokens)

    def _pools(self, columns: Iterable[Columns]) -> Iterator[tuple[list[Columns], bool]]:
        """Elements that are batched together, and whether no more follow them."""
        pool, size = [], 0
        for element in columns:
            pool.append(element)
            size += element.size
            if (
                len(pool) == self._batching.parts
                if self._keeps(element)
                else size >= self._pool_size
            ):
                yield pool, False
                pool, size = [], 0
        if pool:
            yield pool, True

    def _as_it_is(
        self, examples: Examples, rows: Ints, weights: np.ndarray | None, number: int, pool: int
    ) -> list[Batch]:
        seed = f"{self.seed} {number} {pool}"
        examples, rows, weights = with_noise(self._noise, examples, rows, weights, seed)
        # Each number of rows costs a compilation, so filler is the cheaper way for a rare one.
        count, counts = len(examples["target_ids"]), self._row_counts
        is_usual = count <= _FEW_ROWS or not counts or counts[count] >= _OFTEN
        counts[count] += 1 if counts else _OFTEN
        size = filled_size(len(rows), self._multiple, count if is_usual else None)
        return [padded_batch(examples, rows, size, weights)]

    def _by_length(
        self, examples: Examples, rows: Ints, weights: np.ndarray | None, number: int, pool: int
    ) -> list[Batch]:
        shuffle, seed = self._batching.shuffle or not self._batching.training, self.seed + pool
        cut = SentenceBatches(
            examples, rows, self._size, self._tokens, seed, shuffle, self._noise, weights
        )
        first = number * cut.steps_per_epoch
        return [cut.batch(first + step, self._multiple) for step in range(cut.steps_per_epoch)]

    def _from_chief(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """A random pipeline would give each worker other batches, so only the chief reads it."""

        def packed() -> bytes:
            file = io.BytesIO()
            if (batch := next(batches, None)) is not None:
                np.savez(file, steps_per_pass=self.steps_per_pass or 0, **batch)
            return file.getvalue()

        while data := self._devices.from_chief(packed):
            batch = dict(np.load(io.BytesIO(data)))
            self.steps_per_pass = int(batch.pop("steps_per_pass")) or None
            yield batch


Feed = CorpusFeed | PipelineFeed


def _streams(text: TokenIds, batching: Batching) -> Batches:
    tokens = int(text.lengths.sum())
    if batching.training:
        budget = batching.tokens or suitable_batch_tokens(tokens + len(text)) // 2
        streams = batching.size or max(budget // _WINDOW, 1)
        return RunningTextBatches(text, streams, _WINDOW, batching.seed, batching.shuffle)
    # Each stream starts from a blank state, so a short text is read as one.
    streams = batching.size or min(tokens // 4000 + 1, _VALIDATION_STREAMS)
    return RunningTextBatches(text, streams, 4 * _WINDOW)


def _sentences(
    examples: Examples, weights: np.ndarray | None, preprocessor: Preprocessor, batching: Batching
) -> Batches:
    rows, skipped = batching.rows(examples, preprocessor.max_length)
    report_skipped(skipped, len(rows))
    sizes = batching.sizes(
        int(examples["target_ids"].lengths[rows].sum(dtype=np.int64)) + len(rows)
    )
    noise = batching.noise(preprocessor, examples, rows)
    shuffle = batching.shuffle or not batching.training
    return SentenceBatches(examples, rows, *sizes, batching.seed, shuffle, noise, weights)


def feed_of(task: Any, data: Data, batching: Batching, verbose: bool = False) -> Feed:
    """The batches of any input, for this task."""
    preprocessor, devices = task.preprocessor, task.trainer.devices
    if not data.is_corpus:
        return PipelineFeed(data.source, preprocessor, batching, devices)
    examples = tokenize_corpus(preprocessor.tokenizers(), data.source, verbose)
    if task.running_text:
        batches = _streams(examples["target_ids"], batching)
    else:
        batches = _sentences(examples, data.weights, preprocessor, batching)
    return CorpusFeed(data, batches, batching, devices.replicas * batching.parts)
