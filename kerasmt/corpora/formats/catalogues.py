"""gettext's PO and MO files, through polib."""

import re
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document, PathLike, find_document
from kerasmt.corpora.formats.directions import Directions
from kerasmt.corpora.lines import check_length, decode
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair

_CODES = re.compile(r"^#.*|((?:\\(?:a|[0-7]{1,3}|x[\da-fA-F]{2}))+)|\\.", re.MULTILINE)


def open_catalogue(document: Document, encoding: str) -> Any:
    """A catalogue declares its own encoding. The option is for one that declares a wrong one."""
    import polib

    is_compiled = document.suffix == ".mo"
    with tempfile.TemporaryDirectory() as folder:
        # Given a string, polib would also break lines at U+2028 and at form feeds.
        copy = Path(folder, "catalogue")
        copy.write_bytes(b"".join(document.blocks()))
        if encoding == "utf-8":
            encoding = polib.detect_encoding(str(copy), is_compiled)
        if not is_compiled:
            text = "".join(decode(document.blocks(), document.name, encoding))
            copy.write_bytes(_with_codes_spelt(text, encoding).encode())
        try:
            if is_compiled:
                return polib.mofile(str(copy), encoding=encoding)
            return polib.pofile(str(copy), encoding="utf-8")
        except (OSError, ValueError, IndexError, struct.error) as error:
            reason = " ".join(str(error).replace(str(copy), "").split())
            raise CorpusError(
                f"{document.name} is not a whole gettext catalogue: {reason}. Check it with "
                f"{'msgunfmt' if is_compiled else 'msgfmt'}."
            ) from None


def _with_codes_spelt(text: str, encoding: str) -> str:
    """polib knows neither `\\a` nor `\\033`, and would write them back with a second backslash."""
    import polib

    def spelt(codes: re.Match[str]) -> str:
        if not codes[1]:
            return codes[0]
        as_bytes = codes[1].encode().decode("unicode_escape").encode("latin-1", "replace")
        return polib.escape(as_bytes.decode(encoding, "replace"))

    return _CODES.sub(spelt, text)


def language_in_name(path: Path) -> str:
    """`fr` for `fr.po`, `messages.fr.xlf` or `fr/LC_MESSAGES/tool.po`, and otherwise nothing."""
    import langcodes

    is_in_locale = path.parent.name == "LC_MESSAGES"
    name = path.parent.parent.name if is_in_locale else path.stem.rpartition(".")[2]
    is_tag = re.fullmatch(r"[a-z]{2}([-_][A-Za-z]{2,4})?", name) and langcodes.tag_is_valid(name)
    return name if is_in_locale or is_tag else ""


def catalogues_in(path: PathLike) -> list[Document]:
    """Those in a folder or below it. One that was compiled from a PO file beside it is left out."""
    folder = Path(path).expanduser()
    files = sorted(folder.rglob("*.[pPmM][oO]")) if folder.is_dir() else []
    return [
        find_document(file)
        for file in files
        if file.is_file()
        and not file.name.startswith(".")
        and not (file.suffix == ".mo" and file.with_suffix(".po").exists())
    ]


def _pairs(catalogue: Any, name: str, report: ReadReport) -> Iterator[Pair]:
    for entry in catalogue:
        forms = [text for _, text in sorted(entry.msgstr_plural.items())] or [entry.msgstr]
        if entry.obsolete or "fuzzy" in entry.flags:
            report.skipped[f"{'obsolete' if entry.obsolete else 'fuzzy'} entry"] += 1
        elif not any(forms):
            report.skipped["untranslated entry"] += 1
        else:
            sources = [entry.msgid, *[entry.msgid_plural] * (len(forms) - 1)]
            for pair in zip(sources, forms, strict=True):
                check_length(max(pair, key=len), name, getattr(entry, "linenum", None) or 1)
                report.skipped["untranslated entry"] += not pair[1]
                yield from [pair] if pair[1] else []


def read_catalogues(
    documents: list[Document], columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    report.format = "gettext"
    directions = Directions(columns, report)
    for document in documents:
        catalogue, path = open_catalogue(document, encoding), Path(document.name)
        stated, named = catalogue.metadata.get("Language", ""), language_in_name(path)
        language = (named if path.parent.name == "LC_MESSAGES" else "") or stated or named
        pairs = list(_pairs(catalogue, document.name, report))
        yield from directions.pairs(("", language), pairs, document.name)
    directions.check_found()


def read_catalogue(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    return read_catalogues([document], columns, encoding, report)
