"""What a translation must hold, how the model is shown it, and where a draft has it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from kerasmt.prose import codes
from kerasmt.prose.names import TITLES, bare, follows_title, is_surname
from kerasmt.prose.results import Draft, Model
from kerasmt.prose.spans import VALUE, Edit, edited
from kerasmt.prose.units import spellings
from kerasmt.tokens.marks import PLACEHOLDERS, TERM_IS, TERM_OPEN, with_term

CODE, TERM, NUMBER, SYMBOL, NAME = "placeholder", "term", "number", "symbol", "name"

# A model that knows no marks is shown words that it is likely to copy.
_NAMES = ("Tom", "Mary", "John", "Ken", "Jackson", "Kyoto", "Boston", "Chicago", "Tokyo", "Paris")
_NUMBERS = ("300", "500", "200", "50", "18", "13", "40", "25")
# A general preset takes a placeholder after a word for a noun, and "Page {0}" for "{0} de page".
_LABELS = ("X7", "Z2", "Q5", "K9")
_AFTER_A_WORD = re.compile(r"(?<=[^\W\d_] )")
_LONGEST_SHOWN_TERMS = 300  # bytes in all
_OUR_MARKS = re.compile(f"{TERM_OPEN}[^{TERM_IS}]{{0,80}}+{TERM_IS} ?| ?[\ue000-\uf8ff]")
COUNT_PLACEHOLDER = re.compile(
    r"%(?:\d+\$|\(\w+\))?'?\d*[hljzt]*[diu]|\{+ ?(?:\w*:,?d|\w*count|n|num\w*) ?\}+|[\d., ]+"
    f"|{codes.COUNT}."
)
_SYMBOL = regex.compile(
    r"#\d++|(?<!\p{Greek})[α-λν-ωΔΣΩ](?!\p{Greek})|[^\P{Sm}−]++|[^\P{So}°]|[¼-¾⅐-⅞§]"
    r"|(?<=\d)[⁰¹²³⁴-⁹]++|\b\p{Lu}\.-\p{Lu}\."
)
_CAPITALISED_OR_ODD = re.compile(r"\b(?:[A-Z]|[a-z][A-Z]|(?<!\d )[a-z]*+[^\W\d_a-zA-Z])[^\W_]*+")
_BEFORE_A_NUMBER = re.compile(r"[<>≤≥]=?\s*[-−]?\d")
_OTHER_ONES = re.compile(r"(?i)\b(?:an?|one|1)\b")
_SURE = 0.6  # the confidence of a draft that is trusted to have translated a name


class Kept(NamedTuple):
    """A part of a sentence, and the `text` that must stand for it in the translation."""

    start: int
    end: int
    kind: str
    text: str
    is_ordered: bool = False

    @property
    def is_put_back(self) -> bool:
        """If a draft loses it. The other kinds are only reported."""
        return self.kind in (CODE, TERM)


def is_foreign(word: str, model: Model) -> bool:
    """Whether it has a letter that a general preset can only copy or garble."""
    return bool(model.familiar and re.search(r"[^\0-\x7fÀ-ÿŒœºª]", word))


def symbols_and_names(sentence: str, model: Model) -> Iterator[Kept]:
    """A name is a capitalised word that the model can hardly have learned, in either case."""
    yield from (
        Kept(match.start(), match.end(), SYMBOL, match[0]) for match in _SYMBOL.finditer(sentence)
    )
    tokens = model.source_tokens
    for match in _CAPITALISED_OR_ODD.finditer(sentence):
        word, (start, end) = match[0], match.span()
        if is_foreign(word, model):
            yield Kept(start, end, NAME if word.isalpha() else SYMBOL, word)
            continue
        is_rare = word.istitle() and tokens(word) > 1 and tokens(word.lower()) > 1
        is_brand = not (word.istitle() or word.isupper() or word.islower())  # as "YouTube" is
        is_titled = follows_title(sentence, start) and word not in TITLES
        is_new = (is_rare or is_brand or is_titled) and word not in model.familiar
        if is_new or (is_titled and is_surname(word)):
            yield Kept(start, end, NAME, word)


def is_missing(part: Kept, sentence: str, draft: str) -> bool:
    """A name may lose its accents or gain a hyphen."""
    if part.kind == SYMBOL:
        is_limit = _BEFORE_A_NUMBER.match(sentence, part.start)
        if is_limit and not _BEFORE_A_NUMBER.search(draft):  # "18 ≥" is the opposite of "≥ 18"
            return True
        return draft.count(part.text) < sentence.count(part.text, 0, part.end)
    words = re.findall(r"\w+", f"{bare(draft)} {bare(draft).replace('-', '')}")
    return bare(part.text) not in words


def is_lost(part: Kept, sentence: str, draft: Draft, model: Model) -> bool:
    """Whether a missing part is a fault. A name may have been translated, as a country's is."""
    is_alone = len(sentence.split()) <= 3 and part.start > 1
    is_unsure = draft.confidence < _SURE and part.start > 1
    is_doubtful = bool(model.familiar) and (is_alone or is_unsure)
    return part.kind == SYMBOL or is_doubtful or follows_title(sentence, part.start)


