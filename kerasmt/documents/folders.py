"""Which files of a folder to translate, and what they need to know of each other."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from kerasmt.corpora.files import Document, find_document
from kerasmt.documents import formats
from kerasmt.documents.formats import BILINGUAL, BY_EXTENSION, PLAIN, SHEET, Format
from kerasmt.documents.names import language_in_name
from kerasmt.prose.languages import Language

_LINK_TO_A_HEADING = re.compile(
    rb"(?<![^\s/(<\"'])([^\s/(<\"'#]{1,200})\.(?:md|markdown|html)#([^\s)>\"']+)"
)


def files_in(folder: Path, but_not_in: Path) -> Iterator[Path]:
    """Hidden files belong to tools. A link to a folder is given as it is, and not followed."""
    for parent, folders, files in os.walk(folder):
        inner = (Path(parent, name) for name in sorted(folders) if not name.startswith("."))
        folders[:] = [one.name for one in inner if one.resolve() != but_not_in.resolve()]
        for path in (Path(parent, name) for name in sorted(files) + folders):
            if (path.is_file() or path.is_symlink()) and not path.name.startswith((".", "~$")):
                yield path


def links_to_headings(files: Iterable[tuple[Document, Format]]) -> dict[str, set[str]]:
    """By the name of the page that they lead to. One too many only costs an anchor."""
    found: dict[str, set[str]] = {}
    for page in (document for document, form in files if form.name == "Markdown"):
        for name, fragment in _LINK_TO_A_HEADING.findall(b"".join(page.blocks())):
            found.setdefault(unquote(name), set()).add(unquote(fragment))
    return found


def why_passed_over(path: Path, folder: Path, source: str, target: str, has_columns: bool) -> str:
    if not (path.is_file() and path.resolve().is_relative_to(folder.resolve())):
        return "that are links to elsewhere"
    form = BY_EXTENSION.get(path.suffix.lower())
    if form is formats.ANDROID:
        form = formats.format_of(find_document(path))
    if form is None:
        return "in other formats"
    if form.kind == SHEET and not has_columns:
        return "whose columns are not chosen"
    own = target if form.kind == BILINGUAL else source
    named = language_in_name(path, own, form.is_merged)
    is_ours = not own or any(Language(one).may_be(named) for one in (own, source))
    return "" if is_ours else "named for other languages"


def holds_sheets(path: Path) -> bool:
    paths = path.rglob("*") if path.is_dir() else [path]
    return any(BY_EXTENSION.get(one.suffix.lower(), PLAIN).kind == SHEET for one in paths)
