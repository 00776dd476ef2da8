"""Amounts, compared by their values under each language's conventions."""

import contextlib
import functools
import re
from collections import Counter, defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from kerasmt.prose.languages import Language

DIGIT = re.compile(r"\d")

_ENGLISH = Language("en")
_CURRENCIES = "$€£¥₹₩₪₫₱"
_AMOUNT = re.compile(
    rf"(?P<sign>(?<![^\s(=:\[])(?<!\d )[-−–] ?)?(?P<currency>[{_CURRENCIES}] ?[-−]?)?"
    r"(?P<digits>(?:\d{1,3}+(?: \d{3}(?!\d))++|\d++|(?<![\w.,])(?=\.\d))(?:[.,'٫٬]\d++)*+)(?<=\d)"
    r"(?P<clock>(?::(?P<minutes>\d\d))? ?(?P<half>[AaPp])\.? ?[Mm]\b)?"
)
_WORDS_AFTER = re.compile(r"([ -]?)([^\s\d,;:!?()\"'.-]{1,20}+)( [^\W\d]{1,20}+)?")
# A library knows no words after which "4.2" is a name, and not a quantity.
_LABEL = re.compile(
    r"(?:(?i:\b(?:v|version|release|section|chapter|chapitre|article|clause|figure|table|tableau"
    r"|paragraphe?|step|étape))|§|(?<=\w )[A-Z]\w++) ?$"
)
_NOT_UNITS = {
    "a",
    "c",
    "in",
    "pc",
    "point",
    "points",
    "rd",
    "s",
    "st",
}  # far more often plain words
_ALIKE = str.maketrans("μ’", "µ'")
_ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")

Reading = tuple[Any, ...]


class Amount(NamedTuple):
    """A number, with its sign and any symbol. It is kept if all the values of one reading are."""

    start: int
    end: int
    text: str
    digits: str
    readings: list[Reading]
    units: frozenset[str]
    is_label: bool

    @property
    def values(self) -> set[Decimal]:
        return {value for reading in self.readings for value in reading}


@functools.cache
def _words_after_numbers(language: Language) -> tuple[dict[str, set[str]], dict[str, int]]:
    """The units that each word or symbol may mean, and the factors of words like "million"."""
    locale, units, factors = language.locale or _ENGLISH.locale, defaultdict(set), {}
    for code, symbol in _ENGLISH.locale.currency_symbols.items():
        if symbol in _CURRENCIES:
            name = locale.currencies.get(code, code).lower().split()
            for form in (symbol, code, name[0], name[-1], f"{name[0]}s", f"{name[-1]}s"):
                units[form].add(code)
    for unit, lengths in locale._data["unit_patterns"].items():  # Babel has no list of them
        for pattern in (*lengths.get("long", {}).values(), *lengths.get("short", {}).values()):
            units[" ".join(pattern.replace("{0}", "").replace("μ", "µ").split())].add(unit)
    british = [Language("en-GB").locale] * (language.code == "en")
    for formats in (one.compact_decimal_formats for one in (locale, *british)):
        for patterns in (each for length in formats.values() for each in length.values()):
            for size, number in patterns.items():
                factor = int(size) // 10 ** max(number.pattern.count("0") - 1, 0)
                factors[number.suffix[0].strip().lower()] = factor
    return {k: v for k, v in units.items() if k not in _NOT_UNITS}, factors


def _separators(language: Language) -> list[tuple[str, str]]:
    """Each possible decimal mark, with the marks that may group digits."""
    if not language.locale:
        return [(".", ", '٬"), (",", ". '"), ("٫", "٬")]
    decimal = language.locale.number_symbols["latn"]["decimal"]
    return [(decimal, ".,".replace(decimal, "") + " '"), ("٫", "٬")]


def _readings(digits: str, language: Language) -> list[Reading]:
    found: list[Reading] = []
    for decimal, groups in _separators(language):
        whole = rf"\d*|[^\D0]\d{{0,2}}(?:[{groups}]\d\d)*(?:[{groups}]\d{{3}})+"
        if number := re.fullmatch(rf"({whole})(?:[{decimal}](\d+))?", digits):
            found.append((Decimal(re.sub(r"\D", "", f"0{number[1]}") + f".{number[2] or 0}"),))
    parts = re.findall(r"\d+", digits)
    if not found and len(parts) <= 2:  # another language's decimal mark, where none is mistaken
        found.append((Decimal(".".join(["0", *parts][-2:])),))
    if not found or re.fullmatch(r"[012]?\d\.[0-5]\d", digits):  # a date, a list or a time
        found.append(tuple(map(Decimal, parts)))
    return found


