"""What people call their columns, which is how a header is told from a first pair."""

import functools
import re
import unicodedata
from collections.abc import Sequence

# Each line is one meaning, named by its first word. Accents are left off.
_MEANINGS = """
source src input original origine quelle ausgangstext origen
target tgt trg output translation translated reference ref cible traduction ziel zieltext destino
credits credit attribution licence license
ar ara arabic arabe
bg bul bulgarian
bn ben bengali
ca cat catalan catala
cs ces czech cestina
cy cym welsh cymraeg
da dan danish dansk
de deu ger german allemand deutsch aleman
el ell greek grec
en eng english anglais englisch ingles inglese engels
eo epo esperanto
es spa spanish espagnol spanisch espanol
et estonian eesti
eu eus basque euskara
fa fas persian farsi
fi fin finnish suomi
fr fra fre french francais franzosisch frances francese frans
ga gle irish gaeilge
he heb hebrew
hi hin hindi
hr hrv croatian hrvatski
hu hun hungarian magyar
ind indonesian
is isl icelandic
it ita italian italien italienisch italiano
ja jp jpn japanese japonais 日本語
ko kor korean
lt lit lithuanian
lv lav latvian
mr mar marathi
nl nld dutch neerlandais nederlands
no nb nor norwegian norsk
pl pol polish polonais polski
pt por portuguese portugais portugues
ro ron romanian roumain romana
ru rus russian russe russisch
sk slk slovak
sl slv slovenian slovene
sr srp serbian
sv swe swedish svenska
sw swa swahili kiswahili
ta tam tamil
te tel telugu
th tha thai
tr tur turkish turkce
uk ukr ukrainian
ur urd urdu
vi vie vietnamese
zh zho cmn chinese chinois mandarin 中文
"""
_MEANING_OF = {word: line.split()[0] for line in _MEANINGS.splitlines() for word in line.split()}
_FILLER = re.compile(
    r"(text|texte|sentence|sent|word|phrase|string|segment|term|line|lang|language|column|col)s?"
)
_REGION = re.compile(r"^([a-z]{2,3})[-_]([a-z]{2}|latn|cyrl|hans|hant)$", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\s\"'»”)]*$")


@functools.cache
def _language_names() -> dict[str, str]:
    """The other languages' names of one word, in English and in French, with their codes."""
    import babel

    names = (pair for locale in ("fr", "en") for pair in babel.Locale(locale).languages.items())
    return {
        words[0]: code for code, name in names if len(words := _words(name)) == 1 and len(name) > 3
    }


def is_sentence(cell: str) -> bool:
    return bool(_SENTENCE_END.search(cell))


def is_label(cell: str) -> bool:
    """Whether `cell` is short and bare enough to be the name of a column."""
    return (
        len(cell) <= 40
        and len(cell.split()) <= 3
        and any(map(str.isalpha, cell))
        and not is_sentence(cell)
    )


def meaning(cell: str) -> str | None:
    """`source` for "Source text", `fr` for "Français" or "fr-FR", and None for a sentence."""
    words = [word for word in _words(cell) if not _FILLER.fullmatch(word)]
    meanings = [_MEANING_OF.get(word) or _language_names().get(word) for word in words]
    return meanings[0] if meanings and all(meanings) else None


def is_header(cells: Sequence[str]) -> bool:
    """Two names must differ: "English, French" is a header, and "English, anglais" a pair."""
    return len({_name(cell) for cell in cells} - {None}) >= 2


def has_familiar_name(cells: Sequence[str]) -> bool:
    """Whether a cell spells out a language or a role. Codes such as `no` and `it` are words too."""
    return any(meaning(cell) and (len(cell.strip()) > 3 or cell == "en") for cell in cells)


def are_language_codes(cells: Sequence[str]) -> bool:
    """Most short words are some language's code, so a capital counts against one."""
    import langcodes

    return all(
        re.fullmatch(r"[a-z]{2,3}([-_]\w{2,4})?", cell.strip())
        and langcodes.tag_is_valid(cell.strip())
        for cell in cells
    )


def _name(cell: str) -> str | None:
    """Like `meaning`, but it tells `en-US` from `en-GB`, and knows "Text" and "Sentence 2"."""
    if known := meaning(cell):
        return cell.strip().lower() if _REGION.match(cell.strip()) else known
    words = [word for word in _words(cell) if not _FILLER.fullmatch(word)]
    if _words(cell) and all(map(str.isdecimal, words)):
        return " ".join(["text", *words])
    return None


def _words(cell: str) -> list[str]:
    """The words of a label, without accents, its region or anything in brackets."""
    if not is_label(cell):
        return []
    name = _REGION.sub(r"\1", re.sub(r"\(.*\)", "", cell).strip())
    name = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name)).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in name if not unicodedata.combining(c)))
