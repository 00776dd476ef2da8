"""What people call their columns, which is how a header is told from a first pair."""

import functools
import re
import unicodedata

# The first word of each entry is its meaning. Babel adds every language's English and French name.
_NAMES = """
source src input original origine quelle ausgangstext origen,
target tgt trg output translation translated reference ref cible traduction ziel zieltext destino,
credits credit attribution licence license,
en englisch inglés inglese engels, fr französisch francés francese frans, de deutsch alemán,
es español spanisch, it italiano italienisch, ru русский russisch, zh 中文 mandarin cmn,
ar العربية, ca català, cs čeština, cy cymraeg, da dansk, et eesti, eu euskara, fa farsi, fi suomi,
ga gaeilge, hi हिन्दी, hr hrvatski, hu magyar, ja 日本語 jp, ko 한국어, nl nederlands, no norsk nb,
pl polski, pt português, ro română, sl slovene, sv svenska, tr türkçe, bn bengali
"""
# Most short words are some language's code, so only these are names wherever they stand.
_COMMON_CODES = """
ara bg bul ben cat ces cym dan deu ger el ell eng eo epo spa eus fas fin fra fre gle he heb hin
hrv hun ind is isl ita jpn kor lt lit lv lav mr mar nld nor pol por ron rus sk slk slv sr srp swe
sw swa ta tam te tel th tha tur uk ukr ur urd vi vie zho
"""
_FILLER = re.compile(
    r"(text|texte|sentence|sent|word|phrase|string|segment|term|line|lang|language|column|col)s?"
)
_TAG = re.compile(
    r"([a-z]{2,3})([-_]([a-z]{2}|\d{3}|latn|cyrl|arab|deva|ethi|hans|hant))+", re.IGNORECASE
)
_BANTU_PREFIX = re.compile("^(isi|chi|ki|lu|se)(?=.{4})")  # Kiswahili is Swahili
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\s\"'»”)]*$")


def is_sentence(cell: str) -> bool:
    return bool(_SENTENCE_END.search(cell))


def is_label(cell: str) -> bool:
    """Whether `cell` is short and bare enough to be the name of a column."""
    is_short = len(cell) <= 40 and len(cell.split()) <= 3
    return is_short and any(map(str.isalpha, cell)) and not is_sentence(cell)


def meaning(cell: str) -> str | None:
    """`source` for "Source text", `fr` for "Français" or "fr-FR", and None for a sentence."""
    words = _telling_words(cell)
    if words and all(map(_meaning_of, words)):
        return _meaning_of(words[0])
    return _meaning_of("".join(words)) if words else None


def language_code(cell: str) -> str | None:
    """`ha` for `hau` or `text_ha`. It may be a word by chance, as `non` is."""
    if not re.fullmatch("[a-z]{2,3}", code := " ".join(_telling_words(cell))):
        return None
    import langcodes

    return langcodes.standardize_tag(code) if langcodes.tag_is_valid(code) else None


def is_known_code(cell: str) -> bool:
    """Babel names the larger languages, and not those whose codes are `and` or `one`."""
    return language_code(cell) in _language_names().values()


def identity(cell: str) -> str | None:
    """Like `meaning`, but it tells `en-US` from `en-GB`, and knows "Text" and "Sentence 2"."""
    name = cell.strip().lower()
    if (_TAG.fullmatch(name) and meaning(cell)) or ("_" in name and language_code(cell)):
        return name
    if known := meaning(cell):
        return known
    words = _telling_words(cell)
    return " ".join(["text", *words]) if _words(cell) and all(map(str.isdecimal, words)) else None


def _meaning_of(word: str) -> str | None:
    if word in _COMMON_CODES.split():
        return language_code(word)
    known = _listed().get(word) or _language_names().get(word)
    return known or _language_names().get(_BANTU_PREFIX.sub("", word))


@functools.cache
def _listed() -> dict[str, str]:
    entries = map(str.split, _NAMES.split(","))
    return {"".join(_words(name)): names[0] for names in entries for name in names}


@functools.cache
def _language_names() -> dict[str, str]:
    import babel

    names = (pair for locale in ("fr", "en") for pair in babel.Locale(locale).languages.items())
    return {"".join(_words(name)): code for code, name in names if len(name) > 3 and code.isalpha()}


def _telling_words(cell: str) -> list[str]:
    return [word for word in _words(cell) if not _FILLER.fullmatch(word)]


def _words(cell: str) -> list[str]:
    """The words of a label, without accents, its region or anything in brackets."""
    if not is_label(cell):
        return []
    name = re.sub(r"\(.*\)", "", cell).strip()
    name = tag[1] if (tag := _TAG.fullmatch(name)) else name
    name = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name)).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in name if not unicodedata.combining(c)))
