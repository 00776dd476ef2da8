"""The language that a file's name states."""

import re
from pathlib import PurePath

from kerasmt.prose.languages import Language, tag_of

_TAG = r"[a-z]{2}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3}))*"
_AFTER_A_DOT = re.compile(rf"(?<=\.){_TAG}$")
_IN_A_CATALOGUE = re.compile(rf"(?:^|(?<=\.)){_TAG}$")
_IN_A_BUNDLE = re.compile(rf"(?:^|(?<=_)){_TAG}$")
_FOLDER = re.compile(rf"(?:values-)?({_TAG})(?:-r([A-Z]{{2}}))?")


def is_language(name: object) -> bool:
    """By its present code, so that a folder named `in` is not Indonesian."""
    if not (isinstance(name, str) and re.fullmatch(_TAG, name)):
        return False
    return tag_of(name).startswith(name[:2]) and bool(Language(tag_of(name)).locale)


def _in_stem(path: PurePath, is_catalogue: bool) -> re.Match[str] | None:
    pattern = _IN_A_CATALOGUE if is_catalogue else _AFTER_A_DOT
    is_a_bundle = path.suffix.lower() in (".properties", ".arb")
    found = (_IN_A_BUNDLE if is_a_bundle else pattern).search(path.stem)
    return found if found and is_language(found[0]) else None


def language_in_name(path: PurePath, expected: str = "", is_catalogue: bool = True) -> str:
    """`fr` for `film.fr.srt`, and for `fr.po`, `app_fr.arb`, `fr/ui.po` or `values-fr/a.xml`.

    Both halves of `fr/id.po` could be languages, so the `expected` one wins.
    """
    if path.parent.name == "LC_MESSAGES":
        return path.parent.parent.name
    names = [found[0]] if (found := _in_stem(path, is_catalogue)) else []
    if is_catalogue and (folder := _FOLDER.fullmatch(path.parent.name)) and is_language(folder[1]):
        names.append("_".join(filter(None, folder.groups())))
    return max(names, key=Language(expected).may_be, default="")


def translated_name(path: PurePath, source: str, target: str) -> PurePath:
    """`fr.json` for `en.json`, and `tool.po` for `tool.pot`."""

    def renamed(name: str) -> str:
        return target if target and is_language(name) and Language(source).may_be(name) else name

    if found := _in_stem(path, is_catalogue=True):
        path = path.with_stem(path.stem[: found.start()] + renamed(found[0]))
    folders = map(renamed, path.parent.parts)
    return PurePath(*folders, path.stem + (".po" if path.suffix.lower() == ".pot" else path.suffix))
