"""From paths to corpora."""

from kerasmt.corpora.account import Account
from kerasmt.corpora.columns import Columns, checked
from kerasmt.corpora.corpus import ParallelCorpus, TextCorpus
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import PathLike, find_document
from kerasmt.corpora.formats.aligned import align
from kerasmt.corpora.formats.tsv import read_tsv
from kerasmt.corpora.lines import document_lines
from kerasmt.corpora.storage import collect


def read_parallel(
    path: PathLike,
    target_path: PathLike | None = None,
    *,
    columns: Columns | None = None,
    encoding: str = "utf-8",
) -> ParallelCorpus:
    """Read sentence pairs from two aligned files, or from one file of pairs."""
    first = find_document(path)
    if target_path is None:
        pairs = collect(lambda: read_tsv(first, checked(columns), encoding, Account()))
    else:
        second = find_document(target_path)
        pairs = collect(
            lambda: align(
                document_lines(first, encoding),
                document_lines(second, encoding),
                first.name,
                second.name,
            )
        )
    if not pairs:
        raise CorpusError(f"{path} holds no sentence pairs.")
    return ParallelCorpus._holding(pairs)


def read_text(path: PathLike, *, encoding: str = "utf-8") -> TextCorpus:
    """Read a file of one language, a sentence on each line."""
    document = find_document(path)
    return TextCorpus._holding(collect(lambda: document_lines(document, encoding)))
