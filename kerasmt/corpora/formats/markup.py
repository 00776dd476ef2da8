"""XML, through lxml. No entity is expanded and no address is opened."""

import re
from collections.abc import Iterator
from typing import Any, NoReturn, TypeAlias

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.lines import MAX_LINE_BYTES, check_length, decode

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


def elements(
    document: Document, encoding: str, *names: str, keep: bool = False
) -> Iterator[Element]:
    """Each element of those names as it ends. Unless `keep` is true, it is then forgotten."""
    from lxml import etree

    # XML declares its own encoding. The option is for a file that declares none, or a wrong one.
    is_overridden = encoding.lower().replace("_", "-") not in ("utf-8", "utf8")
    blocks = document.blocks()
    if is_overridden:
        blocks = (text.encode() for text in decode(blocks, document.name, encoding))
    parser = etree.XMLPullParser(
        encoding="utf-8" if is_overridden else None,
        resolve_entities=False,
        no_network=True,
        strip_cdata=not keep,
    )
    unread, line = 0, 1
    try:
        for block in blocks:
            parser.feed(block)
            if (unread := unread + len(block)) > _MAX_UNIT_BYTES:
                _fail(
                    document, line, "a unit runs past the limit of 1 MB for a sentence. Split it."
                )
            for _, element in parser.read_events():
                if name_of(element) not in names:
                    continue
                unread, line = 0, element.sourceline
                for entity in element.iter(etree.Entity):
                    _refuse_entity(document, line, entity.name)
                yield element
                if not keep and element.getparent() is not None:
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        declarations = parser.close().getroottree().docinfo.internalDTD
    except etree.XMLSyntaxError as error:
        _fail(
            document,
            error.lineno or line,
            f"not well-formed XML ({error.msg.partition(', line')[0].strip()}). Export it again, "
            "or if it is not in the encoding that it declares, pass encoding= or --encoding.",
        )
    for entity in declarations.iterentities() if declarations else ():
        _refuse_entity(document, 1, entity.name)


def _fail(document: Document, line: int, message: str) -> NoReturn:
    raise CorpusError(f"{document.name}, line {line:,}: {message}") from None


def _refuse_entity(document: Document, line: int, name: str) -> NoReturn:
    _fail(document, line, f"the entity {name!r} is not expanded, for safety. Spell it out.")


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
            bare = f"{{{child.get('id')}}}" if child.get("id") and not is_break else "\0"
            yield own or next(filter(None, shown), bare)
        elif name and name not in _PAIRED_CODES:
            yield from _pieces(child, codes)
        yield child.tail or ""
