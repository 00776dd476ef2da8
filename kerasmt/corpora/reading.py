"""From paths to corpora, for text, tables, memories and test sets.

`kerasmt.documents.pairs` adds catalogues and subtitles, in the public functions of these names.
"""

from collections.abc import Callable, Iterator
from functools import partial

from kerasmt.corpora.columns import Columns, checked, choose_columns
from kerasmt.corpora.corpus import ParallelCorpus, TextCorpus
from kerasmt.corpora.errors import COLUMNS_OPTION, CorpusError, listing
from kerasmt.corpora.files import Document, PathLike, find_document, find_documents
from kerasmt.corpora.formats import detection, sgml, test_sets
from kerasmt.corpora.formats.aligned import align
from kerasmt.corpora.formats.detection import holds_pairs, reader_for
from kerasmt.corpora.formats.segments import Segment, joined_by_ids
from kerasmt.corpora.lines import document_lines
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair, collect

Pass = Callable[[ReadReport], Iterator[Pair]]

_HAVE_IDS = (detection.SGML, detection.MTEVAL, detection.WMT_XML)


def read_parallel(
    path: PathLike,
    target_path: PathLike | None = None,
    *,
    columns: Columns | None = None,
    encoding: str = "utf-8",
) -> ParallelCorpus:
    columns = checked(columns)
    files = chosen(find_files(path, target_path), columns)
    corpus, report = pairs_of(pass_over(files, columns, encoding), path)
    report.warn_of_losses(path)
    return corpus


def read_text(path: PathLike, *, encoding: str = "utf-8") -> TextCorpus:
    return text_of(partial(sentences, find_document(path), encoding), path)


def find_files(path: PathLike, target_path: PathLike | None) -> list[Document]:
    if target_path is None:
        return find_documents(path)
    return [find_document(path), find_document(target_path)]


def chosen(files: list[Document], columns: Columns | None) -> list[Document]:
    """One file of pairs, or a source and a target. Their endings are columns: `en` of `a.en`."""
    first, *others = files
    is_archive = bool(others) and first.file is others[0].file
    if is_archive and (columns is None or any(map(holds_pairs, files))):
        raise CorpusError(
            f"{first.file.name} holds several files: {listing(one.member for one in files)}. "
            f"Name one or two, as in {first.name}, or give the endings of two aligned ones with "
            f"{COLUMNS_OPTION}."
        )
    if columns is None or not others:
        return files
    place = f"The set of files {listing(one.name for one in files)}"
    return [files[at] for at in choose_columns([one.language for one in files], columns, place)]


def pass_over(files: list[Document], columns: Columns | None, encoding: str) -> Pass:
    if len(files) == 1:
        return partial(reader_for(files[0], columns, encoding), files[0], columns, encoding)
    source, target = files
    forms = [format_of_side(document, encoding) for document in files]

    def read(report: ReadReport) -> Iterator[Pair]:
        report.format = " and ".join(dict.fromkeys(forms))
        report.columns = source.name, target.name
        if all(form in _HAVE_IDS for form in forms):
            sources = list(_segments(source, forms[0], encoding, test_sets.SOURCE))
            targets = list(_segments(target, forms[1], encoding, test_sets.REFERENCE))
            return joined_by_ids(sources, targets, source, target)
        lines = (sentences(document, encoding) for document in files)
        return align(next(lines), next(lines), source.name, target.name)

    return read


def pairs_of(read: Pass, path: PathLike) -> tuple[ParallelCorpus, ReadReport]:
    report = ReadReport()
    pairs = collect(lambda: read(ReadReport()), first_pass=read(report))
    if not any(source.strip() or target.strip() for source, target in pairs):
        raise CorpusError(f"{path} is empty: it holds no sentence pairs.")
    if not any(source.strip() and target.strip() for source, target in pairs):
        raise CorpusError(
            f"{path}: every pair has a blank side. Check that both languages are there, "
            f"or choose them with {COLUMNS_OPTION}."
        )
    return ParallelCorpus._holding(pairs), report


def text_of(read: Callable[[], Iterator[str]], path: PathLike) -> TextCorpus:
    found = collect(read)
    if not any(map(str.strip, found)):
        raise CorpusError(f"{path} is empty: it holds no sentences.")
    return TextCorpus._holding(found)


def format_of_side(document: Document, encoding: str) -> str:
    if holds_pairs(document):
        raise CorpusError(
            f"{document.name} is named as a file of pairs, where one language was expected. "
            "Read it alone as pairs, or rename it to .txt if it has one sentence on each line."
        )
    return detection.side_format(document, encoding)


def sentences(document: Document, encoding: str) -> Iterator[str]:
    form = format_of_side(document, encoding)
    if form == detection.SUBTITLES:
        raise CorpusError(f"{document.name} is subtitles. Read it with kerasmt.read_text.")
    if form in _HAVE_IDS:
        return (segment.text for segment in _segments(document, form, encoding))
    return document_lines(document, encoding)


def _segments(
    document: Document, form: str, encoding: str, role: str | None = None
) -> Iterator[Segment]:
    if form == detection.SGML:
        return sgml.read_segments(document, encoding)
    return test_sets.read_segments(document, encoding, role)
