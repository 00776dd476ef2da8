"""`read_parallel` and `read_text`: the corpus formats, and catalogues and subtitles too."""

from collections.abc import Iterator
from functools import partial

from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus, reading
from kerasmt.corpora.columns import Columns, checked
from kerasmt.corpora.files import Document, PathLike, find_document
from kerasmt.corpora.formats.detection import GETTEXT_SUFFIXES, SUBTITLES
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair
from kerasmt.documents import cues, formats
from kerasmt.documents.formats import po, subrip, webvtt, xliff
from kerasmt.documents.job import File, with_line_feeds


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
        path: Text, subtitles, messages or a test set in the source language; a table, a memory or
            a catalogue of pairs; or a folder of catalogues. It may be compressed, or go on into
            an archive, as `news.tgz/train.en` does.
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
    return reading.pairs_of(_pass(path, target_path, checked(columns), encoding), path)


def read_text(path: PathLike, *, encoding: str = "utf-8") -> TextCorpus:
    """Read one language: a sentence on each line, blank ones too, or subtitles or a test set.

    `path` and `encoding` are as in `read_parallel`.
    """
    document = find_document(path)
    if reading.format_of_side(document, encoding) == SUBTITLES:
        return reading.text_of(lambda: map(cues.spoken_text, _cues(document, encoding)), path)
    return reading.text_of(partial(reading.sentences, document, encoding), path)


def _pass(
    path: PathLike, target_path: PathLike | None, columns: Columns | None, encoding: str
) -> reading.Pass:
    is_alone = target_path is None
    files = (is_alone and po.catalogues_in(path)) or reading.find_files(path, target_path)
    if is_alone and (catalogues := [one for one in files if one.suffix in GETTEXT_SUFFIXES]):
        return partial(po.read_pairs, catalogues, columns, encoding)
    files = reading.chosen(files, columns)
    forms = [formats.format_of(one) for one in files]
    if forms == [formats.XLIFF]:
        return partial(xliff.read_pairs, files[0], columns, encoding)
    if len(files) == 1:
        return reading.pass_over(files, columns, encoding)
    if forms[0] is forms[1] and forms[0] and forms[0].messages:
        return partial(_joined_by_keys, [File(one, encoding) for one in files], forms[0])
    are_subtitles = [reading.format_of_side(one, encoding) == SUBTITLES for one in files]
    if all(are_subtitles):
        sides = [_cues(one, encoding) for one in files]
        return partial(cues.joined_by_times, sides, [one.name for one in files])
    if any(are_subtitles):
        raise CorpusError(
            f"Only one of {files[0].name} and {files[1].name} is subtitles. Give two."
        )
    return reading.pass_over(files, columns, encoding)


def _cues(document: Document, encoding: str) -> list[cues.Cue]:
    text = with_line_feeds(File(document, encoding).text())
    is_webvtt = document.suffix == ".vtt" or text.startswith("WEBVTT")
    return (webvtt if is_webvtt else subrip).read_cues(text, document.name)


def _joined_by_keys(files: list[File], form: formats.Format, report: ReadReport) -> Iterator[Pair]:
    assert form.messages
    report.format, report.columns = form.name, [one.name for one in files]
    sources, targets = map(form.messages, files)
    keys = [key for key in sources if sources[key] and targets.get(key)]
    report.skipped["message with no partner"] += len(sources.keys() | targets.keys()) - len(keys)
    return ((sources[key], targets[key]) for key in keys)
