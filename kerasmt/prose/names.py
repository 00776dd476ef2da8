"""People's names in a line of their own or in a greeting, where no sentence shows what they are."""

import re
import unicodedata

import regex

from kerasmt.prose.results import Model

TITLES = ("Mr", "Mrs", "Ms", "Miss", "Dr", "Prof", "M", "Mme", "Mlle", "Sir", "Madam")
_AFTER_A_TITLE = re.compile(rf"\b(?:{'|'.join(TITLES)})\.? $")
_PART = r"\p{Lu}(?:\.|['’]\p{Lu}\p{Ll}++|\p{Ll}++(?:-?\p{Lu}\p{Ll}++)?)"
_LINE = regex.compile(
    r"(?P<greeting>(?i:hi|hello|hey|dear|thanks|thank you|good (?:morning|afternoon|evening)"
    r"|bonjour|bonsoir|salut|merci|cher|chère),? )?"
    rf"(?P<name>{_PART}(?: (?:(?:de|van|von) )?{_PART}){{0,2}}) ?[,.!]?"
)
# The commonest names that are also common words. No library lists them.
_GIVEN_NAMES = re.compile(
    "Aimé|April|Art|August|Autumn|Bill|Blanche|Brittany|Chad|Chance|Charity|Christian|Claire|Don"
    "|Drew|Eve|Faith|Gene|Georgia|Grant|Guy|Hope|Jesus|June|Marine|Mark|May|Miles|Nick|Pat"
    "|Patience|Pierre|Raven|Ray|Rich|Rob|Rose|Summer|Victoire|Virginia|Will"
)
_SURNAMES = re.compile(
    "Ball|Banks|Bass|Beard|Best|Bishop|Black|Blanc|Bond|Branch|Bridges|Bright|Brun|Burns|Chambers"
    "|Church|Cook|Cousin|Cross|Day|Downs|Duke|English|Farmer|Fields?|Fisher|Flowers|Fontaine|French"
    "|Gates|Glass|Golden|Graves|Green|Gross?|Hall|House|King|Law|Little|Long|Love|Lyons|Marchand"
    "|Marks|Mills|Marques|Mays|Morales|Moses|North|Pace|Parks?|Petit|Pope|Porter|Powers|Price|Prince"
    "|Rivers|Rivière|Roche|Roman|Sellers|Sharp|Shields|Short|Small|Snow|Stone|Strong|Summers|Vallée"
    f"|Walls?|Waters|Weeks|Wells|West|White|Winters?|Wise|Wood|Young|{_GIVEN_NAMES.pattern}"
)
FULL_NAME = re.compile(rf"(?:{_GIVEN_NAMES.pattern}) (?:{_SURNAMES.pattern})\b")


def follows_title(sentence: str, position: int) -> bool:
    return bool(_AFTER_A_TITLE.search(sentence, max(position - 7, 0), position))


def is_surname(word: str) -> bool:
    return bool(_SURNAMES.fullmatch(word))


def bare(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def name_place(line: str, draft: str, model: Model, may_sign: bool) -> tuple[int, int] | None:
    """Where the name is, if each of its parts is a listed name or no word that the model knows.

    `draft` is the model's for the line as written. One part is a name only if the line `may_sign`.
    """

    def is_word(word: str) -> bool:
        forms = {word, word.removesuffix("s")}
        is_common = any(model.source_tokens(form.lower()) == 1 for form in forms)
        if bare(word) in re.findall(r"\w+", bare(draft)):
            return is_common and len(word) > 3  # "tim" is one token only as a part of words
        # The French preset's familiar words include many names, which are rare in lower case.
        is_small = model.source_tokens(word.lower()) < max(model.source_tokens(word), 3)
        may_be_word = is_small or model.source.code != "fr"
        return is_common or (may_be_word and not model.familiar.isdisjoint(forms))

    if not (model.familiar and (found := _LINE.fullmatch(line))):
        return None
    first, *others = found["name"].split()
    is_given = _GIVEN_NAMES.fullmatch(first) or not (is_word(first) or first.strip(".") in TITLES)
    are_surnames = all(is_surname(one) or one.islower() or not is_word(one) for one in others)
    is_name = is_given and are_surnames and (others or found["greeting"] or may_sign)
    return found.span("name") if is_name else None
