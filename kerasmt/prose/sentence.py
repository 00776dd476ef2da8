"""One sentence: the ways to show it, the best of its drafts, and that draft with its codes back."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kerasmt.corpora.errors import excerpt
from kerasmt.prose import checks, keeping, marking, numbers, quotations
from kerasmt.prose.codes import sample_of
from kerasmt.prose.form import Form, in_capitals
from kerasmt.prose.glossary import Glossary
from kerasmt.prose.keeping import CODE, NUMBER, TERM, Attempt, Kept
from kerasmt.prose.restoring import restored
from kerasmt.prose.results import Draft, Model, Translation
from kerasmt.prose.spans import VALUE, Edit, Span, edited
from kerasmt.tokens.folding import folded

_SHARE_LEFT_BY_A_WARNING = 0.95  # a smaller share ranked the sentences of newstest2011 worse
_LIGATURES = {ord(one): unicodedata.normalize("NFKC", one) for one in "ﬀﬁﬂﬃﬄﬅﬆ"}
_BROKEN_WORD = re.compile(r"\b([^\W\d_]++)-[^\S\n]*+\n\s*+(?!and |or |et |ou )([^\W\d_]++)")


class _Reading(NamedTuple):
    """A draft, and what it keeps."""

    attempt: Attempt
    draft: Draft
    places: dict[Kept, marking.Place]
    spare: list[Edit]
    lost: list[Kept]
    invented: list[numbers.Amount]
    warnings: list[str]
    faults: float


def _tidied(text: str, tokens: Callable[[str], int]) -> str:
    """Plain letters and spaces. A word broken at a line's end keeps the hyphen if rare whole."""

    def unbroken(word: re.Match[str]) -> str:
        is_one = word[2].islower() and tokens(word[1] + word[2]) <= tokens(word[1]) + tokens(
            word[2]
        )
        return word[1] + "-" * (not is_one) + word[2]

    return folded(_BROKEN_WORD.sub(unbroken, text.translate(_LIGATURES)))


def _blanked(text: str, places: Iterable[Sequence]) -> str:
    return edited(text, ((start, end, "\0" * (end - start)) for start, end, *_ in places))