def _amount(match: re.Match[str], language: Language, reads_words: bool) -> Amount:
    text, digits, end = match.string, match["digits"], match.end()
    readings, (units, factors) = _readings(digits, language), _words_after_numbers(language)
    own, value = set(units.get((match["currency"] or " ")[0], ())), readings[0][0]
    if match["clock"]:
        hour, *minutes = map(Decimal, re.findall(r"\d+", digits + match["clock"]))
        late = hour % 12 + 12 * (match["half"] in "Pp") if hour < 24 else hour
        readings = [(each, *filter(None, minutes)) for each in (late, hour)]
    elif after := _WORDS_AFTER.match(text, end):
        gap, word, second = after[1], after[2], after[3] or ""
        forms = (word + second, word, word.lower()) if reads_words or len(word) < 4 else ()
        named = next((units[form] for form in forms if form in units), set())
        if reads_words and (factor := factors.get(word.lower())):
            readings = [(value * factor,)] + readings * (len(word) == 1)  # "5m" may be metres
        elif word == "s" and not gap and len(digits) <= 4 and digits.endswith("0"):  # a decade
            readings += [(value % 100,), (value + 1900,)]
        else:
            own = own or named
            end = after.end(2) if named and len(word) < 4 else end
    if len(digits) == 2 and (year := re.search(r"(\d\d)\d\d[-/–]$", text[: match.start()][-5:])):
        readings.append((Decimal(year[1] + digits),))
    if sign := (match["sign"] or "") + (match["currency"] or "")[1:].strip():
        readings = [(-one[0], *one[1:]) for one in readings] + readings * sign.endswith(" ")
    is_label = bool(
        re.fullmatch(r"\d+\.\d\d?", digits)
        and (match[0], own, readings[0]) == (digits, set(), (value,))
        and _LABEL.search(text[: match.start()][-30:])
    )
    span = match.start(), end
    return Amount(*span, text[slice(*span)], digits, readings, frozenset(own), is_label)


def amounts(text: str, language: Language, other: Language) -> list[Amount]:
    """Words after a number are read only if the words of both languages are known."""
    if not DIGIT.search(text):
        return []
    text, reads_words = re.sub(r"\s", " ", text).translate(_ALIKE), language.locale and other.locale
    found = (match for match in _AMOUNT.finditer(text) if match["digits"] != "00")
    return [_amount(match, language, bool(reads_words)) for match in found]


def written(amount: Amount, source: Language, target: Language) -> str:
    """The amount, with the target language's separators."""
    value, *others = _readings(amount.digits, source)[0]
    if (
        others
        or amount.is_label
        or amount.digits.isdecimal()
        or not source.locale
        or not target.locale
    ):
        return amount.text
    symbols = target.locale.number_symbols["latn"]
    plain = (
        f"{value:,f}"
        if source.locale.number_symbols["latn"]["decimal"] in amount.digits
        else f"{value:,.0f}"
    )
    marks = {ord(","): re.sub(r"\s", " ", symbols["group"]), ord("."): symbols["decimal"]}
    return amount.text.replace(amount.digits, plain.translate(marks))


@functools.lru_cache(maxsize=4096)
def _in_words(value: int, language: Language) -> re.Pattern[str]:
    """A number as its language spells it, as a month, or as a Roman numeral."""
    from unicode_rbnf import FormatPurpose, RbnfEngine

    words = set()
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
        with contextlib.suppress(Exception):  # it has no one class for what it cannot spell
            spelt = RbnfEngine.for_language(language.code or "en").format_number(value, purpose)
            words.update(spelt.text_by_ruleset.values())
    if 0 < value <= 12:
        words.add((language.locale or _ENGLISH.locale).months["format"]["wide"][value])
    # A longer word may take an ending, as "vingtaine" does.
    forms = [re.sub(r"\\?[ \xad-]", r"\\W?", re.escape(w)) + r"\b" * (len(w) < 4) for w in words]
    roman = rf"|\b{'X' * (value // 10)}{_ROMAN[value % 10]}(?:è?m?e)?\b" if 1 < value < 40 else ""
    return re.compile(rf"\b(?i:{'|'.join(forms) or '(?!)'}){roman}")


def _unmatched(
    own: list[Amount], others: list[Amount], text: str, language: Language
) -> list[Amount]:
    """Those of `own` whose values are neither among `others` nor spelt out in their `text`."""
    counts = Counter(value for amount in others for value in amount.values)

    def is_there(value: Decimal) -> bool:
        is_spellable = abs(value) < 10**13 and value == int(value)
        return counts[value] > 0 or (
            is_spellable and bool(_in_words(int(value), language).search(text))
        )

    missing = []
    for amount in own:
        reading = next((each for each in amount.readings if all(map(is_there, each))), ())
        counts.subtract(reading)
        missing += [amount] * (not reading)
    return missing


def _keeps_unit(amount: Amount, drafted: list[Amount], draft: str, language: Language) -> bool:
    same = [one for one in drafted if one.values & amount.values]
    if amount.is_label:
        return any(one.digits == amount.digits for one in drafted)
    if not amount.units or any(one.units & amount.units for one in same):
        return True
    if same and all(one.units for one in same) and language.locale:
        return False
    units = _words_after_numbers(language)[0]
    symbol = re.escape(amount.text.replace(amount.digits, "").strip(" -−–") or "\0")
    forms = (re.escape(form).replace(r"\ ", " ?") for form in units if units[form] & amount.units)
    is_named = re.search(
        rf"(?<![^\W\d])(?:{'|'.join((symbol, *forms))})(?![^\W\ds])|\${symbol}", draft
    )
    return bool(is_named) or any(unit.startswith("duration") for unit in amount.units)


def differences(
    text: str, given: list[Amount], draft: str, source: Language, target: Language
) -> tuple[list[Amount], list[Amount]]:
    """Those of the text's amounts that the draft loses or changes, and those that it invents."""
    drafted = amounts(draft, target, source)
    lost = _unmatched(given, drafted, draft, target)
    lost = [one for one in given if one in lost or not _keeps_unit(one, drafted, draft, target)]
    return lost, _unmatched(drafted, given, text, source)
