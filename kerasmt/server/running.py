"""Listening, and stopping once the running requests are answered."""

import ipaddress
import logging
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from kerasmt._support.options import check_count, check_flag
from kerasmt.server import limits
from kerasmt.server.access import Access
from kerasmt.server.application import application

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def serve(
    translators: Iterable[Any],
    host: str = "127.0.0.1",
    port: int = 5000,
    *,
    api_key: str | None = None,
    no_api_key: bool = False,
    allow_hosts: Collection[str] = (),
    allow_origins: Collection[str] = (),
    prose: bool | None = None,
) -> None:
    """Answer LibreTranslate's API and serve the page, until SIGTERM or Ctrl-C.

    Args:
        translators: Keras translators, ensembles or exports: one for each pair of `languages`.
        host: The address to listen on. Any but a loopback one needs `api_key` or `no_api_key`.
        port: 0 takes a free one.
        api_key: What clients must send as `api_key`.
        no_api_key: Let anyone who can reach `host` use the server.
        allow_hosts: Names that clients may call the server by, as through a proxy. By default,
            a server on loopback answers only to loopback's names, and any other to all.
        allow_origins: Web pages that may call the server, such as `"https://example.org"`.
        prose: Whether plain text goes through the prose layer. By default it does for a model
            with `prose`. For any other it does if it has several sentences, which might be lost.
    """
    check_count("port", port, most=65535, least=0)
    if prose is not None:
        check_flag("prose", prose)
    family, address = _resolved(host, port)
    is_loopback = ipaddress.ip_address(address[0]).is_loopback
    if api_key is not None and no_api_key:
        raise ValueError("Give --api-key or --no-api-key, not both.")
    if not (is_loopback or api_key or no_api_key):
        raise ValueError(
            f"Other machines may reach {host}. Give --api-key KEY, or --no-api-key to let them in."
        )
    name = f"[{address[0]}]" if family == socket.AF_INET6 else address[0]
    hosts = [*_LOOPBACK_NAMES, name, *map(str.lower, allow_hosts)]
    origins = [each.lower().removesuffix("/") for each in allow_origins]
    access = Access(api_key, hosts if is_loopback or allow_hosts else (), origins)

    with _listening(family, address) as listener:
        server = server_for(application(translators, access, prose))
        with _quiet_exit(server):
            print(f"Serving at http://{name}:{listener.getsockname()[1]}", file=sys.stderr)
            server.run([listener])


def _resolved(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise ValueError(f"{host!r} is not an address of this machine, as 127.0.0.1 is.") from None
    return family, address


def _listening(family: socket.AddressFamily, address: Any) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise OSError(f"Cannot listen on port {address[1]} of {address[0]}: {reason}.") from None
    # Otherwise a response's body waits 40 ms for the client to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(app: ASGIApp) -> uvicorn.Server:
    """It keeps no access log, since some clients put their text and their key in the address."""
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes bad forms
    config = uvicorn.Config(
        app,
        http="h11",  # the other parser has no limit on a request's head
        h11_max_incomplete_event_size=limits.HEAD_BYTES,
        ws="none",
        access_log=False,
        log_level="error",
        server_header=False,
    )
    return uvicorn.Server(config)


@contextmanager
def _quiet_exit(server: uvicorn.Server) -> Iterator[None]:
    """Uvicorn raises SIGTERM again once it has stopped, which would kill the caller."""
    is_main = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGTERM, server.handle_exit) if is_main else None
    try:
        with warnings.catch_warnings(action="ignore"):  # a file's parser may quote it in one
            yield
    finally:
        if is_main:
            signal.signal(signal.SIGTERM, previous)
