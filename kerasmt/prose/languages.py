"""A language's conventions, from the libraries that keep them. Each is imported on first use."""

import functools
import unicodedata
from typing import Any, NamedTuple


def checked_languages(languages: Any) -> tuple[str, str] | None:
    """The source's and the target's BCP 47 tags, in their standard form."""
    if languages is None:
        return None
    import langcodes

    if not isinstance(languages, tuple | list) or len(languages) != 2:
        raise ValueError(f'languages takes two tags, such as ("en", "fr"), not {languages!r}.')
    for tag in languages:
        if not (isinstance(tag, str) and langcodes.tag_is_valid(tag)):
            raise ValueError(f"{tag!r} is not a BCP 47 language tag, such as 'fr' or 'pt-BR'.")
    return langcodes.standardize_tag(languages[0]), langcodes.standardize_tag(languages[1])


@functools.lru_cache(maxsize=256)
def tag_of(name: str) -> str:
    """The tag of the language that a file calls `name`, as in "fr_CA.UTF-8", if there is one."""
    import langcodes

    tag = name.partition("@")[0].partition(".")[0].replace("_", "-")
    is_language = langcodes.tag_is_valid(tag) and langcodes.get(tag).language
    return langcodes.standardize_tag(tag) if is_language and not tag.startswith("x-") else ""


@functools.cache
def _locale(tag: str) -> Any:
    import babel

    for name in (tag, tag.partition("-")[0]):
        try:
            return babel.Locale.parse(name, sep="-")
        except (babel.UnknownLocaleError, ValueError):
            continue
    return None


@functools.cache
def _script(tag: str) -> str | None:
    import langcodes

    return langcodes.get(tag).maximize().script


class Language(NamedTuple):
    tag: str | None  # None if the model does not say

    @property
    def code(self) -> str:
        return (self.tag or "").partition("-")[0]

    @property
    def locale(self) -> Any:
        """Babel's, or None for a language that it does not know."""
        return _locale(self.tag) if self.tag else None

    @property
    def has_spaces_after_stops(self) -> bool:
        return _script(self.tag or "und") not in ("Hans", "Hant", "Jpan")

    def may_be(self, name: str) -> bool:
        """Whether a file that calls its language `name`, as in "fr_CA", may mean this one."""
        return Language(tag_of(name)).code in (self.code, "")

    def quotation_marks(self) -> tuple[str, str] | None:
        from docutils.utils.smartquotes import smartchars

        marks = smartchars.quotes.get((self.tag or "").lower()) or smartchars.quotes.get(self.code)
        return (marks[0], marks[1]) if marks else None

    def spaced(self, mark: str) -> str:
        """A last mark, with a space before it where the language has one."""
        if self.tag and self.has_spaces_after_stops:
            mark = unicodedata.normalize("NFKC", mark)  # which makes a wide mark narrow
        is_tall = self.code == "fr" and mark.strip()[:1] in (":", ";")
        return " " * is_tall + mark.strip() if self.tag else mark
