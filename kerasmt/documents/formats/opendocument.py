"""OpenDocument text. Its parts are edited in place, so all that is not text stays."""

import functools
import re

from kerasmt.corpora.formats.markup import Element, name_of
from kerasmt.documents import elements
from kerasmt.documents.codes import Codes
from kerasmt.documents.job import File, Job, Writer
from kerasmt.documents.packages import Package
from kerasmt.documents.passages import Passage
from kerasmt.prose.codes import BREAK, CLOSER, MARK, OPENER, PICTURE, WORD
from kerasmt.prose.languages import Language

_TEXT, _STYLE, _DRAWING = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("text", "style", "drawing")
)
_LANGUAGE, _COUNTRY = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}}{name}"
    for name in ("language", "country")
)
_HOLD_WORDS = (f"{_TEXT}span", f"{_TEXT}a", f"{_TEXT}meta")
_SPACES = ("s", "tab", "line-break")
_SEAM = re.compile(f"{CLOSER}(.){OPENER}(.)")


def _looks(root: Element) -> dict[str, frozenset]:
    """What each automatic style sets. LibreOffice makes one for every sitting, to set nothing."""
    return {
        style.get(f"{_STYLE}name"): frozenset(
            (name, value)
            for element in style.iter("{*}*")
            for name, value in element.items()
            if not name.endswith(("}name", "}display-name", "}family", "}rsid"))
        )
        for style in root.iterfind("{*}automatic-styles/{*}style")
    }


def _coded(paragraph: Element, codes: Codes, looks: dict[str, frozenset]) -> str:
    def look(element: Element) -> object:
        style = element.get(f"{_TEXT}style-name", "")
        return looks.get(style, style) if name_of(element) == "span" else id(element)

    def code_of(child: Element) -> str | None:
        name = name_of(child)
        if child.tag in _HOLD_WORDS:
            return None if look(child) else elements.coded(child, codes, code_of)
        if name in _SPACES:
            previous = child.getprevious()
            before = child.getparent().text if previous is None else previous.tail
            is_first = previous is None and not before and child.getparent() is paragraph
            is_one_space = name == "s" and child.get(f"{_TEXT}c", "1") == "1" and not is_first
            if is_one_space and (before or "").endswith(" "):  # the second of two
                return codes.add(MARK, child)
            return " " if is_one_space else codes.add(BREAK, child)
        is_field = name and child.tag.startswith(_TEXT) and name != "note" and child.text
        is_picture = name and child.tag.startswith(_DRAWING)
        return codes.add(WORD if is_field else PICTURE if is_picture else MARK, child)

    text = elements.coded(paragraph, codes, code_of)
    first: dict[str, str] = {}  # for a span that only goes on from one that looks the same

    def without_seam(seam: re.Match[str]) -> str:
        if look(codes[OPENER + seam[1]]) != look(codes[OPENER + seam[2]]):
            return seam[0]
        first[seam[2]] = first.get(seam[1], seam[1])
        return ""

    text = _SEAM.sub(without_seam, text)
    return re.sub(f"(?<={CLOSER}).", lambda number: first.get(number[0], number[0]), text)


def _write(paragraph: Element, passage: Passage) -> None:
    """An element itself moves, since a note or a frame in it has paragraphs of its own."""
    if passage.is_changed:
        elements.fill(paragraph, passage.codes.pieces(passage.translation), take=lambda one: one)


def _change_language(root: Element, job: Job) -> bool:
    """A style's language chooses the spelling checker, which also needs a country."""
    import langcodes  # it is slow to import

    styles = [
        one
        for one in root.iterfind(f".//*[@{_LANGUAGE}]")
        if job.target and (not job.source or Language(job.source).may_be(one.get(_LANGUAGE)))
    ]
    for style in styles:
        target = langcodes.get(job.target).maximize()
        style.attrib.update({_LANGUAGE: target.language, _COUNTRY: target.territory or "none"})
    return bool(styles)


def open_opendocument(file: File, job: Job) -> Writer:
    package = Package(file)
    for part in ["content.xml", *["styles.xml"] * ("styles.xml" in package.parts)]:
        root, before = package.xml(part), len(job.passages)
        looks, where = _looks(root), "headers and footers, " * (part == "styles.xml")
        for number, paragraph in enumerate(root.iter(f"{_TEXT}p", f"{_TEXT}h"), 1):
            text = _coded(paragraph, codes := Codes(), looks)
            passage = job.add(f"{where}paragraph {number:,}", text, codes, flowing=True)
            package.changes.append(functools.partial(_write, paragraph, passage))
        if _change_language(root, job) or len(job.passages) > before:
            package.rewrite(part, root)
    return package.write
