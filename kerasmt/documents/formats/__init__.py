"""One module a format, and the table that tells a file's by its name."""

from collections.abc import Callable
from typing import NamedTuple

from kerasmt.corpora.files import Document
from kerasmt.corpora.formats.markup import root_name
from kerasmt.documents.formats import (
    android,
    csv,
    epub,
    excel,
    html,
    json,
    markdown,
    office,
    opendocument,
    plain,
    po,
    properties,
    subrip,
    webvtt,
    xliff,
    yaml,
)
from kerasmt.documents.job import File, Job, Writer

DOCUMENT, SHEET, CATALOGUE, BILINGUAL = "document", "sheet", "catalogue", "bilingual catalogue"


class Format(NamedTuple):
    name: str
    extensions: tuple[str, ...]
    open: Callable[[File, Job], Writer]
    kind: str = DOCUMENT
    messages: Callable[[File], dict[object, str]] | None = None  # by key, in a catalogue
    takes_encoding: bool = True

    @property
    def is_merged(self) -> bool:
        return self.kind in (CATALOGUE, BILINGUAL)


PLAIN = Format("plain text", (".txt", ".text"), plain.open_plain)
XLIFF = Format("XLIFF", (".xlf", ".xliff"), xliff.open_xliff, BILINGUAL)
ANDROID = Format("Android strings", (".xml",), android.open_android, CATALOGUE, android.messages)
FORMATS = (
    PLAIN,
    Format("HTML", (".html", ".htm", ".xhtml"), html.open_html),
    Format("Markdown", (".md", ".markdown"), markdown.open_markdown),
    Format("EPUB", (".epub",), epub.open_epub),
    Format("Word", (".docx",), office.open_office, takes_encoding=False),
    Format("PowerPoint", (".pptx",), office.open_office, takes_encoding=False),
    Format("OpenDocument text", (".odt",), opendocument.open_opendocument, takes_encoding=False),
    Format(
        "OpenDocument template", (".ott",), opendocument.open_opendocument, takes_encoding=False
    ),
    Format("CSV", (".csv",), csv.open_csv, SHEET),
    Format("TSV", (".tsv",), csv.open_csv, SHEET),
    Format("Excel", (".xlsx",), excel.open_excel, SHEET, takes_encoding=False),
    Format("gettext", (".po", ".pot"), po.open_po, BILINGUAL),
    XLIFF,
    Format("JSON", (".json", ".arb"), json.open_json, CATALOGUE, json.messages),
    Format("YAML", (".yml", ".yaml"), yaml.open_yaml, CATALOGUE, yaml.messages),
    ANDROID,
    Format(
        "Java properties",
        (".properties",),
        properties.open_properties,
        CATALOGUE,
        properties.messages,
    ),
    Format("SRT", (".srt",), subrip.open_subrip),
    Format("WebVTT", (".vtt",), webvtt.open_webvtt),
)
BY_EXTENSION = {extension: one for one in FORMATS for extension in one.extensions}
EXTENSIONS = tuple(BY_EXTENSION)


def format_of(document: Document) -> Format | None:
    """Many formats end in .xml, so there the first element tells."""
    if document.suffix != ".xml" and document.suffix in BY_EXTENSION:
        return BY_EXTENSION[document.suffix]
    root = root_name(document)
    if root == "resources" and document.suffix == ".xml":
        return ANDROID
    return XLIFF if root == "xliff" else None
