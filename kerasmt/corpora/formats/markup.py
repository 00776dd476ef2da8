"""XML, through lxml. No entity is expanded and no address is opened."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeAlias

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.lines import MAX_LINE_BYTES, check_length, decode, is_utf8

Element: TypeAlias = Any

_MAX_UNIT_BYTES = 10 * MAX_LINE_BYTES
_ROOT = re.compile(
    r"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)\s*)*+<(?:\w+:)?([\w.-]+)",
    re.DOTALL | re.IGNORECASE,
)
# These hold the formatting codes of the original document, not its words.
_PAIRED_CODES = {"bpt", "ept", "it", "ut"}
_PLACEHOLDERS = {"ph", "x"}


def root_name(document: Document) -> str | None:
    """The name of the first element, if the file begins as markup does."""
    start = next(document.blocks(), b"").replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    root = _ROOT.match(start.decode("latin-1"))
    return root[1].lower() if root else None


def name_of(element: Element) -> str:
    """Without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def children(element: Element, name: str) -> list[Element]:
    return [child for child in element if name_of(child) == name]


def first_child(element: Element, name: str) -> Element | None:
    return next(iter(children(element, name)), None)


@contextmanager
def _parsing(
    blocks: Iterable[bytes], name: str, encoding: str, **options: Any
) -> Iterator[tuple[Any, Iterable[bytes]]]:
    """A parser, and what to feed it."""
    from lxml import etree

    # XML declares its own encoding. The option is for a file that declares none, or a wrong one.
    if not is_utf8(encoding):
        blocks = (text.encode() for text in decode(blocks, name, encoding))
        options["encoding"] = "utf-8"
    try:
        yield etree.XMLPullParser(resolve_entities=False, no_network=True, **options), blocks
    except etree.XMLSyntaxError as error:
        _fail(
            name,
            error.lineno or 1,
            f"not well-formed XML ({error.msg.partition(', line')[0].strip()}). Export it again, "
            "or if it is not in the encoding that it declares, pass encoding= or --encoding.",
        )


def parse_xml(blocks: Iterable[bytes], name: str, encoding: str = "utf-8") -> Element:
    """The root of the whole tree."""
    with _parsing(blocks, name, encoding, events=(), strip_cdata=False) as (parser, blocks):
        for block in blocks:
            parser.feed(block)
        return _without_entities(parser.close(), name)


def elements(document: Document, encoding: str, *names: str) -> Iterator[Element]:
    """Each element of those names as it ends. It is then forgotten."""
    unread, line = 0, 1
    with _parsing(document.blocks(), document.name, encoding) as (parser, blocks):
        for block in blocks:
            parser.feed(block)
            if (unread := unread + len(block)) > _MAX_UNIT_BYTES:
                fault = "a unit runs past the limit of 1 MB for a sentence. Split it."
                _fail(document.name, line, fault)
            for _, element in parser.read_events():
                if name_of(element) not in names:
                    continue
                unread, line = 0, element.sourceline
                yield _without_entities(element, document.name)
                if element.getparent() is not None:
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        _without_entities(parser.close(), document.name)


def _without_entities(element: Element, name: str) -> Element:
    """A root must not declare any either."""
    from lxml import etree

    found = [(element.sourceline, entity.name) for entity in element.iter(etree.Entity)]
    if element.getparent() is None and (own := element.getroottree().docinfo.internalDTD):
        found += [(1, entity.name) for entity in own.iterentities()]
    for line, entity in found:
        _fail(name, line, f"the entity {entity!r} is not expanded, for safety. Spell it out.")
    return element


def _fail(name: str, line: int, message: str) -> NoReturn:
    raise CorpusError(f"{name}, line {line:,}: {message}") from None


def segment_text(segment: Element, document: Document, codes: dict[str, str] | None = None) -> str:
    """The words of a TMX or XLIFF segment, with its placeholders and without its formatting.

    `codes` has the placeholders that XLIFF 2 keeps apart, by their ids.
    """
    text = "".join(_pieces(segment, codes or {}))
    text = re.sub(r"(?<=\w)\0+(?=\w)", " ", text).replace("\0", "")
    check_length(text, document.name, segment.sourceline)
    return text


def _pieces(element: Element, codes: dict[str, str]) -> Iterator[str]:
    """NUL, which XML cannot hold, marks a placeholder that has no text, such as a line break."""
    yield element.text or ""
    for child in element:
        if (name := name_of(child)) in _PLACEHOLDERS:
            shown = (child.get(key) for key in ("equiv-text", "equiv", "disp"))
            own = "".join(child.itertext()) or codes.get(child.get("dataRef"))
            is_break = "lb" in (
                child.get("ctype"),
                child.get("type"),
                child.get("subType", "")[-2:],
            )
            number = child.get("id") or child.get("x")
            bare = f"{{{number}}}" if number and not is_break else "\0"
            yield own or next(filter(None, shown), bare)
        elif name and name not in _PAIRED_CODES:
            yield from _pieces(child, codes)
        yield child.tail or ""
