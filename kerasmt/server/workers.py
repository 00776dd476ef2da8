"""A thread for each request, as long as there is room and its client still waits."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

from kerasmt.server import limits
from kerasmt.server.lanes import abandoned

Result = TypeVar("Result")


def too_busy(what: str) -> HTTPException:
    return HTTPException(429, f"Slowdown: {what}. Try again later.", {"Retry-After": "1"})


class Workers:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(limits.REQUESTS)
        self._running = self._long = 0

    async def run(self, work: Callable[[], Result], request: Request, is_long: bool) -> Result:
        """`request` must have been read. A `ValueError` is the client's mistake."""
        if self._running >= limits.REQUESTS or (is_long and self._long >= limits.LONG_REQUESTS):
            raise too_busy("the server's queue is full")
        gone = threading.Event()

        def attended() -> Result:
            abandoned.set(gone)
            return work()

        watcher = asyncio.ensure_future(request.receive())  # only a disconnection is left to come
        watcher.add_done_callback(lambda _: gone.set())
        self._running, self._long = self._running + 1, self._long + is_long
        try:
            return await asyncio.wrap_future(self._threads.submit(attended))
        except ValueError as error:
            raise HTTPException(400, str(error)) from None
        finally:
            self._running, self._long = self._running - 1, self._long - is_long
            watcher.cancel()
