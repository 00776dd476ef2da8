"""Choosing a file's format, and translating its passages a part at a time."""

import itertools
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kerasmt._support import atomic
from kerasmt._support.options import MAX_DOCUMENT_BYTES
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document, find_document
from kerasmt.corpora.formats.markup import root_name
from kerasmt.documents.catalogue import open_po
from kerasmt.documents.markdown import open_markdown
from kerasmt.documents.passages import Opened, Passage
from kerasmt.documents.plain import open_plain
from kerasmt.documents.subtitles import open_subtitles
from kerasmt.documents.xliff import open_xliff
from kerasmt.prose import spans
from kerasmt.prose.glossary import Glossary, Terms
from kerasmt.prose.languages import Language

_FORMATS = {
    **dict.fromkeys((".md", ".markdown"), open_markdown),
    **dict.fromkeys((".po", ".pot"), open_po),
    **dict.fromkeys((".xlf", ".xliff"), open_xliff),
    ".srt": open_subtitles,
}
# Read as plain text, these would come out broken.
_OTHER_FORMATS = (
    ".ass .csv .doc .docx .htm .html .json .jsonl .mo .odt .pdf .properties .resx .rtf .strings "
    ".tmx .toml .ts .vtt .xls .xlsx .xml .yaml .yml"
)
_CHARACTERS_AT_ONCE = 100_000


def _format_of(document: Document) -> Any:
    if document.suffix not in _FORMATS and root_name(document) == "xliff":
        return open_xliff
    if document.suffix in _OTHER_FORMATS.split():
        raise CorpusError(
            f"{document.name}: {document.suffix} files are not translated. The formats are plain "
            "text, Markdown, SRT, PO or POT, and XLIFF."
        )
    return _FORMATS.get(document.suffix, open_plain)


def _check_destination(document: Document, destination: Path, opener: Any) -> None:
    if destination.is_dir():
        raise IsADirectoryError(f"{destination} is a folder. Name the file to write.")
    suffix = destination.suffix.lower()
    is_other = suffix in (*_OTHER_FORMATS.split(), ".gz", ".zip") and suffix != document.suffix
    if is_other or _FORMATS.get(suffix, opener) not in (opener, open_markdown):
        raise ValueError(f"{destination} would have the format of {document.name}. Name it so.")
    is_source = destination.exists() and destination.samefile(document.file.path)
    if is_source and opener not in (open_po, open_xliff):
        raise ValueError(
            f"{destination} is the file to translate, and would be lost. Name another."
        )


def _check_size(document: Document) -> None:
    if any(size > MAX_DOCUMENT_BYTES for size in itertools.accumulate(map(len, document.blocks()))):
        raise CorpusError(
            f"{document.name} passes the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. Split it."
        )


def _check_languages(
    document: Document, destination: Path, opened: Opened, languages: tuple[str, str] | None
) -> None:
    for stated in sorted(opened.languages) if languages else ():
        for role, tag, own in zip(("from", "into"), stated, languages or (), strict=True):
            if not Language(own).may_be(tag):
                raise ValueError(
                    f"{document.name} and {destination} ask for a translation {role} {tag!r}, but "
                    f"the model translates {role} {own!r}. Choose another model or file."
                )


def _parts(passages: list[Passage]) -> Iterator[list[Passage]]:
    part, size = [], 0
    for passage in passages:
        part.append(passage)
        if (size := size + len(passage.text)) >= _CHARACTERS_AT_ONCE:
            yield part
            part, size = [], 0
    yield from [part] if part else []


def translate_file(
    translator: Any,
    source: str | os.PathLike[str],
    destination: str | os.PathLike[str],
    *,
    glossary: Terms | None = None,
    protect: spans.Patterns | None = None,
    encoding: str = "utf-8",
    progress: bool = True,
    **search: Any,
) -> list[str]:
    """Translate plain text, Markdown, SRT, PO, POT or XLIFF, and return the warnings.

        kerasmt.translate_file(translator, "film.en.srt", "film.fr.srt")

    Args:
        translator: A `Translator`, an `Ensemble`, or what `kerasmt.runtime.load` returns.
        source: The file. Its name's ending tells the format.
        destination: Gets the same format in UTF-8, with only the text changed.
        glossary: As for `translate`.
        protect: As for `translate`.
        encoding: How `source` is encoded, unless it declares that itself.
        progress: Report on standard error how far a long file has come.
        search: `beam_size` and the other options of `translate`.
    """
    if {"prefix", "details"} & search.keys() or search.get("prose") is False:
        raise ValueError("A file is translated as prose, with no prefix and no details.")
    document, destination = find_document(source), Path(destination).expanduser()
    opener = _format_of(document)
    _check_destination(document, destination, opener)
    languages = getattr(translator, "languages", None)
    _check_size(document)
    opened = opener(document, encoding, destination, languages[1] if languages else "")
    _check_languages(document, destination, opened, languages)
    search |= {"prose": True, "details": True, "glossary": Glossary.of(glossary)}
    search["protect"] = [*spans.compiled(protect), *opened.protect]

    parts, texts, warnings = list(_parts(opened.passages)), [], []
    with atomic.replacing_file(destination) as staged:  # a place that cannot be written fails now
        for part in parts:
            found = translator.translate([passage.text for passage in part], **search)
            for passage, translation in zip(part, found, strict=True):
                texts.append(translation.text)
                warnings += [f"{passage.place}: {warning}" for warning in translation.warnings]
            if progress and len(parts) > 1:
                done = f"Translated {len(texts):,} of {len(opened.passages):,} passages."
                print(done, file=sys.stderr, flush=True)
        staged.write_bytes(opened.write(texts))
    return warnings
