"""One sentence: the ways to show it, the best of its drafts, and that draft with its codes back."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kerasmt.corpora.errors import excerpt
from kerasmt.prose import checks, keeping, marking, names, numbers, quotations
from kerasmt.prose.form import Form, in_capitals
from kerasmt.prose.glossary import Glossary
from kerasmt.prose.keeping import CODE, NAME, NUMBER, TERM, Attempt, Kept
from kerasmt.prose.restoring import restored
from kerasmt.prose.results import Draft, Model, Translation
from kerasmt.prose.spans import VALUE, Edit, Span, edited
from kerasmt.tokens.folding import folded

_SHARE_LEFT_BY_A_WARNING = 0.95  # a smaller share ranked the sentences of newstest2011 worse
_PLAIN_LETTERS = {ord(one): unicodedata.normalize("NFKC", one) for one in "ﬀﬁﬂﬃﬄﬅﬆᵈᵉʰᵐʳˢᵗ"}
_BROKEN_WORD = re.compile(r"\b([^\W\d_]++)-[^\S\n]*+\n\s*+(?!and |or |et |ou )([^\W\d_]++)")
_FEMININE = re.compile(
    r"(?<=\w\w)[.·](?:[nlts]?e|t?r?ice|euse|ère)(?:[.·]?(?=s\b)|\b)"
)  # "ami·e·s"


class _Reading(NamedTuple):
    """A draft, and what it keeps."""

    attempt: Attempt
    draft: Draft
    places: dict[Kept, marking.Place]
    spare: list[Edit]
    lost: list[Kept]
    warnings: list[str]
    faults: int


def _tidied(text: str, model: Model) -> str:
    """Plain letters and spaces. A word broken at a line's end keeps the hyphen if rare whole."""

    def unbroken(word: re.Match[str]) -> str:
        whole, *halves = map(model.source_tokens, (word[1] + word[2], word[1], word[2]))
        return word[1] + "-" * (not word[2].islower() or whole > sum(halves)) + word[2]

    text = _FEMININE.sub("", text) if model.source.code == "fr" else text
    text = re.sub("`(?=[^`]*')", "'", text)  # an old way to open a `quotation'
    return folded(_BROKEN_WORD.sub(unbroken, text.translate(_PLAIN_LETTERS)))


def _blanked(text: str, places: Iterable[Sequence]) -> str:
    return edited(text, ((start, end, "\0" * (end - start)) for start, end, *_ in places))


