"""Whole texts: cut into sentences, translated together, and put together again."""

import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import regex

from kerasmt._support.options import check_text
from kerasmt.prose import layout, sentences, spans
from kerasmt.prose.glossary import Glossary, Terms
from kerasmt.prose.languages import Language, checked_languages
from kerasmt.prose.results import Draft, Model, Translation, delivered
from kerasmt.prose.sentence import Sentence
from kerasmt.prose.spans import MASK, Patterns, Span
from kerasmt.tokens.folding import INVISIBLE

_CUT = f"cut: a sentence of over {sentences.MAX_BYTES} bytes was translated in parts."
_INVISIBLE = re.compile(INVISIBLE)
_CLOSING = re.compile(r"\w++(?: \w++){0,2},")  # as "Best regards," is
_LEAD = regex.compile(r"(?:[\s*_•·→\p{So}]|[#\p{Sm}–-](?! ?\p{Sc}?\.?\d))*+")
_TAIL = regex.compile(r"(?r)(?:[\s*=~#|_>•→]|(?<!\w)-)*+")


def _outside_terms(found: list[Span], text: str, glossary: Glossary) -> list[Span]:
    """`max_size` is an identifier, unless the glossary has it."""
    matches = glossary.matches(text) if found else ()
    in_terms = {at for start, end, _ in matches for at in range(start, end)}
    return [span for span in found if not in_terms.issuperset(range(span.start, span.end))]


class _Placed(NamedTuple):
    """A sentence, with the layout before it, and its lines and the breaks between them in turn."""

    before: str
    sentence: Sentence
    lines: list[str]
    source: str


class _Text:
    def __init__(
        self, text: str, glossary: Glossary, protect: Sequence[Any], model: Model, prefix: str
    ) -> None:
        self._original, self._target, self._was_cut = text, model.target, False
        found = deque(_outside_terms(spans.find_spans(text, protect), text, glossary))
        masked = spans.edited(text, (span[:3] for span in found), spans.decoded)
        self.placed: list[_Placed] = []
        self._layout: list[str] = []  # since the last sentence
        for part, is_language in self._cut(masked, model.source):
            if is_language:
                own = [found.popleft() for _ in MASK.findall(part)]
                may_sign = bool(self.placed and _CLOSING.fullmatch(self.placed[-1].source))
                sentence = Sentence(part, own, glossary, model, prefix, may_sign)
                prefix = ""
                lines = layout.LINE_BREAK.split(part)
                codes = zip(MASK.finditer(part), own, strict=True)
                source = spans.edited(part, ((*at.span(), span.text) for at, span in codes))
                self.placed.append(_Placed("".join(self._layout), sentence, lines, source))
                self._layout.clear()
            else:
                self._layout.append(MASK.sub(lambda _: found.popleft().text, part))

    def _cut(self, masked: str, language: Language) -> Iterator[tuple[str, bool]]:
        """The whole text in parts, and for each whether it is a sentence."""
        visible = _INVISIBLE.sub("", masked.replace("\xad\n", "-\n"))
        for run, is_language in layout.runs_of_text(visible):
            if not is_language:
                yield run, False
                continue
            for sentence in sentences.split_sentences(run, language):
                parts = sentences.cut_to_size(sentence)
                self._was_cut |= len(parts) > 1
                for part in parts:
                    start = _LEAD.match(part).end()
                    body = part[start : _TAIL.match(part).start()]
                    yield part[:start], False
                    yield body, bool(layout.LETTER.search(body))
                    yield part[start + len(body) :], False

    def translation(self, results: Sequence[Translation]) -> Translation:
        if not results:
            return Translation(self._original)
        texts: list[str] = []
        pairs: list[tuple[str, Translation]] = []
        for (before, _, lines, source), result in zip(self.placed, results, strict=True):
            if texts and before in ("", " ") and layout.ends_a_sentence(texts[-1]):
                before = self._gap(before, texts[-1])
            texts += [before, layout.rewrapped(result.text, lines[::2], lines[1::2])]
            pairs.append((source, Translation(texts[-1], result.confidence, result.warnings)))
        warnings = [_CUT] * self._was_cut + [each for one in results for each in one.warnings]
        confidence = min(one.confidence for one in results)
        text = "".join(texts + self._layout)
        return Translation(text, confidence, list(dict.fromkeys(warnings)), pairs)

    def _gap(self, gap: str, previous: str) -> str:
        """What parts two sentences on a line."""
        if self._target.tag:
            return " " * self._target.has_spaces_after_stops
        return gap or " " * previous[-1].isascii()


def _search(model: Model, every: list[Sentence]) -> None:
    """One search takes all the sentences, and a second takes those that lost something."""
    while waiting := [sentence for sentence in every if sentence.attempts]:
        asked = dict.fromkeys((one.source, one.prefix) for s in waiting for one in s.attempts)
        found = model.search([source for source, _ in asked], [prefix for _, prefix in asked])
        answers = dict(zip(asked, found, strict=True))
        for sentence in waiting:
            sentence.read([answers[one.source, one.prefix] for one in sentence.attempts])


def _finished(model: Model, every: list[Sentence]) -> Iterator[Translation]:
    """One call scores what all the sentences need to place their marks."""
    probes = [sentence.probes() if model.score else [] for sentence in every]
    columns = [list(column) for column in zip(*itertools.chain(*probes), strict=True)]
    scores = iter(model.score(*columns) if model.score and columns else ())
    for sentence, own in zip(every, probes, strict=True):
        yield sentence.translation([next(scores) for _ in own])


def translate_texts(
    model: Model,
    texts: Sequence[str],
    glossary: Terms | None = None,
    protect: Patterns | None = None,
    prefixes: Sequence[str] = (),
) -> list[Translation]:
    for number, text in enumerate(texts, 1):
        check_text(number, text)
    terms, patterns = Glossary.of(glossary), spans.compiled(protect)
    terms.warn_if_reversed(texts)
    pairs = zip(texts, prefixes or [""] * len(texts), strict=True)
    cut = [_Text(text, terms, patterns, model, prefix) for text, prefix in pairs]
    every = [placed.sentence for text in cut for placed in text.placed]
    _search(model, every)
    results = _finished(model, every)
    return [text.translation([next(results) for _ in text.placed]) for text in cut]


def translate(
    function: Callable[[list[str]], Sequence[Any]],
    texts: str | Iterable[str],
    *,
    languages: tuple[str, str] | None = None,
    glossary: Terms | None = None,
    protect: Patterns | None = None,
    details: bool = False,
) -> Any:
    """`Translator.translate`'s handling of prose, round any function.

        kerasmt.prose.translate(list, "Hi. Go to {place}.", languages=("en", "fr"))

    `function` takes a list of sentences. For each it returns a string, a `Draft`, or a list of
    those to choose from, best first.
    """

    def search(sources: list[str], prefixes: list[str]) -> list[list[Draft]]:
        if len(found := function(sources)) != len(sources):
            raise ValueError(f"The function gave {len(found):,} translations of {len(sources):,}.")
        lists = [each if isinstance(each, list) else [each] for each in found]
        if wrong := [one for each in lists for one in each if not isinstance(one, str | Draft)]:
            raise TypeError(f"The function must give strings or drafts, not {wrong[0]!r:.40}.")
        return [[Draft(one) if isinstance(one, str) else one for one in each] for each in lists]

    source, target = checked_languages(languages) or (None, None)
    model = Model(search, Language(source), Language(target))
    given = [texts] if isinstance(texts, str) else list(texts)
    found = translate_texts(model, given, glossary, protect)
    return delivered(found, isinstance(texts, str), details)
