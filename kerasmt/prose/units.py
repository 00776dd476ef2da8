"""The words that go with numbers: units, currencies, factors such as "million", and numerals."""

import contextlib
import functools
import re
from collections import defaultdict
from collections.abc import Set

import regex

from kerasmt.prose.languages import Language

_ENGLISH = Language("en")
# These are far more often no units.
_PLAIN_WORDS = {"a", "c", "in", "pc", "point", "points", "rd", "s", "st", "won"}
# Other units' names have other senses too, as "livres", "cups" and "bars" do.
_SURE = re.compile(r"meter|gram|liter|byte|watt|volt|hertz|percent$|mile$|USD|EUR")
# These are units, even if Babel lacks them as it does "µl" and "mAh".
SYMBOL = regex.compile(r"\p{Sc}|µ\p{L}++|\p{Ll}\p{Lu}\p{L}?|[kMG]bps")
_ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_PARTS_OF_NUMERALS = (*range(2, 21), 30, 40, 50, 60, 70, 80, 90, 100)
_LETTER = r"(?=[\0-\u0dff])[^\W\d]"  # scripts without spaces have no edges to their words


def _locales(language: Language) -> list:
    if language.locale and language.code != "en":
        return [language.locale]
    return [_ENGLISH.locale, Language("en-GB").locale]


@functools.cache
def units(language: Language) -> dict[str, set[str]]:
    """What each word or symbol may mean after a number."""
    found: dict[str, set[str]] = defaultdict(set)
    for locale in _locales(language):
        for code, symbol in _ENGLISH.locale.currency_symbols.items():
            name = locale.currencies.get(code, code).lower().split()
            for form in (symbol, name[0], name[-1], f"{name[0]}s", f"{name[-1]}s"):
                found[form].update([code] if len(symbol) == 1 else [])
        for unit, lengths in locale._data["unit_patterns"].items():  # Babel has no list of them
            for pattern in (*lengths.get("long", {}).values(), *lengths.get("short", {}).values()):
                found[" ".join(pattern.replace("{0}", "").replace("μ", "µ").split())].add(unit)
    found["milles"] |= found["miles"] if language.code == "fr" else set()
    for code in _ENGLISH.locale.currencies:
        found[code].add(code)
    for meanings in found.values():
        if any(unit.startswith("mass-ton") for unit in meanings):
            meanings.add("ton")
        if "angle-degree" in meanings:
            meanings |= {"temperature-celsius", "temperature-fahrenheit"}
    return {form: own for form, own in found.items() if own and form not in _PLAIN_WORDS}


def is_sure(form: str, meanings: Set[str]) -> bool:
    """Whether a translation must name this unit. A time may well be put in other words."""
    is_initial = len(form) == 1 and form.isupper() and form not in "LVW"
    if is_initial or any(unit.startswith("duration") for unit in meanings):
        return False
    is_word = form.isalpha() and len(form) > 3 and not SYMBOL.fullmatch(form)
    return not is_word or any(map(_SURE.search, meanings))


def is_named(meanings: Set[str], form: str, text: str, language: Language) -> bool:
    """Whether `text` has one of the units anywhere, as `form` or in its own language."""
    forms = {form, *(each for each, own in units(language).items() if own & meanings)}
    for name in filter(None, map(_locales(language)[0].currencies.get, meanings)):
        forms |= {re.split("[ -]", name)[at] for at in (0, -1)}
    # A long name may be shortened or take an ending, as "kilos" and "Kilometern" do.
    stems = (f[:4] if f.isalpha() and len(f) > 4 else f for f in forms)
    patterns = (
        re.escape(f).replace(r"\ ", "[ -]?") + f"(?!{_LETTER})" * (len(f) < 4) for f in stems
    )
    edge = f"(?<!{_LETTER})" if form[0].isalpha() else ""
    return bool(re.search(f"(?i){edge}(?:{'|'.join(patterns)})", text))


@functools.cache
def factors(language: Language) -> dict[str, int]:
    found = {}
    for formats in (locale.compact_decimal_formats for locale in _locales(language)):
        for patterns in (each for length in formats.values() for each in length.values()):
            for size, number in patterns.items():
                factor = int(size) // 10 ** max(number.pattern.count("0") - 1, 0)
                found[number.suffix[0].strip().strip(".'").lower()] = factor
    found |= {f"{word}s": factor for word, factor in found.items() if len(word) > 2}
    return {word: factor for word, factor in found.items() if word}


@functools.lru_cache(maxsize=4096)
def spellings(value: int, language: Language, with_ordinals: bool = True) -> frozenset[str]:
    from unicode_rbnf import FormatPurpose, RbnfEngine

    words: set[str] = set()
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL)[: 1 + with_ordinals]:
        with contextlib.suppress(Exception):  # it has no one class for what it cannot spell
            spelt = RbnfEngine.for_language(language.code or "en").format_number(value, purpose)
            words.update(spelt.text_by_ruleset.values())
    return frozenset(words)


@functools.lru_cache(maxsize=4096)
def _in_words(value: int, language: Language) -> re.Pattern[str]:
    spelt = {*spellings(value, language)}
    # "A hundred", "the seventies" and "une cinquantaine" are numbers too.
    spelt |= {re.sub("^one (?=.)", "", each) for each in spelt}
    spelt |= {re.sub("ty$", "ties", re.sub("(?<=.nt|..z)e$", "aine", each)) for each in spelt}
    words = (re.split("[ \xad-]", each) for each in sorted(spelt))
    forms = ["(?i:{}(?:s|aines?)?)".format(r"\W?".join(map(re.escape, each))) for each in words]
    locale = _locales(language)[0]
    period = locale.day_periods["format"]["wide"].get({0: "midnight", 12: "noon"}.get(value))
    forms += filter(None, [locale.months["format"]["wide"].get(value), period])
    if 1 < value < 40:
        forms.append(f"{'X' * (value // 10)}{_ROMAN[value % 10]}(?:è?m?e)?")
    edged = rf"(?:\b(\w++)-)?(?<!{_LETTER})(?:{'|'.join(forms) or '(?!)'})(?!{_LETTER})(?:-(\w+))?"
    return re.compile(edged)


def is_spelt(value: int, text: str, language: Language) -> bool:
    """In words, or as a month, as noon or as a Roman numeral. "vingt-cinq" does not spell 20."""
    for match in _in_words(value, language).finditer(text):
        beside = {word.lower() for word in match.groups() if word}
        if not beside or all(beside.isdisjoint(spellings(n, language)) for n in _PARTS_OF_NUMERALS):
            return True
    return False


def names_a_late_period(text: str, language: Language) -> bool:
    """Whether `text` says "in the afternoon" or the like. An unknown language may well."""
    if not language.locale:
        return True
    periods = language.locale.day_periods["stand-alone"]["wide"]
    late = (name for kind, name in periods.items() if kind.startswith(("aftern", "even", "night")))
    return any(name.casefold() in text.casefold() for name in {*late} - {periods.get("morning1")})
