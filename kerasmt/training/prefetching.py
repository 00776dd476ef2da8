"""Making the next batches while the model works on this one."""

import collections
import itertools
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import loky

from kerasmt.tokens.batches import Batch, Batches

# Workers take seconds to start, so they do only once the model has waited this long,
_PATIENCE = 2.0
_IDLE_SHARE = 0.2  # and for this share of the time.
_MOST_WORKERS = 6
_CORES_FOR_THE_MODEL = 2
_BATCHES_FOR_A_WORKER = 4

_adopted: Batches  # in a worker


def one_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch


def made_ahead(batches: Batches, first: int, multiple: int) -> Iterator[Batch]:
    """Those of every step from `first` on: by a thread or, if it is too slow, by processes."""
    workers = min(loky.cpu_count() - _CORES_FOR_THE_MODEL, _MOST_WORKERS)
    by_a_thread = one_ahead(batches.batch(step, multiple) for step in itertools.count(first))
    start, waited = time.monotonic(), 0.0
    while workers < 2 or waited <= max(_PATIENCE, _IDLE_SHARE * (time.monotonic() - start)):
        asked = time.monotonic()
        batch = next(by_a_thread)
        waited, first = waited + time.monotonic() - asked, first + 1
        yield batch
    yield from _by_workers(batches, first, multiple, workers)


def _by_workers(batches: Batches, first: int, multiple: int, workers: int) -> Iterator[Batch]:
    """Unlike `multiprocessing`'s, loky's workers do not run the user's script again."""
    pool = loky.ProcessPoolExecutor(workers, initializer=_adopt, initargs=(batches,))
    orders = (pool.submit(_batch, step, multiple) for step in itertools.count(first))
    try:
        waiting = collections.deque(itertools.islice(orders, _BATCHES_FOR_A_WORKER * workers))
        for order in orders:
            waiting.append(order)
            yield waiting.popleft().result()
    finally:
        pool.shutdown(kill_workers=True)


def _adopt(batches: Batches) -> None:
    global _adopted
    _adopted = batches
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the run, which saves and stops


def _batch(step: int, multiple: int) -> Batch:
    return _adopted.batch(step, multiple)
