"""How a backbone declares what `trace` shows. Outside a trace, `show` does nothing."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from kerasmt.kernels.tensors import Tensor


class Shown(NamedTuple):
    states: Tensor
    gates: Mapping[str, Tensor]
    of_source: bool


_shown: ContextVar[dict[str, Shown] | None] = ContextVar("shown", default=None)


def is_traced() -> bool:
    """Whether `trace` is running this call. Work that is only for `show` can ask first."""
    return _shown.get() is not None


def show(
    name: str, states: Tensor, gates: Mapping[str, Tensor] | None = None, of_source: bool = False
) -> None:
    """Give `trace` some states to show. Call it within a backbone's `call`, outside any loop.

        kerasmt.layers.show("highway", mixed, {"carry": carry})

    Args:
        name: Their key in the trace.
        states: Shape (batch, target length, units).
        gates: Tensors of one shape, (batch, target length, units), by their names.
        of_source: The states have a row for each source token instead, and no gates.
    """
    if (shown := _shown.get()) is None:
        return
    if of_source and gates:
        raise ValueError(f"{name!r} is shown for the source, which takes no gates.")
    shown[name] = Shown(states, gates or {}, of_source)


@contextmanager
def tracing() -> Iterator[dict[str, Shown]]:
    """Collect what this thread shows."""
    shown: dict[str, Shown] = {}
    token = _shown.set(shown)
    try:
        yield shown
    finally:
        _shown.reset(token)