class Sentence:
    """Have the model draft each of `attempts`, and `read` the drafts, until there are no more."""

    _best: _Reading

    def __init__(
        self,
        masked: str,
        spans: Sequence[Span],
        glossary: Glossary,
        model: Model,
        prefix: str,
        may_sign: bool,
    ) -> None:
        self._masked, spans = quotations.with_halves_masked(masked, spans, model.target)
        written, self._marks = marking.taken_out(_tidied(self._masked, model), spans)
        self._model, self._prefix, self._form = model, prefix, Form.of(written, model)
        text = self._form.views[-1]
        codes = zip(re.finditer(VALUE, text), (s for s in spans if s.kind == VALUE), strict=True)
        self._parts = [Kept(*at.span(), CODE, span.text, span.is_ordered) for at, span in codes]
        self._parts += [Kept(a, b, TERM, term) for a, b, term in glossary.matches(written)]
        self._words = _blanked(text, self._parts)
        self._amounts = numbers.amounts(self._words, model.source, model.target)
        self._watched = list(keeping.symbols_and_names(self._words, model))
        self.attempts = [Attempt(view, self._parts, (), model, prefix) for view in self._form.views]
        self._is_first, self._may_sign, self._names = True, may_sign, list[Kept]()
        if not (prefix or re.search(r"\w", self._words)):  # a term alone needs no model
            draft = Draft(edited(text, ((part.start, part.end, part.text) for part in self._parts)))
            self.read([[draft]] * len(self.attempts))

    def read(self, answers: Sequence[Sequence[Draft]]) -> None:
        """Keep the surest draft with the fewest faults. Try once more if it has lost something."""
        if self._is_first:
            self._find_name(answers)
        pairs = zip(self.attempts, answers, strict=True)
        readings = [self._best_reading(attempt, drafts) for attempt, drafts in pairs if drafts]
        readings.sort(key=lambda reading: (reading.faults, -reading.draft.confidence))
        if self._is_first or (readings and readings[0].faults < self._best.faults):
            self._best = readings[0]
        self.attempts = list(self._second_attempts()) if self._is_first and self._best.lost else []
        self._is_first = False

    def _find_name(self, answers: Sequence[Sequence[Draft]]) -> None:
        written = self._form.written
        if not all(answers):
            raise ValueError(f"The model gave no translation of {excerpt(written)}.")
        line = _blanked(written, self._parts)
        if place := names.name_place(line, answers[0][0].text, self._model, self._may_sign):
            self._names, self._watched = [Kept(*place, NAME, written[slice(*place)])], []

    def _best_reading(self, attempt: Attempt, drafts: Sequence[Draft]) -> _Reading:
        readings = []
        for draft in drafts:
            readings.append(self._reading(attempt, draft))
            if not readings[-1].faults:
                break
        return min(readings, key=lambda reading: reading.faults)

    def _reading(self, attempt: Attempt, draft: Draft) -> _Reading:
        model, languages = self._model, (self._model.source, self._model.target)
        draft = draft._replace(text=re.sub(r"[^\S\xa0\u202f]+", " ", draft.text).strip())
        places, spare = attempt.located(draft.text)
        codes = [place for part, place in places.items() if part.is_put_back]
        others = ((*place, part.text) for part, place in places.items() if not part.is_put_back)
        words = edited(_blanked(draft.text, [*codes, *spare]), others)

        gone = [part for part in self._parts if part not in places]
        missing = [part for part in self._watched if keeping.is_missing(part, self._words, words)]
        lost = gone + [p for p in missing if keeping.is_lost(p, self._words, draft, model)]
        lost += [name for name in self._names if name.text not in words]
        changed, invented = numbers.differences(self._words, self._amounts, words, *languages)
        warnings = [*checks.doubts(attempt.source, draft), *checks.of_numbers(changed, invented)]
        warnings += [checks.lost(part.kind, part.text, part.is_put_back) for part in lost]
        lost += [Kept(*one[:2], NUMBER, numbers.written(one, *languages)) for one in changed]
        # A foreign name may rightly be spelt another way, but a draft that copies it is better.
        respelt = [p for p in missing if p not in lost and keeping.is_foreign(p.text, model)]
        faults = len(warnings) + len(gone) + len(respelt)  # what is put back counts double
        return _Reading(attempt, draft, places, spare, lost + respelt, warnings, faults)

    def _second_attempts(self) -> Iterator[Attempt]:
        """Show the model a stand-in for each part that it lost."""
        best = self._best
        hidden: list[Kept] = []
        for part in sorted(best.lost, key=lambda part: part.start - part.end):
            if all(part.end <= a or b <= part.start for a, b, *_ in hidden):
                hidden.append(part)
        again = Attempt(best.attempt.sentence, self._parts, hidden, self._model, self._prefix)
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
        places = marking.word_places(attempt.sentence)
        marked = ([places[at] for at in mark.words(places)] for mark in marks)
        sources = [attempt.source, *map(attempt.without, marked)]
        return [(source, draft, ends) for source in sources]

    def translation(self, scores: Sequence[np.ndarray]) -> Translation:
        """`scores` has, for each probe, the log-probability of the draft up to each word's end."""
        form, target, best = self._form, self._model.target, self._best
        for mark, without in zip(self._inner_marks(), scores[1:], strict=False):
            mark.falls = np.diff(scores[0] - without, prepend=0)
        text = best.draft.text
        text = text if self._prefix else form.put_back(text, best.attempt.sentence, self._model)
        gone = [part for part in best.lost if part.is_put_back]
        edits = [*best.spare, *restored(text, best.places, gone, form, target)]
        edits += quotations.matching_pairs(self._masked, _blanked(text, edits), target)
        edits += marking.placed(self._marks, form.written, text, 0, len(text))
        result = edited(text, edits, in_capitals if form.is_capitals and not self._prefix else str)
        confidence = best.draft.confidence * _SHARE_LEFT_BY_A_WARNING ** len(best.warnings)
        return Translation(result.strip(" "), confidence, best.warnings)
