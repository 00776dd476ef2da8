"""XML in which text and inline elements mix, as in XLIFF, Android and OpenDocument."""

import copy
import re
from collections.abc import Callable

from kerasmt.corpora.formats.markup import Element
from kerasmt.documents.codes import Codes, Half, Piece

XML_LANG, XML_SPACE = (f"{{http://www.w3.org/XML/1998/namespace}}{n}" for n in ("lang", "space"))

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def coded(element: Element, codes: Codes, code_of: Callable[[Element], str | Half | None]) -> str:
    """`code_of` gives None for a child whose text is to be translated."""
    parts: list[str | Half] = [codes.plain(element.text or "")]
    for child in element:
        code = code_of(child)
        parts.append(codes.pair(child, coded(child, codes, code_of)) if code is None else code)
        parts.append(codes.plain(child.tail or ""))
    return codes.joined(parts)


def safe(text: str) -> str:
    return _NOT_IN_XML.sub("", text)


def fill(parent: Element, pieces: list[str | Piece], take: Callable = copy.deepcopy) -> None:
    """`take` gives the element to put in for one that stays as it is."""
    parent.text, parent[:], last = None, [], None
    for piece in pieces:
        if isinstance(piece, str):
            owner, field = (parent, "text") if last is None else (last, "tail")
            setattr(owner, field, (getattr(owner, field) or "") + safe(piece))
            continue
        like = piece.original
        last = take(like) if piece.inside is None else parent.makeelement(like.tag, like.attrib)
        last.tail = None
        parent.append(last)
        if piece.inside is not None:
            fill(last, piece.inside, take)


def insert_after(element: Element, new: Element) -> None:
    """On a line of its own, if `element` is."""
    before = element.getprevious()
    indent = element.getparent().text if before is None else before.tail
    element.addnext(new)
    new.tail, element.tail = element.tail, indent if indent and indent.isspace() else None


def as_bytes(root: Element) -> bytes:
    from lxml import etree

    tree = root.getroottree()
    standalone = tree.docinfo.standalone or None
    return (
        etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=standalone) + b"\n"
    )
