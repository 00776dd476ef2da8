"""gettext's PO, POT and MO files, through polib."""

import functools
import gettext
import re
import struct
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import CorpusError, excerpt
from kerasmt.corpora.files import Document, PathLike, find_document
from kerasmt.corpora.formats.directions import Directions
from kerasmt.corpora.lines import check_length
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair
from kerasmt.documents.directives import BY_FLAG, GUESSED, Syntax
from kerasmt.documents.job import File, Job, Writer, with_line_feeds
from kerasmt.documents.messages import Message, Messages
from kerasmt.documents.names import language_in_name
from kerasmt.documents.plurals import NUMBERS
from kerasmt.prose.languages import Language

_ESCAPES = re.compile(r"^#.*|((?:\\(?:a|[0-7]{1,3}|x[\da-fA-F]{2}))+)|\\.", re.MULTILINE)
_LINE = re.compile(
    r'\s*+(?:#.*|(msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)?\s*"(?:[^"\\]|\\.)*+")?\s*'
)
_MAY_FOLLOW = {
    "msgctxt": ("msgid",),
    "msgid": ("msgid_plural", "msgstr"),
    "msgid_plural": ("msgstr[",),
    "msgstr": ("msgctxt", "msgid", "the end"),
    "msgstr[": ("msgctxt", "msgid", "msgstr[", "the end"),
}
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=([^;]+)")
# These ask for the translators' names, or for a setting of the toolkit.
_NOT_MESSAGES = re.compile(r"translator[-_]credits|Your (?:names|emails)|(?:default|calendar):\S+")


def _refuse(name: str, reason: str, tool: str = "msgfmt") -> NoReturn:
    raise CorpusError(
        f"{name} is not a whole gettext catalogue: {reason}. Check it with {tool}."
    ) from None


def _check_grammar(text: str, name: str) -> None:
    """polib takes a string that is never closed, or an entry that is cut short, for a whole one."""
    last, number = "msgstr", 0
    for number, line in enumerate(text.split("\n"), 1):
        if not (found := _LINE.fullmatch(line)):
            _refuse(name, f"line {number:,} is not a comment, or a string in double quotes")
        if found[1] and (keyword := found[1].rstrip("0123456789]")) not in _MAY_FOLLOW[last]:
            _refuse(name, f"line {number:,} has {found[1]} after {last.rstrip('[')}")
        last = keyword if found[1] else last
    if "the end" not in _MAY_FOLLOW[last]:
        _refuse(name, f"it ends at line {number:,} with no msgstr")


def _as_polib_reads(text: str, encoding: str) -> str:
    """It lacks `#=` for flags, and would write `\\a` or `\\033` back with a second backslash."""
    import polib

    def spelt(codes: re.Match[str]) -> str:
        if not codes[1]:
            return re.sub("^#=", "#,", codes[0])
        as_bytes = codes[1].encode().decode("unicode_escape").encode("latin-1", "replace")
        return polib.escape(as_bytes.decode(encoding, "replace"))

    return _ESCAPES.sub(spelt, text)


def _parsed(file: File) -> Any:
    """A catalogue declares its own encoding. The option is for one that declares a wrong one."""
    import polib

    is_compiled, encoding = file.document.suffix == ".mo", file.encoding
    with tempfile.TemporaryDirectory() as folder:
        # Given a string, polib would also break lines at U+2028 and at form feeds.
        copy = Path(folder, "catalogue")
        copy.write_bytes(b"".join(file.document.blocks()))
        if encoding == "utf-8":
            encoding = polib.detect_encoding(str(copy), is_compiled)
        if not is_compiled:
            _check_grammar(
                text := with_line_feeds(file._replace(encoding=encoding).text()), file.name
            )
            copy.write_bytes(_as_polib_reads(text, encoding).encode())
        try:
            if is_compiled:
                return polib.mofile(str(copy), encoding=encoding)
            return polib.pofile(str(copy), encoding="utf-8")
        except (OSError, ValueError, IndexError, struct.error) as error:
            reason = " ".join(str(error).replace(str(copy), "").split())
            _refuse(file.name, reason, "msgunfmt" if is_compiled else "msgfmt")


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
        elif _NOT_MESSAGES.fullmatch(entry.msgid):
            report.skipped["entry that is no message"] += 1
        elif not any(forms):
            report.skipped["untranslated entry"] += 1
        else:
            sources = [entry.msgid, *[entry.msgid_plural] * (len(forms) - 1)]
            for pair in zip(sources, forms, strict=True):
                check_length(max(pair, key=len), name, getattr(entry, "linenum", None) or 1)
                report.skipped["untranslated entry"] += not pair[1]
                yield from [pair] if pair[1] else []


