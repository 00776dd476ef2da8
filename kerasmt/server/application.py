"""The API, its description and the page, as one ASGI application."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from kerasmt.documents.translator import TextTranslator
from kerasmt.server import openapi, reading
from kerasmt.server.access import Access, Guard, refusal
from kerasmt.server.api import Api
from kerasmt.server.batching import Batched
from kerasmt.server.lanes import Lanes
from kerasmt.server.pairs import Pairs

_PAGE = Path(__file__).parent / "page"


def _route(path: str, method: Callable[..., Awaitable[Any]], access: Access) -> Route:
    kind = get_type_hints(method).get("asked")

    @functools.wraps(method)
    async def endpoint(request: Request) -> Response:
        if kind:
            asked = await reading.read(request, kind)
            access.check_key(asked.api_key)
        answer = await (method(request, asked) if kind else method(request))
        if isinstance(answer, Response):
            return answer
        return Response(msgspec.json.encode(answer), media_type="application/json")

    return Route(path, endpoint, methods=["POST" if kind else "GET"])


def _warmed_up(translators: Iterable[TextTranslator]) -> Iterable[TextTranslator]:
    """A first call loads the languages' rules and traces a Keras model. No client should wait."""
    for translator in translators:
        if not isinstance(translator, TextTranslator):
            raise ValueError(f"Only a translator can be served, not a {type(translator).__name__}.")
        translator.translate("It is 5 km.", details=True)
        yield translator


def application(
    translators: Iterable[TextTranslator], access: Access, prose: bool | None = None
) -> ASGIApp:
    lanes = Lanes()
    pairs = Pairs(Batched(each, lanes, prose) for each in _warmed_up(translators))
    api = Api(pairs, needs_key=bool(access.api_key))
    methods: dict[str, Callable[..., Awaitable[Any]]] = {
        "/translate": api.translate,
        "/detect": api.detect,
        "/align": api.align,
        "/translate_file": api.translate_file,
        "/download_file/{name}": api.download_file,
        "/languages": api.languages,
        "/frontend/settings": api.settings,
        "/health": api.health,
    }
    routes = [_route(path, method, access) for path, method in methods.items()]
    description = openapi.description(routes)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        api.downloads.close()

    async def refuse(_: Request, error: Any) -> Response:
        return refusal(error)

    app = Starlette(
        routes=[
            *routes,
            Route("/openapi.json", lambda _: JSONResponse(description)),
            Route("/", lambda _: FileResponse(_PAGE / "index.html")),
            Mount("/page", StaticFiles(directory=_PAGE)),
        ],
        exception_handlers={HTTPException: refuse},
        lifespan=lifespan,
    )
    app.add_middleware(CORSMiddleware, access.origins, ["GET", "POST"], ["Authorization"])
    app.add_middleware(Guard, access)  # the last is the outermost
    return app
