"""A request's fields, from JSON, a form or the query string, read only as far as the limits."""

import asyncio
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from kerasmt.server import limits
from kerasmt.server.messages import FileRequest, Question

Asked = TypeVar("Asked", bound=Question)

_MOST_FIELDS = 2 * limits.TEXTS
_FORM_BYTES = 100_000  # beside a file


async def read(request: Request, kind: type[Asked]) -> Asked:
    most = limits.FILE_BYTES + _FORM_BYTES if kind is FileRequest else limits.BODY_BYTES
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            fields = _query_fields(request.scope["query_string"])
            fields |= await _body_fields(_limited(request, most))
        given = {name: value for name, value in fields.items() if value is not None}
        return msgspec.convert(given, kind, strict=False)
    except TimeoutError:
        raise HTTPException(408, f"The request took over {limits.BODY_SECONDS} seconds.") from None
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise HTTPException(400, f"Invalid request: {error}") from None


def _limited(request: Request, most: int) -> Request:
    too_large = HTTPException(413, f"The request passes the limit of {most // 10**6} MB.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        if (size := size + len(message.get("body", b""))) > most:
            raise too_large
        return message

    return Request(request.scope, receive)


async def _body_fields(request: Request) -> dict[str, Any]:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        async with request.form(max_files=1, max_fields=_MOST_FIELDS) as form:
            texts = [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
            if not isinstance(file := form.get("file"), UploadFile):
                return _form_fields(texts)
            return {"filename": file.filename} | _form_fields(texts) | {"file": await file.read()}
    body = await request.body()
    if body and media_type.endswith("json"):
        return msgspec.json.decode(body, type=dict)
    return _query_fields(body)


def _query_fields(query: bytes) -> dict[str, Any]:
    """Starlette would read the unescaped "é" of `curl -d q=été` as Latin-1."""
    pairs = parse_qsl(
        query.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS
    )
    return _form_fields(pairs)


def _form_fields(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    """A field that comes several times is a list. An empty one is unset, unless it is a text."""
    lists: dict[str, list[Any]] = {}
    for name, text in pairs:
        if not text and name != "q":
            continue
        value = text.replace("\r\n", "\n").replace("\r", "\n")
        lists.setdefault(name, []).append(
            msgspec.json.decode(value) if name == "glossary" else value
        )
    return {
        name: values if len(values) > 1 or name == "columns" else values[0]
        for name, values in lists.items()
    }