def read_pairs(
    documents: list[Document], columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    report.format = "gettext"
    directions = Directions(columns, report)
    for document in documents:
        catalogue, path = _parsed(File(document, encoding)), Path(document.name)
        stated, named = catalogue.metadata.get("Language", ""), language_in_name(path)
        language = (named if path.parent.name == "LC_MESSAGES" else "") or stated or named
        pairs = list(_pairs(catalogue, document.name, report))
        yield from directions.pairs(("", language), pairs, document.name)
    directions.check_found()


def _has_text(entry: Any) -> bool:
    return bool(entry.msgstr or any(entry.msgstr_plural.values()))


def _opened(file: File, job: Job) -> Any:
    """A template may be said to be in the source's language, and then its header is no guide."""
    catalogue = _parsed(file)
    stated, is_empty = catalogue.metadata.get("Language", ""), not any(map(_has_text, catalogue))
    if is_empty and job.target and (not stated or job.is_source(stated)):
        catalogue.metadata |= {"Language": "", "Plural-Forms": ""}
    else:
        named = "" if is_empty else language_in_name(Path(file.name), job.target)
        job.states(file.name, target=stated or named)
    return catalogue


def _merged(catalogue: Any, template: Any) -> Any:
    """polib would give a finished entry the template's forms, and its doubt."""
    finished = {
        entry.msgid_with_context: (entry.msgstr, dict(entry.msgstr_plural), entry.fuzzy)
        for entry in [*template, *catalogue]
        if _has_text(entry)
    }
    template[:] = [entry for entry in template if not entry.obsolete]
    catalogue.merge(template)
    for entry in catalogue:
        if entry.msgid_with_context in finished:
            one, forms, is_fuzzy = finished[entry.msgid_with_context]
            is_plural = bool(entry.msgid_plural)
            entry.flags = [flag for flag in entry.flags if flag != "fuzzy"]
            entry.fuzzy = is_fuzzy or is_plural != bool(forms)
            entry.msgstr = "" if is_plural else one or forms.get(0, "")
            entry.msgstr_plural = forms or dict.fromkeys((0, 1), one) if is_plural else {}
    return catalogue


def _usual_plural_forms(language: str) -> str:
    from babel.messages.plurals import get_plural

    if not (locale := Language(language or None).locale):
        warnings.warn("The catalogue gets English plural forms. Check its header.", stacklevel=7)
    rule = get_plural(locale or "en")
    count, expression = rule.num_plurals, rule.plural_expr
    if "1000000" in expression:  # catalogues have no form of their own for millions
        count, expression = 2, "(n > 1)" if locale.plural_form(0) == "one" else "(n != 1)"
    return f"nplurals={count}; plural={expression};"


def _numbers_of_each_form(catalogue: Any, job: Job) -> list[frozenset[int]]:
    header = catalogue.metadata
    if not (stated := _PLURAL_FORMS.search(header.get("Plural-Forms", ""))):
        header.pop("Plural-Forms", None)  # msgfmt refuses "nplurals=INTEGER"
        if not any(entry.msgid_plural for entry in catalogue):
            return []
        header["Plural-Forms"] = _usual_plural_forms(job.target)
        return _numbers_of_each_form(catalogue, job)
    try:
        forms = list(map(gettext.c2py(stated[2].strip()), NUMBERS))
    except (ValueError, ZeroDivisionError) as error:
        _refuse(job.name, f"its Plural-Forms are faulty ({error})")
    return [frozenset(n for n in NUMBERS if forms[n] == at) for at in range(int(stated[1]))]


def _messages(entry: Any, reader: Messages, numbers: list[frozenset[int]]) -> list[Message]:
    place = f"line {entry.linenum:,}" if entry.linenum else f"entry {entry.msgid[:40]!r}"
    formats = [
        flag.removesuffix("-format").removeprefix("possible-")
        for flag in entry.flags
        if flag.endswith("-format") and not flag.startswith(("no-", "impossible-", "icu"))
    ]
    if unknown := [name for name in formats if name not in BY_FLAG]:
        reader.job.leave(place, f"{unknown[0]}-format is not known")
    elif _NOT_MESSAGES.fullmatch(entry.msgid):
        reader.job.leave(place, f"{entry.msgid} is for a person to fill in")
    else:
        syntax = (
            functools.reduce(Syntax.joined, map(BY_FLAG.__getitem__, formats))
            if formats
            else GUESSED
        )
        if entry.msgid_plural:
            return reader.by_numbers(place, entry.msgid, entry.msgid_plural, numbers, syntax)
        return [reader.add(place, entry.msgid, syntax)]
    return []


def open_po(file: File, job: Job) -> Writer:
    catalogue = _opened(file, job)
    if file.existing:
        catalogue = _merged(_opened(file.existing, job), catalogue)
    numbers = _numbers_of_each_form(catalogue, job)
    entries = [entry for entry in catalogue if not entry.obsolete]
    reader = Messages(job, (entry.msgid for entry in entries))
    new = [(one, _messages(one, reader, numbers)) for one in entries if not _has_text(one)]
    partial = [one for one in entries if _has_text(one) and "" in one.msgstr_plural.values()]
    for entry in partial:
        job.leave(f"message {excerpt(entry.msgid)}", "some of its plural forms are empty")
    job.kept = len(entries) - len(new) - len(partial)

    def write() -> bytes:
        for entry, forms in new:
            is_translated = bool(forms) and None not in [form.translation for form in forms]
            texts = [form.text for form in forms] if is_translated else [""] * max(len(numbers), 1)
            if entry.msgid_plural:
                entry.msgstr_plural = dict(enumerate(texts))
            else:
                entry.msgstr = texts[0]
            entry.fuzzy = is_translated
        header = catalogue.metadata
        header["Content-Type"] = "text/plain; charset=UTF-8"
        header["Language"] = header.get("Language") or job.target.replace("-", "_")
        return file.with_own_line_ends(str(catalogue).encode())

    return write
