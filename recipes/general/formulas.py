"""Formulas of letters, chat and buttons, which the corpora and the teacher lack.

`formulas.tsv` is model-written. Its blanks are filled from the lists here and from the news.
"""

import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import kerasmt
from kerasmt.corpora.storage import Pair

_DOCUMENTS = {
    "report": "rapport",
    "contract": "contrat",
    "quote": "devis",
    "form": "formulaire",
    "file": "fichier",
    "purchase order": "bon de commande",
}
_DAYS = {
    "Monday": "lundi",
    "Tuesday": "mardi",
    "Wednesday": "mercredi",
    "Thursday": "jeudi",
    "Friday": "vendredi",
}
_MEN = "Ahmed Carlos Daniel David Hugo Ivan James John Kenji Luis Michael Omar Paul Peter Raj"
_WOMEN = "Aisha Alice Anna Claire Elena Emma Fatima Julie Laura Lucy Mary Nadia Priya Sarah Yuki"
_AFTER_A_TITLE = re.compile(r"\b(?:Mr|Mrs|Ms|Dr)\.? ([A-Z][a-z]+)\b(?! [A-Z])")
_TWO_CAPITALS = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+ ([A-Z][a-z]+)\b(?! [A-Z])")
_DRAWS = 40
_NAMES_ALONE = 2000


def people(pairs: Iterable[Pair]) -> list[str]:
    """Full names: two words that the translation copies, of which the second follows titles."""
    surnames, copied = set[str](), set[str]()
    for english, french in pairs:
        surnames.update(_AFTER_A_TITLE.findall(english))
        copied.update(name[0] for name in _TWO_CAPITALS.finditer(english) if name[0] in french)
    return sorted(name for name in copied if name.split()[1] in surnames)


def formulas(names: list[str]) -> Iterator[Pair]:
    """Each formula several times, and names that stand alone, as under a letter."""
    draw, names = random.Random(0), names or ["Anna Weber"]
    for templates in kerasmt.read_parallel(Path(__file__).with_name("formulas.tsv")):
        for _ in range(_DRAWS):
            name = draw.choice(names)
            same = {"name": name, "surname": name.split()[1]}
            same |= {"man": draw.choice(_MEN.split()), "woman": draw.choice(_WOMEN.split())}
            document, day = (draw.choice(list(words.items())) for words in (_DOCUMENTS, _DAYS))
            english, french = (
                template.format(**same, document=document[side], day=day[side])
                for side, template in enumerate(templates)
            )
            is_bare = draw.random() < 0.25
            yield (english.rstrip(","), french.rstrip(",")) if is_bare else (english, french)
    for name in draw.sample(names, min(len(names), _NAMES_ALONE)):
        yield name, name
