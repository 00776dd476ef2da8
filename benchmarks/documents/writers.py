"""A file of each format that holds the given texts, written without kerasmt."""

import csv
import html
import json
import zipfile
from collections.abc import Callable
from pathlib import Path

import yaml


def _page(texts: list[str]) -> str:
    body = "".join(f"<p>{html.escape(text)}</p>\n" for text in texts)
    head = '<head><meta charset="utf-8"/></head>'
    return f'<html xmlns="http://www.w3.org/1999/xhtml">{head}<body>{body}</body></html>'


def _cues(texts: list[str], mark: str) -> str:
    def time(second: int) -> str:
        return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}{mark}000"

    cues = enumerate(texts, 1)
    return "".join(f"{n}\n{time(2 * n)} --> {time(2 * n + 1)}\n{text}\n\n" for n, text in cues)


def _each(template: str, texts: list[str], escape: Callable[[str], str] = html.escape) -> str:
    return "".join(template.format(number, escape(text)) for number, text in enumerate(texts))


def _android(text: str) -> str:
    return html.escape(json.dumps(text, ensure_ascii=False), quote=False)


_TEXTS: dict[str, Callable[[list[str]], str]] = {
    ".txt": "\n\n".join,
    ".md": "\n\n".join,
    ".html": _page,
    ".po": lambda texts: _each(
        'msgctxt "{}"\nmsgid {}\nmsgstr ""\n\n',
        texts,
        lambda one: json.dumps(one, ensure_ascii=False),
    ),
    ".xlf": lambda texts: '<xliff version="1.2"><file><body>{}</body></file></xliff>'.format(
        _each('<trans-unit id="{}"><source>{}</source></trans-unit>\n', texts)
    ),
    ".json": lambda texts: json.dumps({f"k{n}": text for n, text in enumerate(texts)}, indent=2),
    ".yml": lambda texts: yaml.safe_dump({f"k{n}": text for n, text in enumerate(texts)}),
    ".xml": lambda texts: "<resources>{}</resources>".format(
        _each('<string name="k{}">{}</string>\n', texts, _android)
    ),
    ".properties": lambda texts: _each("k{}={}\n", texts, lambda one: json.dumps(one)[1:-1]),
    ".srt": lambda texts: _cues(texts, ","),
    ".vtt": lambda texts: "WEBVTT\n\n" + _cues([html.escape(one, False) for one in texts], "."),
}


def _table(path: Path, texts: list[str]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [("id", "text"), *((f"{n:05}", text) for n, text in enumerate(texts))]
        csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)


def _workbook(path: Path, texts: list[str]) -> None:
    import openpyxl

    book = openpyxl.Workbook()
    for row in [("id", "text"), *enumerate(texts)]:
        book.active.append(row)
    book.save(path)


def _word(path: Path, texts: list[str]) -> None:
    import docx

    last = (document := docx.Document()).add_paragraph()
    for text in texts:
        last.insert_paragraph_before(text)
    document.save(str(path))


def _slides(path: Path, texts: list[str]) -> None:
    import pptx

    deck = pptx.Presentation()
    for at in range(0, len(texts), 20):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.placeholders[1].text = "\n".join(texts[at : at + 20])
    deck.save(str(path))


def _opendocument(path: Path, texts: list[str]) -> None:
    kind, oasis = "application/vnd.oasis.opendocument.text", "urn:oasis:names:tc:opendocument:xmlns"
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{name}" manifest:media-type="{own}"/>'
        for name, own in (("/", kind), ("content.xml", "text/xml"))
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", kind, zipfile.ZIP_STORED)
        archive.writestr(
            "META-INF/manifest.xml",
            f'<manifest:manifest xmlns:manifest="{oasis}:manifest:1.0">{entries}'
            "</manifest:manifest>",
        )
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{oasis}:office:1.0" '
            f'xmlns:text="{oasis}:text:1.0"><office:body><office:text>'
            + _each("<text:p>{1}</text:p>", texts)
            + "</office:text></office:body></office:document-content>",
        )


def _book(path: Path, texts: list[str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        archive.writestr(
            "META-INF/container.xml",
            '<container><rootfiles><rootfile full-path="book/a.opf"/></rootfiles></container>',
        )
        archive.writestr(
            "book/a.opf",
            '<package><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">'
            "<dc:title>The title</dc:title><dc:language>en</dc:language></metadata><manifest>"
            '<item href="a%20b.xhtml" media-type="application/xhtml+xml"/></manifest></package>',
        )
        archive.writestr("book/a b.xhtml", _page(texts))


_FILES = {".csv": _table, ".tsv": _table, ".xlsx": _workbook, ".docx": _word, ".pptx": _slides}
_FILES |= {".odt": _opendocument, ".epub": _book}
EXTENSIONS = (*_TEXTS, *_FILES)
SHEETS = (".csv", ".tsv", ".xlsx")


def write(path: Path, texts: list[str]) -> Path:
    if path.suffix in _FILES:
        _FILES[path.suffix](path, texts)
    else:
        path.write_text(_TEXTS[path.suffix](texts), encoding="utf-8")
    return path
