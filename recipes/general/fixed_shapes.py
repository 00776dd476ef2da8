"""The batches and the noise of `fit`, regrouped into a few large shapes. JAX compiles for each."""

import collections
import functools
import itertools
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from kerasmt.text.noise import ProseNoise
from kerasmt.tokens import batches
from kerasmt.tokens.batches import Batch, SentenceBatches, padded_batch
from kerasmt.tokens.token_ids import Examples, TokenIds

SIDES = ("source_ids", "target_ids")
BATCHES_IN_A_POOL = 60
_SMALL_BATCHES = 8  # go into a large one, which so holds several kinds of noise


def height(width: int, tokens: int) -> int:
    return max(tokens // width // 8, 1) * 8


def in_fixed_shapes(examples: Examples, widths: tuple[int, ...], tokens: int) -> Iterator[Batch]:
    """Every example that fits the widest shape, longest first. Only the last batch has filler."""
    needed = batches.widths(examples)
    rows = np.argsort(-needed, kind="stable")[np.count_nonzero(needed > widths[-1]) :]
    while len(rows):
        width = next(width for width in widths if width >= needed[rows[0]])
        taken, rows = np.split(rows, [height(width, tokens)])
        batch = padded_batch(examples, taken, height(width, tokens))
        yield {
            name: np.pad(values, [(0, 0), (0, width - values.shape[1])])
            for name, values in batch.items()
        }


def _unpadded(token_ids: np.ndarray) -> TokenIds:
    return TokenIds(token_ids[token_ids > 0], np.count_nonzero(token_ids, axis=1))


@dataclass(frozen=True)
class PackedText:
    """What `packing` wrote, as an endless row of pools of batches."""

    folder: Path
    widths: tuple[int, ...]
    tokens: int
    reverse: bool = False

    def pool(self, number: int) -> list[Batch]:
        count = BATCHES_IN_A_POOL * _SMALL_BATCHES
        small = list(map(_small_batches(self).batch, range(number * count, (number + 1) * count)))
        examples = {
            side: TokenIds.concatenate(
                [_unpadded(each[side][each["mask"][:, 0]]) for each in small]
            )
            for side in SIDES
        }
        large = list(in_fixed_shapes(examples, self.widths, self.tokens))
        return [large[at] for at in np.random.default_rng(number).permutation(len(large))]


@functools.cache
def _small_batches(text: PackedText) -> SentenceBatches:
    parts = [np.load(path) for path in sorted(text.folder.glob("ids-*.npz"))]
    examples, pieces = {}, {}
    for side, stored in zip(SIDES, SIDES[::-1] if text.reverse else SIDES, strict=True):
        examples[side] = TokenIds.concatenate(
            [TokenIds(part[f"{stored}.values"], part[f"{stored}.lengths"]) for part in parts]
        )
        pieces[side] = SentencePieceProcessor(model_file=str(text.folder / f"{stored}.model"))
    rows = np.arange(len(examples["target_ids"]))
    noise = ProseNoise(pieces, examples, rows)
    return SentenceBatches(examples, rows, None, text.tokens // _SMALL_BATCHES, noise=noise)


class Prefetcher:
    """Makes pools in other processes from the start, since one core cannot feed a GPU."""

    def __init__(self, make: Callable[[int], list[Batch]], first: int, workers: int) -> None:
        self._workers = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
        self._orders = (self._workers.submit(make, number) for number in itertools.count(first))
        self._waiting = collections.deque(itertools.islice(self._orders, 3 * workers))

    def wait(self) -> None:
        self._waiting[0].result()

    def take(self) -> list[Batch]:
        self._waiting.append(next(self._orders))
        return self._waiting.popleft().result()

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)
