"""The OpenAPI description, from the docstrings and the annotations of the API's methods."""

import inspect
from collections.abc import Sequence
from typing import Any, get_type_hints

import msgspec
from starlette.responses import FileResponse
from starlette.routing import Route

from kerasmt.server.messages import FileRequest, Refusal

_JSON, _FORM = "application/json", "application/x-www-form-urlencoded"
_REFUSALS = {
    "400": "The request is wrong or passes a limit, or lacks the key.",
    "403": "The key or the origin is refused.",
    "404": "There is no such file.",
    "408": "The body came too slowly.",
    "413": "The body is too large.",
    "429": "The queue is full.",
}


def description(routes: Sequence[Route]) -> dict[str, Any]:
    schemas: dict[str, Any] = {}

    def content(kind: Any, *media_types: str) -> dict[str, Any]:
        (schema,), used = msgspec.json.schema_components(
            [kind], ref_template="#/components/schemas/{name}"
        )
        schemas.update(used)
        return {"content": {each: {"schema": schema} for each in media_types}}

    def operation(route: Route) -> dict[str, Any]:
        hints = get_type_hints(route.endpoint)
        answer = {} if hints["return"] is FileResponse else content(hints["return"], _JSON)
        responses = {"200": {"description": "Done.", **answer}} | {
            status: {"description": reason, **content(Refusal, _JSON)}
            for status, reason in _REFUSALS.items()
        }
        found = {"operationId": route.name, "summary": inspect.getdoc(route.endpoint)}
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in route.param_convertors
        ]
        if (asked := hints.get("asked")) is None:
            return {"get": found | {"parameters": parameters, "responses": responses}}
        media_types = ["multipart/form-data"] if asked is FileRequest else [_JSON, _FORM]
        body = {"required": True, **content(asked, *media_types)}
        return {"post": found | {"requestBody": body, "responses": responses}}

    paths = {route.path: operation(route) for route in routes}
    schemas[FileRequest.__name__]["properties"]["file"] = {"type": "string", "format": "binary"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "kerasmt", "version": "1"},
        "paths": paths,
        "components": {"schemas": schemas},
    }
