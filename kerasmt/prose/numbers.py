"""Amounts, compared by their values under each language's conventions."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import regex

from kerasmt.prose import units
from kerasmt.prose.languages import Language

_AMOUNT = regex.compile(
    r"(?P<sign>(?<![\p{Latin}\d)%.,-]|\d )[-−–] ?)?(?:(?P<currency>\p{Sc}|\b[A-Z]{3}(?= )) ?)?"
    r"(?P<inner_sign>(?<=\p{Sc})[-−])?"
    r"(?P<digits>(?:\d{1,3}+(?: \d{3}(?!\d))++|\d++|(?<![\w.,])(?=\.\d))(?:[.,'٫٬]\d++)*+)(?<=\d)"
    r"(?P<clock>(?::\d\d)? ?(?P<half>[AaPp])\.? ?[Mm]\b)?"
)
_WORDS_AFTER = regex.compile(
    r"([ -]?)(?:(?<=\p{L} )(?:de |d'|of )|(?<=\d )(?:autres|more) )?"
    r"(\p{Han}|°\s?[CF]\b|[\p{L}²³]{1,20}+(?:/\p{L}++)?(?!')|[\p{S}%‰])( \p{L}{1,20}+)?"
)
_CLOCK = re.compile(r":[0-5]\d\b| ?(?:o'clock|h|heures?)\b")
_BEFORE_A_LATE_HOUR = re.compile(r"\D{1,5}\d[\d:.]{0,4} ?[Pp]\.? ?[Mm]\b")  # "3 to 5 p.m."
# No library knows the words after which "4.2" is a name, and not a quantity.
_LABEL = re.compile(
    r"(?:(?i:\b(?:v|version|release|section|chapter|chapitre|article|clause|figure|fig\.|table"
    r"|tableau|paragraphe?|step|étape)s?)(?: [\d.]++,? \w{2,3})?|§|(?<=\w )[A-Z][a-z]\w++) ?$"
)
_FACTOR_OR_UNIT = regex.compile(r"(?:[A-Za-z]|milles)(?![\p{L}\p{Sc}])")  # "5m" may be metres
_ALIKE = str.maketrans("μ’", "µ'")

Reading = tuple[Decimal, ...]


class Amount(NamedTuple):
    """A number, with its sign and any symbol. It is kept if all the values of one reading are."""

    start: int
    end: int
    text: str
    digits: str
    readings: list[Reading]
    unit: str = ""  # as it is written
    meanings: frozenset[str] = frozenset()
    is_label: bool = False  # then its very digits must stay
    is_late: bool = False  # an hour after noon, on a clock of twelve

    @property
    def values(self) -> set[Decimal]:
        return {value for reading in self.readings for value in reading}

    def __str__(self) -> str:
        return self.text if self.unit in self.text else f"{self.text} {self.unit}"


def _separators(language: Language) -> list[tuple[str, str]]:
    """Each possible decimal mark, with the marks that may group digits."""
    marks = language.locale.number_symbols["latn"]["decimal"] if language.locale else ".,"
    return [(mark, ".,٬ '".replace(mark, "")) for mark in (*marks, "٫")]


def _readings(digits: str, language: Language) -> list[Reading]:
    found: list[Reading] = []
    for decimal, groups in _separators(language):
        whole = rf"\d*|[^\D0]\d{{0,2}}(?:[{groups}]\d\d)*(?:[{groups}]\d{{3}})+"
        number = re.fullmatch(rf"({whole})(?:[{decimal}](\d+))?", digits)
        if number and (decimal != "٫" or "٫" in digits):
            found.append((Decimal(re.sub(r"\D", "", f"0{number[1]}") + f".{number[2] or 0}"),))
    parts = re.findall(r"\d+", digits)
    if not found and len(parts) <= 2:  # another language's decimal mark, where none is mistaken
        found.append((Decimal(".".join(["0", *parts][-2:])),))
    if re.fullmatch(r"[1-9]\d\d?\.000", digits):  # nobody means three decimals by "250.000"
        found.append((Decimal("".join(parts)),))
    may_be_two = " " in digits and language.code == "en"
    if not found or may_be_two or re.fullmatch(r"[012]?\d\.[0-5]\d", digits):  # or a date or a time
        found.append(tuple(map(Decimal, parts)))
    return found


def _other_readings(match: regex.Match, value: Decimal, language: Language) -> Iterator[Reading]:
    """What a bare number may stand for as an hour, a decade or the end of a range of years."""
    text, digits = match.string, match["digits"]
    is_on_a_clock = value < 12 and language.locale and _CLOCK.match(text, match.end())
    is_late = is_on_a_clock and units.names_a_late_period(text[match.end() :][:30], language)
    if len(digits) <= 2 and (is_late or _BEFORE_A_LATE_HOUR.match(text, match.end())):
        yield (value + 12,)
    if len(digits) <= 4 and digits.endswith("0") and text.startswith("s", match.end()):
        yield from ((value % 100,), (value + 1900,))
    if len(digits) == 2 and (year := re.search(r"(\d\d)\d\d[-/–]$", text[: match.start()][-5:])):
        yield (Decimal(year[1] + digits),)


def _factor_and_unit(
    text: str, end: int, language: Language, knows_words: bool
) -> tuple[int, str, int]:
    """What the words after a number multiply it by, their unit, and the end of a symbol for it."""
    known, factors, factor = units.units(language), units.factors(language), 1
    after = _WORDS_AFTER.match(text, end)
    while knows_words and after and after[2].lower() in factors and factor < 10**12:
        if _FACTOR_OR_UNIT.match(text, pos=after.start(2)):
            return factor * factors[after[2].lower()], after[2], after.end(2)
        factor, after = factor * factors[after[2].lower()], _WORDS_AFTER.match(text, after.end(2))
    if after:
        phrase, word = after[2] + (after[3] or ""), after[2]
        is_symbol = len(word) < 4 or "/" in word
        if knows_words and after[3] and phrase in known:
            return factor, phrase, end
        is_unit = word.partition("/")[0] in known or units.SYMBOL.fullmatch(word)
        if is_unit and (knows_words or is_symbol):
            return factor, word, after.end(2) if is_symbol and factor == 1 else end
    return factor, "", end


def _amount(match: regex.Match, language: Language, knows_words: bool) -> Amount:
    text, digits, (start, end) = match.string, match["digits"], match.span()
    readings, unit = _readings(digits, language), match["currency"] or ""
    if unit.isalpha() and unit not in units.units(language):
        start, unit = match.start("digits"), ""
    value, before = readings[0][0], text[:start][-40:]
    if match["clock"]:
        hour, *minutes = map(Decimal, re.findall(r"\d+", digits + match["clock"]))
        late = hour % 12 + 12 * (match["half"] in "Pp") if hour < 24 else hour
        readings = [(each, *filter(None, minutes)) for each in (late, hour if late else late + 24)]
    else:
        factor, word, end = _factor_and_unit(text, end, language, knows_words)
        readings += _other_readings(match, value, language)
        if factor > 1:
            is_unsure = not unit and word.lower() in units.factors(language)
            readings = [(value * factor,), *(readings if is_unsure else ())]
        unit = unit or word
    negative = [(-first, *rest) for first, *rest in readings]
    if sign := match["sign"] or match["inner_sign"]:
        readings = negative + readings if sign.endswith(" ") else negative  # it may be a dash
    elif before.endswith(("minus ", "moins ")):
        readings += negative
    is_numbered = re.fullmatch(r"\d+\.\d[1-9]?", digits) and _LABEL.search(before)
    is_label = bool(is_numbered or re.fullmatch(r"0\d\d+", digits)) and readings[0] == (value,)
    meanings = frozenset(units.units(language).get(unit, {unit}) if unit else ())
    kinds = is_label and not unit, match["half"] in ("P", "p") and readings[0] != readings[1]
    return Amount(start, end, text[start:end], digits, readings, unit, meanings, *kinds)


def _is_on_the_hour(match: regex.Match) -> bool:
    """Whether it is the minutes of "9:00", and not the hour of "00:30"."""
    return match["digits"] == "00" and not re.match(r" ?[:h] ?\d", match.string[match.end() :][:4])


def amounts(text: str, language: Language, other: Language) -> list[Amount]:
    """The words after a number are read only if those of both languages are known."""
    if not re.search(r"\d", text):
        return []
    found = _AMOUNT.finditer(re.sub(r"\s", " ", text).translate(_ALIKE))
    knows_words = bool(language.locale and other.locale)
    return [_amount(match, language, knows_words) for match in found if not _is_on_the_hour(match)]


def written(amount: Amount, source: Language, target: Language) -> str:
    """The amount, with the target language's separators."""
    value, *others = _readings(amount.digits, source)[0]
    is_plain = others or amount.is_label or amount.digits.isdecimal()
    if is_plain or not (source.locale and target.locale):
        return amount.text
    is_whole = source.locale.number_symbols["latn"]["decimal"] not in amount.digits
    symbols = target.locale.number_symbols["latn"]
    marks = {ord(","): re.sub(r"\s", " ", symbols["group"]), ord("."): symbols["decimal"]}
    digits = f"{value:,f}".removesuffix(".0") if is_whole else f"{value:,f}"
    return amount.text.replace(amount.digits, digits.translate(marks))


