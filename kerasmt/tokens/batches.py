"""Batches as a pure function of the token ids, the seed and the step.

So a resumed run sees what an unbroken one would have seen, and replicas agree without talking.
"""

import bisect
import functools
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from kerasmt.corpora import CorpusError
from kerasmt.tokens.token_ids import Examples, Ints, TokenIds

Batch = dict[str, Any]
Noise = Callable[[Examples, Ints, str], Examples | None]

# Kernels are compiled for each shape, so batches come in few sizes: 1, 2, 3, 4, 6, 8, 12, ...
_SIZES = sorted({1, *(base << power for base in (2, 3) for power in range(24))})
_NARROWEST = 8


def widths(examples: Examples) -> Ints:
    """The columns that each example needs: its longer side and the end symbol."""
    return functools.reduce(np.maximum, [side.lengths for side in examples.values()]) + 1


def cut_by_tokens(sizes: Ints, budget: int, most: int | None = None) -> list[int]:
    """Boundaries of batches that have at most `budget` padded tokens, or else one sentence."""
    boundaries = [0]
    while (start := boundaries[-1]) < len(sizes):
        room = min(max(budget // int(sizes[start]), 1), most or budget)
        index = bisect.bisect_right(_SIZES, room) - 1
        while index and _SIZES[index] * int(sizes[start : start + _SIZES[index]].max()) > budget:
            index -= 1
        boundaries.append(min(start + _SIZES[index], len(sizes)))
    return boundaries


def by_length(sizes: Ints, budget: int, most: int | None = None) -> Iterator[Ints]:
    """The row numbers of each batch, for work whose order does not matter."""
    order = np.argsort(sizes, kind="stable")
    if len(order):
        yield from np.split(order, cut_by_tokens(sizes[order], budget, most)[1:-1])


class Batches(Protocol):
    """A batch has a backbone's inputs, the `mask` of real targets, and perhaps a weight a row."""

    steps_per_epoch: int
    seed: int

    def batch(self, step: int, multiple: int = 1) -> Batch:
        """Its rows are a multiple of `multiple`, so that replicas can share them."""


def padded_batch(
    examples: Examples, rows: Ints, size: int, weights: np.ndarray | None = None
) -> Batch:
    """These examples, and filler rows up to `size`, which the mask leaves out."""
    filled = np.concatenate([rows, np.full(size - len(rows), rows[0])])
    batch = {name: side.padded(filled) for name, side in examples.items()}
    counted = (examples["target_ids"].lengths[filled] + 1) * (np.arange(size) < len(rows))
    batch["mask"] = np.arange(batch["target_ids"].shape[1]) < counted[:, None]
    return batch if weights is None else batch | {"weights": weights[filled].astype(np.float32)}


def with_noise(
    noise: Noise | None, examples: Examples, rows: Ints, weights: np.ndarray | None, seed: str
) -> tuple[Examples, Ints, np.ndarray | None]:
    noisy = noise and noise(examples, rows, seed)
    # Two sentences that are joined have no one weight.
    if not noisy or (weights is not None and len(noisy["target_ids"]) != len(rows)):
        return examples, rows, weights
    return noisy, np.arange(len(noisy["target_ids"])), None if weights is None else weights[rows]


def in_few_widths(batch: Batch) -> Batch:
    """With every side padded to the same one of few widths, for a backend that compiles each."""
    if "previous_ids" in batch:  # padding would reach the state that is carried over
        return batch
    widest = max(each.shape[1] for each in batch.values() if each.ndim > 1)
    width = filled_size(max(widest, _NARROWEST), 1)
    return {
        name: np.pad(each, [(0, 0), (0, width - each.shape[1])]) if each.ndim > 1 else each
        for name, each in batch.items()
    }


def filled_size(count: int, multiple: int, most: int | None = None) -> int:
    """One of few numbers of rows that holds `count`."""
    full = _SIZES[bisect.bisect_left(_SIZES, count)]
    return -(-min(full, most or full) // multiple) * multiple


def trainable_rows(examples: Examples, max_length: int) -> tuple[Ints, Counter[str]]:
    """The examples that are neither blank nor too long, and a count of the rest by reason."""
    blank = np.logical_or.reduce([side.lengths == 0 for side in examples.values()])
    too_long = ~blank & (widths(examples) - 1 > max_length)
    skipped = {
        "blank": int(blank.sum()),
        f"longer than max_length={max_length}": int(too_long.sum()),
    }
    return np.flatnonzero(~blank & ~too_long), Counter(skipped)


def report_skipped(skipped: Counter[str], kept: int) -> None:
    reasons = " and ".join(f"{count:,} {reason}" for reason, count in skipped.items())
    if not kept:
        raise CorpusError(f"Nothing is left to train on, with {reasons}.")
    if skipped.total():
        message = f"Skipped {skipped.total():,} of {skipped.total() + kept:,} examples: {reasons}."
        warnings.warn(message, stacklevel=4)


class SentenceBatches:
    """Sentences of like length, in an order that is drawn afresh for each epoch.

    Args:
        examples: The token ids.
        rows: The examples to use.
        batch_size: Sentences in a batch, if `batch_tokens` is None.
        batch_tokens: The most tokens in a batch, padding counted.
        seed: Chooses the order.
        shuffle: If false, the examples stay in their order and are not bucketed.
        noise: Given the examples, a batch's rows and a seed, returns changed examples or None.
        weights: Multiply each example's loss.
    """

    def __init__(
        self,
        examples: Examples,
        rows: Ints,
        batch_size: int | None = None,
        batch_tokens: int | None = None,
        seed: int = 0,
        shuffle: bool = True,
        noise: Noise | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        self.examples, self.seed, self._noise = examples, seed, noise
        self._weights = weights
        self._rows, self._batch_size, self._shuffle = rows.astype(np.int32), batch_size, shuffle
        self._sizes = widths(examples)[rows].astype(np.int16)
        if batch_tokens:
            in_order = np.sort(self._sizes) if shuffle else self._sizes
            self._boundaries = cut_by_tokens(in_order, batch_tokens)
        else:
            self._boundaries = [*range(0, len(rows), batch_size or 1), len(rows)]
        self.steps_per_epoch = len(self._boundaries) - 1
        self._plans: dict[tuple[int, int], tuple[Ints, Ints]] = {}

    def _draw_plan(self, seed: int, epoch: int) -> tuple[Ints, Ints]:
        """The order of the examples, and of the batches that are cut from it."""
        if not self._shuffle:
            return self._rows, np.arange(self.steps_per_epoch)
        random = np.random.default_rng([seed, epoch])
        mixed = random.permutation(np.arange(len(self._rows), dtype=np.int32))
        order = mixed[np.argsort(self._sizes[mixed], kind="stable")]
        return self._rows[order], random.permutation(self.steps_per_epoch)

    def rows(self, step: int) -> Ints:
        epoch, position = divmod(step, self.steps_per_epoch)
        plan = self._plans.get((self.seed, epoch)) or self._draw_plan(self.seed, epoch)
        self._plans, (order, batches) = {(self.seed, epoch): plan}, plan
        return order[self._boundaries[batches[position]] : self._boundaries[batches[position] + 1]]

    def batch(self, step: int, multiple: int = 1) -> Batch:
        examples, rows, weights = with_noise(
            self._noise, self.examples, self.rows(step), self._weights, f"{self.seed} {step}"
        )
        return padded_batch(
            examples, rows, filled_size(len(rows), multiple, self._batch_size), weights
        )


class RunningTextBatches:
    """The text as `streams` long rows, read a window at a time, for a state that is carried over.

    With `shuffle`, each epoch cuts the rows at other places.
    """

    def __init__(
        self, text: TokenIds, streams: int, window: int, seed: int = 0, shuffle: bool = False
    ) -> None:
        self._ids = text.stream()
        self.streams = min(streams, len(self._ids))
        self.seed, self._window, self._shuffle = seed, window, shuffle
        self._row_length = -(-len(self._ids) // self.streams)
        self.steps_per_epoch = -(-self._row_length // window)

    def batch(self, step: int, multiple: int = 1) -> Batch:
        epoch, position = divmod(step, self.steps_per_epoch)
        total = len(self._ids)
        shift = np.random.default_rng([self.seed, epoch]).integers(total) if self._shuffle else 0
        first = position * self._window
        columns = np.arange(first, min(first + self._window, self._row_length))
        places = np.arange(self.streams)[:, None] * self._row_length + columns
        mask = places < total
        # The text closes with an end symbol, so wrapping round gives the first token its start.
        return {
            "previous_ids": self._ids[(places + shift - 1) % total],
            "target_ids": self._ids[(places + shift) % total],
            "mask": mask,
        }
