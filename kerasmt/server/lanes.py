"""Sharing the processor: short calls to a model are merged, and long ones take turns."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from starlette.requests import ClientDisconnect

from kerasmt.server.limits import SHORT_CHARACTERS

Row: TypeAlias = tuple[Any, ...]  # a source sentence, and what goes with it
Work: TypeAlias = Callable[[Sequence[Row]], Sequence[Any]]  # a result for each row

# Set when the client of the current request has gone.
abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)

_BATCHES_AT_ONCE = 2  # so that one is computed while the other's clients are answered
_MOST_ROWS = 64  # in a batch, or a turn
_PATIENCE = 0.25  # as a share of the last batch's time


class _Call(NamedTuple):
    work: Work
    rows: Sequence[Row]
    results: Future[Sequence[Any]]


class ShortLane:
    """Calls of equal `work` that wait are run as one.

    Busy clients ask again as soon as they are answered, but a few at a time. So the next batch
    waits a moment for its share of them. A client that is alone never waits.
    """

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_BATCHES_AT_ONCE)
        self._changed = threading.Condition()
        self._waiting: list[_Call] = []
        self._calls = 0  # waiting or running
        self._share, self._deadline = 1, 0.0

    def run(self, work: Work, rows: Sequence[Row]) -> Sequence[Any]:
        call = _Call(work, rows, Future())
        with self._changed:
            self._waiting.append(call)
            self._calls += 1
            self._changed.notify_all()
        self._threads.submit(self._run_a_batch)
        return call.results.result()

    def _run_a_batch(self) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: not 0 < len(self._waiting) < self._share, self._deadline - time.monotonic()
            )
            if not (batch := self._take()):  # an earlier batch has taken this one's call
                return
        start = time.monotonic()
        outcomes = _outcomes(batch)
        with self._changed:
            self._share = math.ceil(self._calls / _BATCHES_AT_ONCE)
            self._deadline = max(
                self._deadline, (now := time.monotonic()) + _PATIENCE * (now - start)
            )
            self._calls -= len(batch)
        for call, outcome in zip(batch, outcomes, strict=True):
            is_fault = isinstance(outcome, Exception)
            (call.results.set_exception if is_fault else call.results.set_result)(outcome)

    def _take(self) -> list[_Call]:
        """The oldest call, with others of its kind."""
        batch, others, rows = list[_Call](), [], 0
        most = max(self._share, math.ceil(self._calls / _BATCHES_AT_ONCE))
        for call in self._waiting:
            if call.work == self._waiting[0].work and len(batch) < most and rows < _MOST_ROWS:
                batch.append(call)
                rows += len(call.rows)
            else:
                others.append(call)
        self._waiting = others
        return batch


def _outcomes(batch: list[_Call]) -> list[Any]:
    """Each call's results, or its error. One call's fault must not fail the others."""
    try:
        results = iter(batch[0].work([row for call in batch for row in call.rows]))
        return [[next(results) for _ in call.rows] for call in batch]
    except Exception as error:
        return [error] if len(batch) == 1 else [_outcomes([call])[0] for call in batch]


class Lanes:
    """Each lane has threads of its own, so that a short call never waits for a long one."""

    def __init__(self) -> None:
        self._short, self._long = ShortLane(), ThreadPoolExecutor(1)

    def run(self, work: Work, rows: Sequence[Row], may_regroup: bool) -> Sequence[Any]:
        if len(rows) <= _MOST_ROWS and sum(len(row[0]) for row in rows) <= SHORT_CHARACTERS:
            return self._short.run(
                work if may_regroup else partial(work), rows
            )  # equal to no other
        if not may_regroup:
            return self._turn(work, rows)
        order = sorted(range(len(rows)), key=lambda at: len(rows[at][0]))
        found: dict[int, Any] = {}
        for start in range(0, len(order), _MOST_ROWS):
            part = order[start : start + _MOST_ROWS]
            found.update(zip(part, self._turn(work, [rows[at] for at in part]), strict=True))
        return [found[at] for at in range(len(rows))]

    def _turn(self, work: Work, rows: Sequence[Row]) -> Sequence[Any]:
        if (event := abandoned.get()) and event.is_set():
            raise ClientDisconnect
        return self._long.submit(work, rows).result()
