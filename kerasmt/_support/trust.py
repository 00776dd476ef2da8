"""Refusing a stored file that is damaged, or whose format is too new."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def check_format(found: Any, newest: int, name: str) -> None:
    if not isinstance(found, int):
        raise ValueError(
            f"{name} is damaged, or is another kind of file: it has no format version."
        )
    if not 1 <= found <= newest:
        raise ValueError(
            f"{name} has format version {found!r}, and this kerasmt reads up to version {newest}. "
            "Upgrade kerasmt."
        )


@contextmanager
def naming_damage(path: str | os.PathLike[str], fault: str = "is damaged") -> Iterator[None]:
    """Libraries raise errors of every kind for a damaged file, and seldom say which file it is."""
    try:
        yield
    except (MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        cause: BaseException = error
        while (inner := cause.__cause__ or cause.__context__) is not None:
            cause = inner
        reason = (str(cause).strip() or type(cause).__name__).splitlines()[0][:200]
        raise ValueError(f"{path} {fault}: {reason}") from error
