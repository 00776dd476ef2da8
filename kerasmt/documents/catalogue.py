"""gettext's PO and POT files."""

import re
import warnings
from pathlib import Path
from typing import Any

from babel.messages.plurals import get_plural

from kerasmt.corpora.files import Document, find_document
from kerasmt.corpora.formats.catalogues import language_in_name, open_catalogue
from kerasmt.documents.passages import Opened, Passage
from kerasmt.prose.languages import Language

# In a format string, these mean something wherever they stand.
_DIRECTIVE = re.compile(
    r"%[ +#'0-9.*$-]*(?:\(\w+\))?[hlLjzt]*.?|\$?\{[^{}]*\}|[{}]|\$\w+", re.DOTALL
)
_SPACED_DIRECTIVE = r"(?<![\d%])% [\d.*]*[hl]*[dif](?![a-z])"


def _plural_count(catalogue: Any, language: str) -> int:
    if stated := re.search(r"nplurals\s*=\s*(\d{1,2})", catalogue.metadata.get("Plural-Forms", "")):
        return int(stated[1])
    if not any(entry.msgid_plural for entry in catalogue):
        catalogue.metadata.pop("Plural-Forms", None)  # msgfmt refuses "nplurals=INTEGER"
        return 2
    locale = Language(language.replace("_", "-") or None).locale
    if not locale:
        warnings.warn("The catalogue gets English plural forms. Check its header.", stacklevel=4)
    rule = get_plural(locale or "en")
    count, expression = rule.num_plurals, rule.plural_expr
    if "1000000" in expression:  # catalogues have no form of their own for millions
        count, expression = 2, "(n > 1)" if locale.plural_form(0) == "one" else "(n != 1)"
    catalogue.metadata["Plural-Forms"] = f"nplurals={count}; plural={expression};"
    return count


def _is_safe(source: str, translation: str) -> bool:
    return sorted(_DIRECTIVE.findall(source)) == sorted(_DIRECTIVE.findall(translation))


def _merged(catalogue: Any, template: Any) -> Any:
    given = {entry.msgid_with_context: entry for entry in template if entry.translated()}
    catalogue.merge(template)
    for entry in catalogue:
        if (other := given.get(entry.msgid_with_context)) and not _has_text(entry):
            entry.msgstr, entry.msgstr_plural = other.msgstr, other.msgstr_plural
        elif entry.msgid_plural and entry.msgstr:  # it has gained a plural
            entry.msgstr, entry.msgstr_plural = "", dict.fromkeys((0, 1), entry.msgstr)
            entry.fuzzy = True
        elif entry.msgstr_plural and not entry.msgid_plural:
            entry.msgstr, entry.msgstr_plural, entry.fuzzy = entry.msgstr_plural[0], {}, True
    return catalogue


def open_po(document: Document, encoding: str, destination: Path, language: str) -> Opened:
    """A template that goes to an existing catalogue keeps the translations that are there."""
    catalogue = open_catalogue(document, encoding)
    exists = destination.is_file() and destination.stat().st_size
    if exists and not destination.samefile(document.file.path):
        catalogue = _merged(open_catalogue(find_document(destination), "utf-8"), catalogue)
    stated, named = catalogue.metadata.get("Language", ""), language_in_name(destination)
    languages = frozenset({("", stated), ("", named)})
    language = stated or named or language
    plurals = _plural_count(catalogue, language)
    entries = [entry for entry in catalogue if not (entry.obsolete or _has_text(entry))]
    passages = [
        Passage(f"line {entry.linenum:,}" if entry.linenum else "a new entry", text)
        for entry in entries
        for text in [entry.msgid, *filter(None, [entry.msgid_plural])]
    ]

    def write(translations: list[str]) -> bytes:
        answers = zip(passages, translations, strict=True)
        for entry in entries:
            is_format = any(re.fullmatch(r"(?!no-).*-format", flag) for flag in entry.flags)
            forms = []
            for _ in range(2 if entry.msgid_plural else 1):
                (place, source), text = next(answers)
                if is_format and not _is_safe(source, text):
                    warnings.warn(
                        f"{place}: left as it is, to keep its format codes.", stacklevel=3
                    )
                    text = source
                forms.append(text)
            if entry.msgid_plural:
                entry.msgstr_plural = {at: forms[at > 0 or plurals == 1] for at in range(plurals)}
            else:
                entry.msgstr = forms[0]
            entry.fuzzy = True
        catalogue.metadata["Content-Type"] = "text/plain; charset=UTF-8"
        catalogue.metadata |= {"Language": language} if language else {}
        return str(catalogue).encode()

    return Opened(passages, write, (_SPACED_DIRECTIVE,), languages)


def _has_text(entry: Any) -> bool:
    return bool(entry.msgstr or any(entry.msgstr_plural.values()))
