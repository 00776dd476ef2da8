"""Training noise that shows a model text as people write it."""

import random
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from sentencepiece import SentencePieceProcessor

from kerasmt._support.options import MAX_TOKENS
from kerasmt.corpora.storage import Pair
from kerasmt.prose import spans
from kerasmt.tokens.marks import PLACEHOLDERS, with_term
from kerasmt.tokens.token_ids import Examples, Ints, TokenIds
from kerasmt.training.word_pairs import learn_word_pairs, linked_words

Edit: TypeAlias = tuple[re.Match[str], str]

_PAIRS_TO_ALIGN = 40_000
_FINAL_STOP = re.compile(r"(?<=[^\s.])\s?\.$")
_SYLLABLE = (
    "b,br,c,ch,d,dr,f,g,gr,h,j,k,kh,kw,l,m,mb,n,ng,p,r,s,sch,sh,sz,t,th,v,w,x,y,z,zh",
    "a,a,a,e,e,i,i,o,o,u,u,y,ai,ei,ou,oo,ia,é,á,ö,ü",
    ",,,,,,,,,,,,n,r,l,s,k,m,t,nd,rg,ck,tz,v,w,ski",
)


def _edited(text: str, edits: Iterable[Edit]) -> str:
    for match, new in sorted(edits, key=lambda edit: -edit[0].start()):
        text = text[: match.start()] + new + text[match.end() :]
    return text


def _made_up_word(draw: random.Random, like: str) -> str:
    """It begins with a vowel if `like` does, so that the article before it stays right."""
    syllables = range(draw.randint(2, 3))
    sounds = [draw.choice(part.split(",")) for _ in syllables for part in _SYLLABLE]
    return "".join(sounds[like[0].lower() in "aàâeéèêiîoôu" :])


class PairNoise:
    """Each method changes a pair so that its target is still the translation of its source."""

    def __init__(self, word_pairs: Mapping[str, set[str]], draw: random.Random) -> None:
        self._word_pairs, self._draw = word_pairs, draw

    def capitals(self, pair: Pair) -> Pair:
        return pair[0].upper(), pair[1].upper()

    def lower_case(self, pair: Pair) -> Pair:
        return pair[0].lower(), pair[1].lower()

    def title_case(self, pair: Pair) -> Pair:
        """Only the source, since few languages but English write titles so."""
        return re.sub(r"(?<!\S)\w", lambda first: first[0].upper(), pair[0]), pair[1]

    def no_final_stop(self, pair: Pair) -> Pair:
        if not all(map(_FINAL_STOP.search, pair)):
            return pair
        ending = "," * (self._draw.random() < 0.15)  # as a greeting or a line of a list has
        return _FINAL_STOP.sub(ending, pair[0]), _FINAL_STOP.sub(ending, pair[1])

    def rare_names(self, pair: Pair) -> Pair:
        """Names and numbers that no model has seen, which can only be copied."""
        changes = []
        for source, target in linked_words(pair, {}):
            if source[0].isdecimal() and len(source[0]) > 1:  # "1" would change the grammar
                lowest = 10 ** (len(source[0]) - 1)
                new = str(self._draw.randrange(lowest, 10 * lowest))
            elif source[0].istitle() and len(source[0]) > 2 and self._draw.random() < 0.7:
                new = _made_up_word(self._draw, source[0]).capitalize()
            else:
                continue
            changes.append(((source, new), (target, new)))
        return self._changed(pair, changes)

    def placeholders(self, pair: Pair) -> Pair:
        """Each takes a word's place, or one is at an end."""
        links = linked_words(pair, self._word_pairs)
        marks, changes = self._draw.sample(PLACEHOLDERS, len(PLACEHOLDERS)), []
        for source, target in self._draw.sample(
            links, min(len(links), self._draw.choice((1, 1, 2, 3, 5)))
        ):
            mark = marks.pop()
            changes.append(((source, mark), (target, mark)))
        pair = self._changed(pair, changes)
        if changes and self._draw.random() < 0.85:
            return pair
        form = self._draw.choice(("{0} {1}", "{0} {1}", "{1} {0}"))
        return form.format(pair[0], *marks), form.format(pair[1], *marks)

    def masked_spans(self, pair: Pair) -> Pair:
        """The pair's own codes as placeholders, and no tags, as `translate` shows them."""
        sources, targets = map(spans.find_spans, pair)
        edits = [
            [(*span[:2], "") for span in side if span.kind != spans.VALUE]
            for side in (sources, targets)
        ]
        marks = list(PLACEHOLDERS)
        for span in sources:
            partner = next((other for other in targets if other.text == span.text), None)
            if span.kind == spans.VALUE and partner and marks:
                edits[0].append((*span[:2], marks[0]))
                edits[1].append((*partner[:2], marks.pop(0)))
                targets.remove(partner)
        source, target = (" ".join(each.split()) for each in map(spans.edited, pair, edits))
        return (source, target) if source and target else pair

    def glossary_terms(self, pair: Pair) -> Pair:
        """Half of the terms are not what the model would write, or it need not read them."""
        links, changes = linked_words(pair, self._word_pairs), []
        for source, target in self._draw.sample(links, min(len(links), self._draw.randint(1, 2))):
            term = target[0]
            if term.islower() and self._draw.random() < 0.5:
                term = " ".join(
                    _made_up_word(self._draw, term) for _ in range(self._draw.choice((1, 1, 2)))
                )
            changes.append(((source, with_term(source[0], term)), (target, term)))
        return self._changed(pair, changes)

    @staticmethod
    def _changed(pair: Pair, changes: list[tuple[Edit, Edit]]) -> Pair:
        source_edits, target_edits = ([change[side] for change in changes] for side in (0, 1))
        return _edited(pair[0], source_edits), _edited(pair[1], target_edits)


