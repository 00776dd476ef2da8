"""Translated files, kept for a while under names that cannot be guessed."""

import asyncio
import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from kerasmt.server import limits
from kerasmt.server.workers import too_busy


class _Download(NamedTuple):
    filename: str
    size: int


class Downloads:
    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="kerasmt-")  # for this user alone
        self.folder = Path(self._temporary.name)
        self._kept: dict[str, _Download] = {}

    def check_room(self) -> None:
        size = sum(each.size for each in self._kept.values())
        if len(self._kept) >= limits.DOWNLOADS or size >= limits.DOWNLOAD_BYTES:
            raise too_busy("too many translated files are waiting to expire")

    def keep(self, path: Path) -> str:
        """Take the file at `path`, and return its name for `response`."""
        name = secrets.token_urlsafe(24) + path.suffix
        self._kept[name] = _Download(path.name, path.rename(self.folder / name).stat().st_size)
        asyncio.get_running_loop().call_later(limits.DOWNLOAD_SECONDS, self._expire, name)
        return name

    def response(self, name: str) -> FileResponse:
        if name not in self._kept:
            raise HTTPException(404, "There is no such file. It may have expired.")
        # As an attachment of no type, a translated page cannot run as a page of this server.
        filename, media_type = self._kept[name].filename, "application/octet-stream"
        return FileResponse(self.folder / name, media_type=media_type, filename=filename)

    def close(self) -> None:
        self._temporary.cleanup()

    def _expire(self, name: str) -> None:
        del self._kept[name]
        (self.folder / name).unlink(missing_ok=True)