class Sentence:
    """Have the model draft each of `attempts`, and `read` the drafts, until there are no more."""

    _best: _Reading

    def __init__(
        self, masked: str, spans: Sequence[Span], glossary: Glossary, model: Model, prefix: str
    ) -> None:
        self._masked, spans = quotations.with_halves_masked(masked, spans, model.target)
        written, self._marks = marking.taken_out(_tidied(self._masked, model.source_tokens), spans)
        self._model, self._prefix, self._form = model, prefix, Form.of(written, model)
        text = self._form.shown
        codes = zip(re.finditer(VALUE, text), (s for s in spans if s.kind == VALUE), strict=True)
        self._parts = [Kept(*at.span(), CODE, span.text, span.is_ordered) for at, span in codes]
        self._parts += [Kept(a, b, TERM, term) for a, b, term in glossary.matches(written)]
        self._words = _blanked(text, self._parts)
        self._amounts = numbers.amounts(self._words, model.source, model.target)
        self._watched = list(keeping.symbols_and_names(self._words, model))
        self.attempts, self._is_first = [Attempt(text, self._parts, (), model, prefix)], True
        if not (prefix or re.search(r"\w", self._words)):  # a term alone needs no model
            self.read([[Draft(edited(text, ((p.start, p.end, p.text) for p in self._parts)))]])

    def read(self, answers: Sequence[Sequence[Draft]]) -> None:
        """Keep the first draft with the fewest faults. Try once more if it has lost something."""
        readings = [] if self._is_first else [self._best]
        for attempt, drafts in zip(self.attempts, answers, strict=True):
            for draft in drafts:
                if not readings or readings[-1].faults:
                    readings.append(self._reading(attempt, draft))
        if not readings:
            raise ValueError(f"The model gave no translation of {excerpt(self._form.written)}.")
        self._best = min(readings, key=lambda reading: reading.faults)
        self.attempts = list(self._second_attempts()) if self._is_first and self._best.lost else []
        self._is_first = False

    def _reading(self, attempt: Attempt, draft: Draft) -> _Reading:
        model, languages = self._model, (self._model.source, self._model.target)
        draft = draft._replace(text=re.sub(r"[^\S\xa0\u202f]+", " ", draft.text).strip())
        places, spare = attempt.located(draft.text)
        codes = [place for part, place in places.items() if part.is_put_back]
        others = ((*place, part.text) for part, place in places.items() if not part.is_put_back)
        words = edited(_blanked(draft.text, [*codes, *spare]), others)

        gone = [part for part in self._parts if part not in places]
        missing = [part for part in self._watched if keeping.is_missing(part, self._words, words)]
        lost = gone + [p for p in missing if keeping.is_lost(p, self._form.shown, draft, model)]
        changed, invented = numbers.differences(self._words, self._amounts, words, *languages)
        warnings = [*checks.doubts(attempt.source, draft), *checks.of_numbers(changed, invented)]
        warnings += [checks.lost(part.kind, part.text, part.is_put_back) for part in lost]
        lost += [Kept(*one[:2], NUMBER, numbers.written(one, *languages)) for one in changed]
        # What is put back by guesswork counts double. A name that is spelt otherwise may be right.
        garbled = sum(keeping.is_garbled(part, words, model) for part in missing)
        faults = len(warnings) + len(gone) + garbled / 2
        return _Reading(attempt, draft, places, spare, lost, invented, warnings, faults)

    def _second_attempts(self) -> Iterator[Attempt]:
        """Make the search write the right number, and show the model stand-ins for what it lost."""
        text, model, best = self._form.shown, self._model, self._best
        right = [re.search(r"\d(.*\d)?", part.text) for part in best.lost if part.kind == NUMBER]
        if model.takes_prefixes and right and right[0] and best.invented:
            start = best.draft.text.find(best.invented[0].digits[0], best.invented[0].start)
            if start >= len(self._prefix):
                yield Attempt(text, self._parts, (), model, best.draft.text[:start] + right[0][0])
        hidden: list[Kept] = []
        for part in sorted(best.lost, key=lambda part: part.start - part.end):
            was_shown = part.kind != CODE or sample_of(part.text)
            if was_shown and all(part.end <= a or b <= part.start for a, b, *_ in hidden):
                hidden.append(part)
        again = Attempt(text, self._parts, hidden, model, self._prefix)
        if again.source != best.attempt.source:
            yield again

    def _inner_marks(self) -> list[marking.Mark]:
        marks = self._marks.descendants()
        return [mark for mark in marks if marking.is_inner(mark, self._form.written)]

    def probes(self) -> list[tuple[str, str, list[int]]]:
        """What to score to place the marks: the draft, given the source and less each part."""
        attempt, draft, marks = self._best.attempt, self._best.draft.text, self._inner_marks()
        if not (marks and (ends := [end for _, end in marking.word_places(draft)])):
            return []
        places = marking.word_places(self._form.shown)
        marked = ([places[at] for at in mark.words(places)] for mark in marks)
        sources = [attempt.source, *map(attempt.without, marked)]
        return [(source, draft, ends) for source in sources]

    def translation(self, scores: Sequence[np.ndarray]) -> Translation:
        """`scores` has, for each probe, the log-probability of the draft up to each word's end."""
        form, target, best = self._form, self._model.target, self._best
        for mark, without in zip(self._inner_marks(), scores[1:], strict=False):
            mark.falls = np.diff(scores[0] - without, prepend=0)
        text = best.draft.text if self._prefix else form.put_back(best.draft.text, self._model)
        gone = [part for part in best.lost if part.is_put_back]
        edits = [*best.spare, *restored(text, best.places, gone, form, target)]
        edits += quotations.matching_pairs(self._masked, _blanked(text, edits), target)
        edits += marking.placed(self._marks, form.written, text, 0, len(text))
        result = edited(text, edits, in_capitals if form.is_capitals and not self._prefix else str)
        confidence = best.draft.confidence * _SHARE_LEFT_BY_A_WARNING ** len(best.warnings)
        return Translation(result.strip(" "), confidence, best.warnings)
