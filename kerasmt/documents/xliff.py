"""XLIFF 1.2 and 2. Inline elements go through translation as tags and placeholders."""

import copy
import re
import warnings
from pathlib import Path

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.catalogues import language_in_name
from kerasmt.corpora.formats.markup import Element, children, first_child, name_of, root_name
from kerasmt.corpora.formats.xliff import FOR_REVIEW, XliffSegment, marked_sentences, read_segments
from kerasmt.documents.passages import Opened, Passage

_HOLD_WORDS = ("g", "pc", "mrk")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _as_text(element: Element, inline: list[Element]) -> str:
    text = element.text or ""
    for child in element:
        number = len(inline)
        inline.append(child)
        is_protected = child.get("translate") == "no" or child.get("mtype") == "protected"
        if name_of(child) in _HOLD_WORDS and not is_protected:
            text += f"<xliff-{number}>{_as_text(child, inline)}</xliff-{number}>"
        elif name_of(child) in ("ph", "x", "mrk") and "_TAG" not in child.get("id", ""):
            text += f"{{xliff-{number}}}"
        else:  # half of a pair of codes, which must keep its order
            text += f"<xliff-{number}/>"
        text += child.tail or ""
    return text


def _fill(target: Element, text: str, inline: list[Element]) -> None:
    parent = target
    for index, piece in enumerate(re.split(r"([<{]/?xliff-\d+(?:/?>|\}))", text)):
        if index % 2 == 0:
            owner, field = (parent[-1], "tail") if len(parent) else (parent, "text")
            setattr(owner, field, _NOT_IN_XML.sub("", piece))
        elif piece.startswith("</"):
            parent = parent.getparent()
        else:
            original = inline[int(re.sub(r"\D", "", piece))]
            if piece.endswith(("/>", "}")):
                parent.append(copy.deepcopy(original))
            else:
                parent.append(parent.makeelement(original.tag, original.attrib))
                parent = parent[-1]


def _target_for_review(unit: Element) -> Element:
    target = first_child(unit, "target")
    if target is None:
        (source, *_), marked = children(unit, "source"), children(unit, "seg-source")
        before = (marked or [source])[0]
        target = before.makeelement(source.tag.removesuffix("source") + "target")
        before.addnext(target)
        target.tail, before.tail = before.tail, unit.text
    if name_of(unit) == "segment":
        unit.attrib.update({"state": "translated", "subState": FOR_REVIEW})
    else:
        target.set("state", "needs-review-translation")
    return target


def _place_of_sentence(segment: XliffSegment, mark_id: str, target: Element) -> Element:
    """A target marks the same sentences as its source, with the same things between them."""
    if not marked_sentences(target):
        skeleton = copy.deepcopy(children(segment.element, "seg-source")[0])
        for mark in marked_sentences(skeleton).values():
            mark.text, mark[:] = None, []
        target.text, target[:] = skeleton.text, list(skeleton)
    place = marked_sentences(target).get(mark_id)
    if place is None:
        place = target.makeelement(segment.source.tag, segment.source.attrib)
        target.append(place)
    return place


def _emptied_place(segment: XliffSegment) -> Element:
    place = _target_for_review(segment.element)
    if segment.mark_id is not None:
        place = _place_of_sentence(segment, segment.mark_id, place)
    del place[:]
    return place


def _name_the_language(root: Element, language: str) -> None:
    is_second = root.get("version", "").startswith("2")
    attribute = "trgLang" if is_second else "target-language"
    for element in [root] if is_second else children(root, "file"):
        if language and not element.get(attribute):
            element.set(attribute, language.replace("_", "-"))
    if is_second and not root.get(attribute):
        warnings.warn(
            "XLIFF 2 needs trgLang. Set it, or name the output as in a.fr.xlf.", stacklevel=4
        )


def open_xliff(document: Document, encoding: str, destination: Path, language: str) -> Opened:
    from lxml import etree

    every = list(read_segments(document, encoding, keep=True))
    if root_name(document) != "xliff" or not every:
        raise CorpusError(f"{document.name} holds no XLIFF units.")
    segments = [one for one in every if one.is_translatable and not one.is_translated]
    inline: list[list[Element]] = [[] for _ in segments]
    passages = [
        Passage(f"line {segment.source.sourceline:,}", _as_text(segment.source, own))
        for segment, own in zip(segments, inline, strict=True)
    ]

    def write(translations: list[str]) -> bytes:
        tree = every[0].element.getroottree()
        _name_the_language(tree.getroot(), language_in_name(destination) or language)
        for segment, text, own in zip(segments, translations, inline, strict=True):
            _fill(_emptied_place(segment), text, own)
        return etree.tostring(tree, encoding="UTF-8", xml_declaration=True) + b"\n"

    stated = {
        (one.inherited("source-language", "srcLang"), one.inherited("target-language", "trgLang"))
        for one in segments
    }
    return Opened(passages, write, (), frozenset({*stated, ("", language_in_name(destination))}))
