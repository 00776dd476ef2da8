"""Who may use the server: which key, under which host names, and from which pages."""

import logging
import re
import secrets
import traceback
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_ORIGIN = re.compile(r"\*|[a-z][a-z-]*://[^/\s*]+")
_HOST = re.compile(r"(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _host_name(header: str) -> str | None:
    return found[1] if (found := _HOST.fullmatch(header.lower())) else None


@dataclass(frozen=True)
class Access:
    api_key: str | None
    hosts: Collection[str]  # none allows any
    origins: Collection[str]

    def __post_init__(self) -> None:
        if self.api_key is not None and not self.api_key.strip():
            raise ValueError("The API key is blank.")
        if wrong := [each for each in self.hosts if _host_name(each) != each]:
            raise ValueError(f"{wrong[0]!r} is not a host's name, such as mt.example.org.")
        if wrong := [each for each in self.origins if not _ORIGIN.fullmatch(each)]:
            raise ValueError(f"{wrong[0]!r} is not an origin, such as https://example.org.")

    def check_key(self, given: str) -> None:
        if self.api_key and not given:
            raise HTTPException(400, "Please contact the server operator to get an API key.")
        if self.api_key and not secrets.compare_digest(given.encode(), self.api_key.encode()):
            raise HTTPException(403, "Invalid API key.")

    def check_headers(self, headers: Headers) -> None:
        """A foreign page can send a form here, or point a name of its own at this address."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not (name := _host_name(host)) or (self.hosts and name not in self.hosts):
            raise HTTPException(400, "The server does not answer to this Host. See --allow-host.")
        allowed = (None, f"http://{host}", f"https://{host}", *self.origins)
        if origin not in allowed and "*" not in allowed:
            raise HTTPException(403, "The server does not answer this origin. See --allow-origin.")


def refusal(error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


class Guard:
    """Stands round the application. It refuses strangers, and keeps users' text out of the log."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        has_answered = False

        async def send_with_headers(message: Message) -> None:
            nonlocal has_answered
            if message["type"] == "http.response.start":
                has_answered = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._access.check_headers(Headers(scope=scope))
            return await self._app(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None
        except HTTPException as error:
            response = refusal(error)
        except Exception as error:  # its message may quote the text
            frames = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("kerasmt.server").error("%s%s", frames, type(error).__name__)
            response = refusal(HTTPException(500, "The server failed. Its log says where."))
        return None if has_answered else await response(scope, receive, send_with_headers)
