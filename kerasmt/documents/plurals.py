"""Which of a message's forms to translate for each of the target's, and with what number."""

import functools
import itertools
import re
from collections.abc import Mapping

from kerasmt.prose.codes import CODE, COUNT, count_like, is_word
from kerasmt.prose.languages import Language

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
NUMBERS = range(200)  # enough to tell any language's forms apart

_SAMPLES = (25, 23, 22, 11, 13, 100)  # a model would spell a small one out
_ONE = re.compile(r"(?i)(?<!\S)(?:one|1|an?|une?)(?= )")


@functools.cache
def categories(language: str, is_ordinal: bool = False) -> dict[str, frozenset[int]]:
    """The numbers of each, by CLDR. There are none for a language that Babel does not know."""
    if not (locale := Language(language or None).locale):
        return {}
    rule = locale.ordinal_form if is_ordinal else locale.plural_form
    return {
        name: frozenset(number for number in NUMBERS if rule(number) == name)
        for name in CATEGORIES
        if name in rule.tags or name == "other"
    }


def _words(text: str) -> list[str]:
    return list(filter(is_word, CODE.findall(text)))


def count_in(one: str | None, other: str) -> str:
    """The code of the number: the one that the singular lacks, or the last before they differ."""
    codes = _words(other)
    same = itertools.takewhile(lambda two: two[0] == two[1], zip(one or "", other, strict=False))
    before = _words("".join(letter for letter, _ in same))
    counts = [code for code in codes if code[0] == COUNT]
    lacking = [code for code in codes if one is not None and codes.count(code) > one.count(code)]
    leading = [code for code in before if re.search(f"{code} [^\\W\\d]", other)]
    return next(iter(lacking or counts * (len(counts) == 1) or leading[::-1]), "")


def form_for(numbers: frozenset[int], one: str | None, other: str, count: str) -> str:
    """French has one form for 0 and 1, and Russian for 1 and 21, so there it shows the number."""
    text, sample = other, next((n for n in (*_SAMPLES, *sorted(numbers)) if n in numbers), 25)
    if 1 in numbers and 2 not in numbers:
        sample = 1
        if one is not None and (numbers == {1} or not count or _words(one) == _words(other)):
            text = one
        elif one is not None and _words(counted := _ONE.sub(count, one, 1)) == _words(other):
            text = counted
    is_clear = count and text.count(count) == 1
    return text.replace(count, count_like(sample) + count[1]) if is_clear else text


def target_forms(
    forms: Mapping[str, str], language: str, count: str = "", is_ordinal: bool = False
) -> dict[str, str]:
    """Forms for exact numbers stay, and so does `zero`, which many libraries take for 0."""
    if not (wanted := categories(language, is_ordinal)) or "other" not in forms:
        return dict(forms)
    found = {name: text for name, text in forms.items() if name not in CATEGORIES[1:]}
    one, other = None if is_ordinal else forms.get("one"), forms["other"]
    for name, numbers in wanted.items():
        if not (name in found and numbers == {0}):
            found[name] = form_for(numbers, one, other, count or count_in(one, other))
    return found