# The share of batches that get each change, in the order in which they are made.
SHARES: dict[Callable[[PairNoise, Pair], Pair], float] = {
    PairNoise.no_final_stop: 0.10,
    PairNoise.rare_names: 0.15,
    PairNoise.placeholders: 0.07,
    PairNoise.glossary_terms: 0.04,
    PairNoise.title_case: 0.015,
    PairNoise.lower_case: 0.03,
    PairNoise.capitals: 0.007,
}
JOINED_SHARE = 0.04
# In a program's messages, which a corpus is taken for if over 5% of its sources have a code.
MASKED_SHARE = 0.9
_CODE = re.compile(r"%\(?[A-Za-z]|\{\w*\}|</\w+>")
_CASE_CHANGES = (PairNoise.title_case, PairNoise.lower_case, PairNoise.capitals)


class ProseNoise:
    """Changes batches of token ids, as a pure function of the ids and a seed.

    A whole batch gets the same kinds of change, so its sentences stay about equally long.
    """

    def __init__(
        self,
        pieces: Mapping[str, SentencePieceProcessor],
        examples: Examples,
        rows: Ints,
        lowercase: bool = False,
    ) -> None:
        self._pieces, self._lowercase = pieces, lowercase
        evenly = rows[:: len(rows) // _PAIRS_TO_ALIGN + 1]
        sample = self._pairs(examples, evenly)
        self._word_pairs = learn_word_pairs(sample)
        self._has_codes = 20 * sum(bool(_CODE.search(source)) for source, _ in sample) > len(sample)

    def __call__(self, examples: Examples, rows: Ints, seed: str) -> Examples | None:
        """These rows with noise, or None for a batch that stays as it is."""
        draw = random.Random(seed)
        is_joined = draw.random() < JOINED_SHARE
        changes = [change for change, share in SHARES.items() if draw.random() < share]
        changes = [each for each in changes if not (self._lowercase and each in _CASE_CHANGES)]
        if self._has_codes and draw.random() < MASKED_SHARE:
            changes = [
                PairNoise.masked_spans,
                *(each for each in changes if each is not PairNoise.placeholders),
            ]
        if not (changes or is_joined):
            return None
        pairs, noise = self._pairs(examples, rows), PairNoise(self._word_pairs, draw)
        if is_joined:
            twos = (zip(*pairs[at : at + 2], strict=True) for at in range(0, len(pairs), 2))
            pairs = [(" ".join(sources), " ".join(targets)) for sources, targets in twos]
        for change in changes:
            pairs = [change(noise, pair) for pair in pairs]
        noisy = {
            name: TokenIds.from_lists(pieces.encode(list(texts), num_threads=1))
            for (name, pieces), texts in zip(
                self._pieces.items(), zip(*pairs, strict=True), strict=True
            )
        }
        return noisy if np.max([side.lengths for side in noisy.values()]) <= MAX_TOKENS else None

    def _pairs(self, examples: Examples, rows: Ints) -> list[Pair]:
        sources, targets = (
            pieces.decode(examples[name].lists(rows), num_threads=1)
            for name, pieces in self._pieces.items()
        )
        return list(zip(sources, targets, strict=True))


def noise_for(tokenizers: Mapping[str, Any], examples: Examples, rows: Ints) -> ProseNoise | None:
    """What changes the batches that a translator for prose trains on."""
    if len(tokenizers) < 2 or not all(tokenizer.prose for tokenizer in tokenizers.values()):
        return None
    pieces = {name: tokenizer.pieces for name, tokenizer in tokenizers.items()}
    return ProseNoise(pieces, examples, rows, tokenizers["source_ids"].lowercase)
