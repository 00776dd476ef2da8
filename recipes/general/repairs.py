"""Mending the faults of T5 that can be mended, and naming those that a student must not learn."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from kerasmt.tokens.folding import folded

UNKNOWN = "\ufffd"  # where the teacher meant a letter that it has no token for

_WORD = re.compile(rf"(?:[^\W\d_]|{UNKNOWN})+")
_LETTERS_IT_LACKS = re.compile("[œŒæïÏëÿÀÂÇÈÊÎÔ]")
_RAREST_WORD = 3
_OPENS_A_CLAUSE = re.compile(rf'(?:^|(?<=")|(?<=[.:] )){UNKNOWN}(?= \w)')
_SPEECH_ENDS = re.compile(r', (?=(?:a|ont|dit|déclare|explique|ajoute|écrit|affirme)\b[^"]*$)')
_GERMAN_OR_ROMANIAN = re.compile(r"\b(?:und|der|das|ist|nicht|Sie|[Ii]ch|eine?|für|sich|și|în)\b")
_ENGLISH = re.compile(r"\b(?:the|and|with|that|is|was|you|have)\b")
_CLOCK = re.compile(r"\d ?[ap]\.? ?m\b", re.IGNORECASE)


def in_one_style(french: str) -> str:
    """Straight quotation marks, as the English has once it is folded, and French spacing."""
    french = re.sub(r"« ?| ?»", '"', folded(french))
    return re.sub(r'(?<=[\w")\]%])([?!]+|[;:])(?=[\s"]|$)', r" \1", french)


def _without_accents(word: str) -> str:
    return unicodedata.normalize("NFD", word.replace("œ", "oe")).encode("ascii", "ignore").decode()


class Repairs:
    """Learns French spelling from people's `french`."""

    def __init__(self, french: Iterable[str]) -> None:
        counts = Counter(word for sentence in french for word in _WORD.findall(sentence))
        self._spellings: dict[str, str] = {}
        for word, count in counts.most_common():
            for garbled in (_LETTERS_IT_LACKS.sub(UNKNOWN, word), _without_accents(word)):
                if len(word) > 2 and count >= _RAREST_WORD + 2 * counts[garbled]:
                    is_rare = "œ" in word or 100 * counts[garbled] < count  # "cote" is a word
                    self._spellings.setdefault(garbled, word if is_rare else garbled)

    def __call__(self, english: str, french: str) -> str:
        def spelt(match: re.Match[str]) -> str:
            word = match[0]
            if UNKNOWN in word and word != UNKNOWN:
                name = re.search(rf"\b{word.replace(UNKNOWN, '[^ -~]{1,2}')}\b", english)
                return name[0] if name else self._spellings.get(word, word)
            return word if word in english else self._spellings.get(word, word)

        french = _WORD.sub(spelt, _OPENS_A_CLAUSE.sub("À", in_one_style(french)))
        if english.count('"') == 2 and french.count('"') == 1 and french.startswith('"'):
            # T5 often leaves a quotation open before "a déclaré".
            french = french + '"' if english.endswith('"') else _SPEECH_ENDS.sub('", ', french, 1)
        return french


def _repeated_phrases(sentence: str) -> int:
    words = sentence.split()
    phrases = list(zip(words, words[1:], words[2:], strict=False))
    return len(phrases) - len(set(phrases))


def fault(english: str, french: str) -> str | None:
    """Why a repaired translation is not worth learning."""
    size = len(english)
    low, high = (0.98, 1.6) if size > 90 else (0.92, 1.8) if size > 40 else (0.75, 2.3)
    digits = [Counter(re.findall("[1-9]", side)) for side in (english, french)]
    faults = {
        "unknown letter": UNKNOWN in french,
        "length": not low <= len(french) / size <= high,
        "another language": _GERMAN_OR_ROMANIAN.search(french),
        "copied": english == french or len(_ENGLISH.findall(french)) > 1,
        "numbers": digits[0] != digits[1] and not _CLOCK.search(english),
        "question": ("?" in english) != ("?" in french),
        "open quotation": english.count('"') % 2 != french.count('"') % 2,
        "repeats": _repeated_phrases(french) > 2 + 2 * _repeated_phrases(english),
    }
    return next((name for name, is_present in faults.items() if is_present), None)
