"""Whole texts: cut into sentences, translated together, and put together again."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from kerasmt.folding import INVISIBLE
from kerasmt.options import check_text
from kerasmt.prose import layout, sentences, spans
from kerasmt.prose.glossary import Glossary, Terms
from kerasmt.prose.results import Draft, Search, Translation, Vocabulary
from kerasmt.prose.sentence import Sentence
from kerasmt.prose.spans import MARKUP, MASK, Patterns

CUT = f"cut: a sentence of over {sentences.MAX_BYTES} bytes was translated in parts."

_INVISIBLE = re.compile(INVISIBLE)
_ORNAMENT = rf"[\s*=~#|_>•→{MARKUP}-]"
_LEAD = re.compile(rf"(?:{_ORNAMENT}(?!(?<=[-#~>])\d))*")
_TAIL = re.compile(rf"{_ORNAMENT}*")  # of the reversed text


def _outside_terms(found: list[spans.Span], text: str, glossary: Glossary) -> list[spans.Span]:
    """`MP3` is an identifier, unless the glossary has `MP3 player`."""
    matches = glossary.matches(text) if found else ()
    in_terms = {at for start, end, _ in matches for at in range(start, end)}
    return [span for span in found if not in_terms.issuperset(range(span.start, span.end))]


class _Placed(NamedTuple):
    """A sentence, with its lines and the breaks between them in turn."""

    sentence: Sentence
    lines: list[str]

    def text(self) -> str:
        return layout.rewrapped(self.sentence.translation.text, self.lines[::2], self.lines[1::2])


class _Text:
    def __init__(
        self,
        text: str,
        glossary: Glossary,
        protect: list[re.Pattern[str]],
        vocabulary: Vocabulary,
        prefix: str,
    ) -> None:
        self._original, self._glossary, self._vocabulary = text, glossary, vocabulary
        self._prefix, self._was_cut = prefix, False
        found = _outside_terms(spans.find_spans(text, protect), text, glossary)
        self._spans = deque((text[span.start : span.end], span.is_ordered) for span in found)
        masked = spans.replaced(text, {span: span.kind for span in found})
        self._pieces = list(self._cut(_INVISIBLE.sub("", masked)))
        self.sentences = [piece.sentence for piece in self._pieces if isinstance(piece, _Placed)]

    def _cut(self, masked: str) -> Iterator[str | _Placed]:
        for run, is_language in layout.runs_of_text(masked):
            if not is_language:
                yield self._unmasked(run)
                continue
            for sentence in sentences.split_sentences(run):
                parts = sentences.cut_to_size(sentence)
                self._was_cut |= len(parts) > 1
                for part in parts:
                    yield from self._without_ornaments(part)

    def _without_ornaments(self, part: str) -> Iterator[str | _Placed]:
        """Markup at the ends stays there, unless its other half is inside the sentence."""
        if not layout.LETTER.search(part):
            yield self._unmasked(part)
            return
        start, end = _LEAD.match(part).end(), len(part) - _TAIL.match(part[::-1]).end()  # type: ignore[union-attr]
        if MARKUP in part[start:end]:
            start, end = len(part) - len(part.lstrip()), len(part.rstrip())
        yield self._unmasked(part[:start])
        body = part[start:end]
        own = [self._spans.popleft() for _ in MASK.findall(body)]
        sentence = Sentence(body, own, self._glossary, self._vocabulary, self._prefix)
        self._prefix = ""
        yield _Placed(sentence, layout.LINE_BREAK.split(body))
        yield self._unmasked(part[end:])

    def _unmasked(self, masked: str) -> str:
        return MASK.sub(lambda _: self._spans.popleft()[0], masked)

    def translation(self) -> Translation:
        if not self.sentences:
            return Translation(self._original)
        text = "".join(piece if isinstance(piece, str) else piece.text() for piece in self._pieces)
        results = [sentence.translation for sentence in self.sentences]
        warnings = [CUT] * self._was_cut + [each for one in results for each in one.warnings]
        confidence = min((one.confidence for one in results), default=1.0)
        return Translation(text, confidence, list(dict.fromkeys(warnings)))


def drafts(search: Search, sources: list[str], prefixes: Sequence[str] = ()) -> list[Draft]:
    found = search(sources, prefix=list(prefixes)) if any(prefixes) else search(sources)
    if len(found) != len(sources):
        raise ValueError(f"The function gave {len(found):,} translations of {len(sources):,}.")
    return [Draft(each) if isinstance(each, str) else each for each in found]


def translate_texts(
    search: Search,
    texts: Sequence[str],
    glossary: Terms | None = None,
    protect: Patterns | None = None,
    vocabulary: Vocabulary | None = None,
    prefixes: Sequence[str] = (),
) -> list[Translation]:
    """One search takes all the sentences, and a second takes those that lost something."""
    for number, text in enumerate(texts, 1):
        check_text(number, text)
    shared = Glossary.of(glossary), spans.compiled(protect), vocabulary or Vocabulary()
    shared[0].warn_if_reversed(texts)
    pairs = zip(texts, prefixes or [""] * len(texts), strict=True)
    cut = [_Text(text, *shared, prefix) for text, prefix in pairs]
    waiting = [sentence for text in cut for sentence in text.sentences]
    while waiting:
        asked = [(sentence.source, sentence.prefix) for sentence in waiting]
        distinct = list(dict.fromkeys(asked))
        sources, starts = zip(*distinct, strict=True)
        answers = dict(zip(distinct, drafts(search, list(sources), starts), strict=True))
        waiting = [
            one for one, key in zip(waiting, asked, strict=True) if not one.read(answers[key])
        ]
    return [text.translation() for text in cut]


def translate(
    function: Search,
    texts: str | Iterable[str],
    *,
    glossary: Terms | None = None,
    protect: Patterns | None = None,
    details: bool = False,
) -> Any:
    """`Translator.translate`'s handling of prose, round any function.

    `function` takes a list of sentences, and returns a string or a `Draft` for each.
    """
    given = [texts] if isinstance(texts, str) else list(texts)
    found = translate_texts(function, given, glossary, protect)
    results = found if details else [each.text for each in found]
    return results[0] if isinstance(texts, str) else results