def _unmatched(
    own: list[Amount], others: list[Amount], text: str, language: Language
) -> Iterator[Amount]:
    """Those of `own` whose value or unit is not among `others`, or spelt out in their `text`."""
    counts = Counter(value for amount in others for value in amount.values)

    def is_there(value: Decimal) -> bool:
        is_spellable = abs(value) < 10**13 and value == int(value)
        return counts[value] > 0 or (is_spellable and units.is_spelt(int(value), text, language))

    for amount in own:
        reading = next((each for each in amount.readings if all(map(is_there, each))), ())
        counts.subtract(reading)
        if not (reading and _agrees(amount, others, text, language)):
            yield amount


def _agrees(amount: Amount, others: list[Amount], text: str, language: Language) -> bool:
    """Whether an amount whose value is in `text` has its form and its unit there too."""
    same = [one for one in others if one.values & amount.values]
    if amount.is_late and not any(amount.readings[0][0] in one.values for one in same):
        return units.names_a_late_period(text, language)
    if amount.is_label:
        return any(one.digits == amount.digits for one in same)
    if not amount.unit or any(one.meanings & amount.meanings for one in same):
        return True
    if _FACTOR_OR_UNIT.fullmatch(amount.unit) and any(
        one.readings[0] == amount.readings[0] != amount.readings[-1] for one in same
    ):
        return True  # it was a factor
    if same and all(one.unit for one in same):
        return False
    is_named = units.is_named(amount.meanings, amount.unit, text, language)
    return is_named or not units.is_sure(amount.unit, amount.meanings)


def differences(
    text: str, given: list[Amount], draft: str, source: Language, target: Language
) -> tuple[list[Amount], list[Amount]]:
    """Those of the text's amounts that the draft loses or changes, and those that it invents."""
    drafted = amounts(draft, target, source)
    lost = list(_unmatched(given, drafted, draft, target))
    changed = {value for amount in lost for value in amount.values}
    unlabelled = [one._replace(is_label=False) for one in drafted if changed.isdisjoint(one.values)]
    return lost, list(_unmatched(unlabelled, given, text, source))