def _whole_word(text: str, flags: str = "i") -> str:
    """Scripts without spaces have no edges to their words."""
    before, after = (one.isalnum() and one < "\u0e00" for one in (text[0], text[-1]))
    edge = r"(?=[\0-\u0dff])[^\W_]"  # `re` is slow to compile a wide range, or one in any case
    return f"(?<!{edge})" * before + f"(?{flags}:{re.escape(text)})" + f"(?!{edge})" * after


def _may_spell_one(sentence: str, model: Model) -> bool:
    """A model has read "one file" far more often than "1 file", and its "un" is as easily found."""
    is_clear = re.search(rf"(?<!\S){VALUE} [^\W\d]", sentence) and not _OTHER_ONES.search(sentence)
    return bool(is_clear and model.source.code == "en" and model.target.tag)


class Attempt:
    """One way to show a sentence to the model: with a stand-in for each `hidden` part."""

    def __init__(
        self,
        sentence: str,
        parts: Sequence[Kept],
        hidden: Sequence[Kept],
        model: Model,
        prefix: str,
    ) -> None:
        self.prefix, self.parts = prefix, sorted({*parts, *hidden})
        self.sentence, self._stand_ins, self._edits = sentence, dict[Kept, str](), list[Edit]()
        self._ones = frozenset[str]()
        self._taken = " ".join([sentence, *(part.text for part in self.parts)])
        room = _LONGEST_SHOWN_TERMS
        for part in self.parts:
            room -= len(with_term("", part.text).encode()) * (part.kind == TERM)
            if part.kind == TERM and model.knows_marks and room >= 0 and part not in hidden:
                shown = with_term(sentence[part.start : part.end], part.text)
            else:
                own = self._stand_ins[part] = self._stand_in(part, part in hidden, model)
                shown = own.join(self._glue(part)) if own.isalnum() else own
            self._edits.append((part.start, part.end, shown))
        self.source = self.without(())

    def _stand_in(self, part: Kept, is_hidden: bool, model: Model) -> str:
        """The first that suits the part, and is like nothing else in the sentence."""
        sample = "" if is_hidden else codes.sample_of(part.text)
        if sample == "1" and _may_spell_one(self.sentence, model):
            self._ones = spellings(1, model.target, False) | {"one", "1"}
            return "one"
        # A model takes any stand-in but a number for a name, and writes "files %d".
        counts = part.kind == NUMBER or re.match(r" [^\W\d_]", self.sentence[part.end :])
        is_count = counts and COUNT_PLACEHOLDER.fullmatch(part.text) and not any(self._glue(part))
        is_label = (
            model.familiar and not is_hidden and _AFTER_A_WORD.match(self.sentence, part.start)
        )
        choices = [sample, *(_NUMBERS if is_count else _LABELS if is_label else ())]
        choices += PLACEHOLDERS if model.knows_marks else _NAMES
        used = self._stand_ins.values()
        return next((one for one in choices if one not in self._taken and one not in used), "")

    def without(self, words: Sequence[tuple[int, int]]) -> str:
        """What the model is shown, with the words in those places left out."""
        kept = [edit for edit in self._edits if all(b <= edit[0] or edit[1] <= a for a, b in words)]
        shown = edited(self.sentence, [*kept, *((*place, "") for place in words)])
        return " ".join(shown.split()) or "."

    def _glue(self, part: Kept) -> tuple[str, str]:
        """The spaces that part a stand-in from the words that touch it."""
        before, after = self.sentence[: part.start][-1:], self.sentence[part.end :][:1]
        return " " * (before.isalnum() or before == VALUE), " " * after.isalnum()

    def located(self, draft: str) -> tuple[dict[Kept, tuple[int, int]], list[Edit]]:
        """Where the draft has each part, and what else in it is ours and must go."""
        places: dict[Kept, tuple[int, int]] = {}
        spare: list[Edit] = []

        def take(pattern: str, part: Kept | None = None) -> None:
            nonlocal draft
            for match in re.finditer(pattern, draft):
                start, end = match.span()
                draft = draft[:start] + "\0" * (end - start) + draft[end:]
                if part and part not in places:
                    places[part] = start, end
                    return
                spare.append((start, end, ""))

        longest_first = sorted(self.parts, key=lambda part: -len(part.text))
        for part in longest_first:
            if part.kind == TERM and part not in self._stand_ins:
                take(f"(?<!{TERM_OPEN} ){_whole_word(part.text)}", part)
        for part, own in self._stand_ins.items():
            if own == "one":
                one = rf"(?<![\w'’-])(?i:{'|'.join(map(re.escape, self._ones))})(?![\w-])"
                if len(re.findall(one, draft)) == 1:
                    take(one, part)
            elif own:
                before, after = (
                    f"{space}?" * bool(space and own.isalnum()) for space in self._glue(part)
                )
                take(
                    before + r"(?<!\d[ ,.])" * own.isdecimal() + _whole_word(own, "") + after, part
                )
                if not own.isdecimal():  # the model may have written that number for another
                    take(f" ?{_whole_word(own, '')}")
        for part in longest_first:  # a draft may also spell a code out
            if part.is_put_back and part not in places:
                take(_whole_word(part.text), part)
        for part in longest_first:
            if part.kind == CODE and part.text not in self.source:
                take(_whole_word(part.text))
        take(_OUR_MARKS.pattern)
        return places, spare
