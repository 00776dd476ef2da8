"""EPUB: its pages, its table of contents and its title."""

import functools
import posixpath
from urllib.parse import unquote, urldefrag

from kerasmt.corpora.formats.markup import Element
from kerasmt.corpora.lines import decode
from kerasmt.documents import elements
from kerasmt.documents.codes import Later, written
from kerasmt.documents.formats.html import declared_as_utf_8, html_text
from kerasmt.documents.job import File, Job, Writer
from kerasmt.documents.packages import Package
from kerasmt.documents.passages import Passage

_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"


def _set_text(element: Element, passage: Passage) -> None:
    element.text = elements.safe(passage.spelt())


def _encoded(page: Later) -> bytes:
    return elements.safe(written(page)).encode()


def _add_texts(package: Package, job: Job, part: str, root: Element, *tags: str) -> None:
    for element in root.iter(*tags):
        passage = job.add(f"{part}, line {element.sourceline:,}", element.text or "", flowing=True)
        package.changes.append(functools.partial(_set_text, element, passage))
    if root.get(elements.XML_LANG) and job.target:
        root.set(elements.XML_LANG, job.target)
    package.rewrite(part, root)


def open_epub(file: File, job: Job) -> Writer:
    package = Package(file)
    rootfile = package.xml("META-INF/container.xml").find(".//{*}rootfile")
    book = package.xml(
        manifest := "its manifest" if rootfile is None else rootfile.get("full-path")
    )
    if (language := book.find(f".//{_DUBLIN_CORE}language")) is not None:
        job.states(file.name, source=(language.text or "").strip())
        language.text = job.target or language.text
    _add_texts(package, job, manifest, book, f"{_DUBLIN_CORE}title", f"{_DUBLIN_CORE}description")
    for item in book.iterfind("{*}manifest/{*}item"):
        address = posixpath.join(
            posixpath.dirname(manifest), unquote(urldefrag(item.get("href", "")).url)
        )
        part, kind = posixpath.normpath(address), item.get("media-type")
        if kind == "application/x-dtbncx+xml":
            _add_texts(package, job, part, package.xml(part), "{*}text")
        elif kind in ("application/xhtml+xml", "text/html") and part not in package.writers:
            text = "".join(decode([package.part(part)], f"{file.name}/{part}", file.encoding))
            page = html_text(declared_as_utf_8(text), job, f"{part}, ")
            package.writers[part] = functools.partial(_encoded, page)
    return package.write
