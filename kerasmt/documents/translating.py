"""Translating a file, or a folder of files, without losing anybody's work."""

import functools
import itertools
import os
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kerasmt._support import atomic
from kerasmt._support.options import MAX_DOCUMENT_BYTES, check_flag
from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import CorpusError, listing
from kerasmt.corpora.files import Document, PathLike, find_document
from kerasmt.corpora.lines import is_utf8
from kerasmt.documents import folders, formats
from kerasmt.documents.formats import BILINGUAL, BY_EXTENSION, CATALOGUE, PLAIN, SHEET, Format
from kerasmt.documents.job import File, Job
from kerasmt.documents.names import language_in_name, translated_name
from kerasmt.documents.pairs import read_parallel
from kerasmt.documents.passages import translate_passages
from kerasmt.prose import spans
from kerasmt.prose.glossary import Glossary, Terms
from kerasmt.prose.languages import Language

_NEVER_TEXT = (".doc", ".gz", ".pdf", ".rtf", ".xls", ".zip")


@dataclass
class Report:
    """What became of one file or, with no `destination`, what was passed over in a folder."""

    source: Path
    destination: Path | None = None
    warnings: list[str] = field(default_factory=list)
    translated: int = 0
    unchanged: int = 0
    doubted: int = 0
    left: int = 0
    kept: int = 0

    def __str__(self) -> str:
        kept = f" ({self.kept:,} had a translation, or needed none)" * bool(self.kept)
        same = f" ({self.unchanged:,} came back the same)" * bool(self.unchanged)
        return (
            f"Wrote {self.destination}. Passages: {self.translated:,} translated{same}, "
            f"{self.left + self.kept:,} left{kept}, {self.doubted:,} doubted."
        )


class FileTranslator:
    """`translate_file`'s work, with a report for each file."""

    def __init__(
        self,
        translator: Any,
        *,
        glossary: Terms | None = None,
        protect: spans.Patterns | None = None,
        columns: Columns | str | None = None,
        overwrite: bool = False,
        encoding: str = "utf-8",
        progress: bool = True,
        **search: Any,
    ) -> None:
        if {"prefix", "details", "format"} & search.keys() or search.pop("prose", True) is False:
            raise ValueError("A file is translated as prose, with no prefix, details or format.")
        check_flag("overwrite", overwrite)
        self._glossary = Glossary.of(glossary, read_parallel)
        self._translate = functools.partial(
            translator.translate,
            prose=True,
            details=True,
            glossary=self._glossary,
            protect=spans.compiled(protect),
            **search,
        )
        languages: tuple[str, str] = getattr(translator, "languages", None) or ("", "")
        self._source, self._target = languages
        self._columns = [columns] if isinstance(columns, str | int) else columns
        self._overwrite, self._encoding, self._progress = overwrite, encoding, progress

    def reports(self, source: PathLike, destination: PathLike) -> Iterator[Report]:
        source, destination = Path(source).expanduser(), Path(destination).expanduser()
        if source.is_dir():
            yield from self._folder(source, destination)
            return
        document = find_document(source)
        form = self._format(document)
        _check_size(document)
        self._check_columns([form], source)
        self._check_destination(document, form, destination)
        yield self._file(document, form, destination, folders.links_to_headings([(document, form)]))

    def _format(self, document: Document) -> Format:
        is_text = document.suffix in ("", f".{Language(self._source).code}")  # as in news.en
        if form := formats.format_of(document) or (is_text and PLAIN):
            return form
        known = "; ".join(f"{one.name} ({', '.join(one.extensions)})" for one in formats.FORMATS)
        raise CorpusError(
            f"{document.name}: such {document.suffix} files are not translated. "
            f"The formats are: {known}."
        )

    def _check_columns(self, forms: list[Format], source: Path) -> None:
        if self._columns is not None and all(form.kind != SHEET for form in forms):
            raise ValueError(f"columns is for CSV, TSV and Excel files, and not for {source}.")

    def _check_destination(self, document: Document, form: Format, destination: Path) -> None:
        if destination.is_dir():
            raise IsADirectoryError(f"{destination} is a folder. Name the file to write.")
        suffix = destination.suffix.lower()
        is_text = form is PLAIN and suffix not in (*BY_EXTENSION, *_NEVER_TEXT)
        if not (is_text or suffix in ("", document.suffix, *form.extensions)):
            raise ValueError(f"{destination} would have the format of {document.name}. Name it so.")
        if not _holds_work(destination):
            return
        inputs = {
            "file to translate": None if form.kind == BILINGUAL else document.file.path,
            "glossary": self._glossary.path and Path(self._glossary.path).expanduser(),
        }
        for role, path in inputs.items():
            if path and path.exists() and destination.samefile(path):
                raise ValueError(f"{destination} is the {role}, and would be lost. Name another.")
        if not (form.is_merged or self._overwrite):
            raise OutputExistsError(
                f"{destination} exists, and may hold somebody's work. Name another, or pass "
                "overwrite=True or --overwrite."
            )

    def _file(
        self, document: Document, form: Format, destination: Path, links: dict[str, set[str]]
    ) -> Report:
        job = Job(document.name, self._source, self._target)
        if form.kind == CATALOGUE:
            job.states(document.name, source=language_in_name(Path(document.name), job.source))
        job.states(
            str(destination), target=language_in_name(destination, job.target, form.is_merged)
        )
        existing = None
        if form.is_merged and _holds_work(destination):
            if self._overwrite:
                warnings.warn(f"{destination} is merged. Delete it to start again.", stacklevel=4)
            if not destination.samefile(document.file.path):
                existing = File(find_document(destination))
        unused_options = []
        if not (form.takes_encoding or is_utf8(self._encoding)):
            unused_options.append(
                f"encoding: {self._encoding} is not used, since {form.name} files name their own."
            )
        columns = self._columns if form.kind == SHEET else None
        linked = frozenset(links.get(Path(document.name).stem, ()))
        try:
            write = form.open(File(document, self._encoding, existing, columns, linked), job)
        except RecursionError:
            raise CorpusError(f"{document.name} is nested too deeply to be read.") from None

        with atomic.replacing_file(destination) as staged:  # a place that is shut fails now
            before, total = _state(destination), len(job.passages)
            for part, done in enumerate(translate_passages(job.passages, self._translate)):
                if self._progress and (part or done < total):
                    print(f"Translated {done:,} of {total:,} passages.", file=sys.stderr)
            staged.write_bytes(write())
            if _state(destination) != before:
                raise OutputExistsError(f"{destination} was changed meanwhile. Run this again.")
        left = sum(bool(one.why_left) for one in job.passages)
        return Report(
            Path(document.name),
            destination,
            unused_options
            + [f"{one.place}: {warning}" for one in job.passages for warning in one.warnings],
            translated=len(job.passages) - left,
            unchanged=sum(not one.is_changed for one in job.passages) - left,
            doubted=sum(bool(one.doubts) for one in job.passages),
            left=left,
            kept=job.kept,
        )

    def _folder(self, source: Path, destination: Path) -> Iterator[Report]:
        """A file that is refused does not stop the others, but an output that exists stops all."""
        if destination.is_file() or source.resolve().is_relative_to(destination.resolve()):
            raise ValueError(f"{source} is a folder, so name a folder of its own for the output.")
        work: dict[Path, tuple[Document, Format]] = {}
        passed_over: dict[str, list[str]] = {}
        refusals, languages = [], (self._source, self._target)
        for path in folders.files_in(source, but_not_in=destination):
            name = path.relative_to(source)
            output = destination / translated_name(name, *languages)
            try:
                why = folders.why_passed_over(path, source, *languages, bool(self._columns))
                if why := why or (output in work) * "with another's name":
                    passed_over.setdefault(why, []).append(str(name))
                    continue
                _check_size(document := find_document(path))
                work[output] = document, self._format(document)
            except CorpusError as error:
                refusals.append(str(error))
            else:
                self._check_destination(*work[output], output)
        left = [f"left: files {why}: {listing(names)}." for why, names in passed_over.items()]
        yield Report(source, warnings=left)
        if not (total := len(work) + len(refusals)):
            raise CorpusError(f"{source} holds no file to translate.")
        if not refusals:  # or one of them may be the sheet
            self._check_columns([form for _, form in work.values()], source)

        links = folders.links_to_headings(work.values())
        for output, (document, form) in work.items():
            try:
                yield self._file(document, form, output, links)
            except ValueError as error:
                refusals.append(str(error))
        if refusals:
            counts = f"{len(refusals):,} of {total:,} files were refused."
            raise CorpusError(" ".join([counts, *dict.fromkeys(refusals)]))


