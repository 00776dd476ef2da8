"""From paths to corpora."""

from collections.abc import Callable, Iterator
from functools import partial

from kerasmt.corpora.columns import Columns, checked, choose_columns
from kerasmt.corpora.corpus import ParallelCorpus, TextCorpus
from kerasmt.corpora.errors import COLUMNS_OPTION, CorpusError, listing
from kerasmt.corpora.files import Document, PathLike, find_document, find_documents
from kerasmt.corpora.formats import detection, sgml, subtitles, test_sets
from kerasmt.corpora.formats.aligned import align
from kerasmt.corpora.formats.catalogues import catalogues_in, read_catalogues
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
    """Read sentence pairs from two aligned files, or from one file of pairs.

        corpus = read_parallel("train.en", "train.fr")
        corpus = read_parallel("memory.tmx.gz", columns=("fr", "en"))

    A large corpus stays in its files, which must not change while it is in use.

    Args:
        path: Text, subtitles or a test set in the source language; a table, a memory or a
            catalogue of pairs; or a folder of catalogues. It may be compressed, or go on into an
            archive, as `news.tgz/train.en` does.
        target_path: The target language's file, if `path` holds only sources.
        columns: The source's and the target's column, key or language, by name or by number
            from 0.
        encoding: How the text is encoded.

    Raises:
        CorpusError: A file is missing, empty, faulty or ambiguous.
    """
    corpus, report = read_with_report(path, target_path, columns=columns, encoding=encoding)
    report.warn_of_losses(path)
    return corpus


def read_with_report(
    path: PathLike, target_path: PathLike | None = None, *, columns: Columns | None, encoding: str
) -> tuple[ParallelCorpus, ReadReport]:
    columns = checked(columns)
    if target_path is not None:
        read = _two_files([find_document(path), find_document(target_path)], columns, encoding)
    elif catalogues := catalogues_in(path):
        read = partial(read_catalogues, catalogues, columns, encoding)
    elif len(documents := find_documents(path)) > 1:
        read = _archive(documents, columns, encoding)
    else:
        read = partial(reader_for(documents[0], columns, encoding), documents[0], columns, encoding)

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


def read_text(path: PathLike, *, encoding: str = "utf-8") -> TextCorpus:
    """Read one language: a sentence on each line, blank ones too, or subtitles or a test set.

    `path` and `encoding` are as in `read_parallel`.
    """
    document = find_document(path)
    sentences = collect(
        partial(_sentences, document, _format_of_side(document, encoding), encoding)
    )
    if not any(map(str.strip, sentences)):
        raise CorpusError(f"{path} is empty: it holds no sentences.")
    return TextCorpus._holding(sentences)


def _format_of_side(document: Document, encoding: str) -> str:
    if holds_pairs(document):
        raise CorpusError(
            f"{document.name} is named as a file of pairs, where one language was expected. "
            "Read it alone as pairs, or rename it to .txt if it has one sentence on each line."
        )
    return detection.side_format(document, encoding)


def _segments(
    document: Document, form: str, encoding: str, role: str | None = None
) -> Iterator[Segment]:
    if form == detection.SGML:
        return sgml.read_segments(document, encoding)
    return test_sets.read_segments(document, encoding, role)


def _sentences(document: Document, form: str, encoding: str) -> Iterator[str]:
    if form in _HAVE_IDS:
        return (segment.text for segment in _segments(document, form, encoding))
    if form == detection.SUBTITLES:
        return map(subtitles.spoken_text, subtitles.read_cues(document, encoding))
    return document_lines(document, encoding)


def _archive(members: list[Document], columns: Columns | None, encoding: str) -> Pass:
    if catalogues := [member for member in members if member.suffix in (".po", ".mo")]:
        return partial(read_catalogues, catalogues, columns, encoding)
    if columns is None or any(map(holds_pairs, members)):
        raise CorpusError(
            f"{members[0].file.name} holds several files: "
            f"{listing(member.member for member in members)}. Name one or two, as in "
            f"{members[0].name}, or give the endings of two aligned ones with {COLUMNS_OPTION}."
        )
    return _two_files(members, columns, encoding)


def _two_files(documents: list[Document], columns: Columns | None, encoding: str) -> Pass:
    """Aligned files are columns too, named by their endings: `en` for `train.en`."""
    if columns is not None:
        endings = [document.language for document in documents]
        place = f"The set of files {listing(document.name for document in documents)}"
        documents = [documents[at] for at in choose_columns(endings, columns, place)]
    source, target = documents
    forms = [_format_of_side(document, encoding) for document in documents]
    if forms.count(detection.SUBTITLES) == 1:
        raise CorpusError(f"Only one of {source.name} and {target.name} is subtitles. Give two.")

    def read(report: ReadReport) -> Iterator[Pair]:
        report.format = forms[0] if forms[0] == forms[1] else " and ".join(forms)
        report.columns = source.name, target.name
        if forms[0] == detection.SUBTITLES:
            return subtitles.joined_by_times(source, target, encoding, report)
        if all(form in _HAVE_IDS for form in forms):
            sources = list(_segments(source, forms[0], encoding, test_sets.SOURCE))
            targets = list(_segments(target, forms[1], encoding, test_sets.REFERENCE))
            return joined_by_ids(sources, targets, source, target)
        lines = (_sentences(*side, encoding) for side in zip(documents, forms, strict=True))
        return align(next(lines), next(lines), source.name, target.name)

    return read