class OutputExistsError(FileExistsError, ValueError):
    """Every other refusal of a file is a `ValueError` too."""


def _check_size(document: Document) -> None:
    if any(size > MAX_DOCUMENT_BYTES for size in itertools.accumulate(map(len, document.blocks()))):
        raise CorpusError(
            f"{document.name} passes the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. Split it."
        )


def _holds_work(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _state(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if _holds_work(path) else None


def translate_file(
    translator: Any,
    source: str | os.PathLike[str],
    destination: str | os.PathLike[str],
    *,
    glossary: Terms | None = None,
    protect: spans.Patterns | None = None,
    columns: Columns | str | None = None,
    overwrite: bool = False,
    encoding: str = "utf-8",
    progress: bool = True,
    **search: Any,
) -> list[str]:
    """Translate a document, a sheet, a catalogue or subtitles, and return the warnings.

        kerasmt.translate_file(translator, "report.docx", "rapport.docx")

    Args:
        translator: A `Translator`, an `Ensemble`, or what `kerasmt.runtime.load` returns.
        source: The file, whose extension tells its format, or a folder of files.
        destination: Gets the same format, with only the text changed. A catalogue that is there
            keeps its translations.
        glossary: As for `translate`.
        protect: As for `translate`.
        columns: A sheet's columns to translate, by name or by number from 0.
        overwrite: Replace an output that exists, unless it is a catalogue.
        encoding: How `source` is encoded. An office file names its own, and gets a warning.
        progress: Report on standard error how far a long file has come.
        search: `beam_size` and the other options of `translate`.
    """
    reports = FileTranslator(
        translator,
        glossary=glossary,
        protect=protect,
        columns=columns,
        overwrite=overwrite,
        encoding=encoding,
        progress=progress,
        **search,
    ).reports(source, destination)
    is_folder = Path(source).expanduser().is_dir()
    return [f"{one.source}, " * is_folder + each for one in reports for each in one.warnings]
