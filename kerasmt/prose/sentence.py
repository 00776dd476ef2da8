"""One sentence, from how it was written to its finished translation."""

import re

from kerasmt.corpora.errors import excerpt
from kerasmt.folding import folded
from kerasmt.prose import checks, slots
from kerasmt.prose.attempt import Attempt
from kerasmt.prose.form import Form, with_first_letter
from kerasmt.prose.glossary import Glossary
from kerasmt.prose.keeping import Kept, Kind, parts_to_keep
from kerasmt.prose.results import Draft, Translation, Vocabulary

_PUT_BACK = {
    Kind.VALUE: "placeholder lost",
    Kind.TERM: "term lost",
    Kind.NUMBER: "number lost",
    Kind.NAME: "name lost",
}
_SHARE_LEFT_BY_A_WARNING = 0.95  # a smaller share ranked the sentences of newstest2011 worse
# Characters. A second search of a longer sentence is slow, and seldom places a lost part better.
_LONGEST_RETRIED = 150


class Sentence:
    """Give the model `source`, and `read` its draft. If that returns false, do both once more."""

    def __init__(
        self,
        masked: str,
        spans: list[tuple[str, bool]],
        glossary: Glossary,
        vocabulary: Vocabulary,
        prefix: str = "",
    ) -> None:
        self.prefix, self._vocabulary, self._is_last_try = prefix, vocabulary, False
        self._form, self._text = Form.taken_off(folded(masked), vocabulary)
        self._parts = parts_to_keep(self._text, spans, glossary, vocabulary)
        self._attempt = Attempt(self._text, self._parts, vocabulary)
        self.translation = Translation("")

    @property
    def source(self) -> str:
        return self._attempt.source

    def read(self, draft: Draft) -> bool:
        text, found = self._attempt.located(draft.text)
        names = self._attempt.lost_names(draft.confidence)
        lost = [
            part
            for part in self._parts
            if part not in found and (part.kind is not Kind.NAME or part in names)
        ]
        shown = [part for part in lost if not part.is_hidden]
        has_term = any(part.kind is Kind.TERM for part in shown)
        if shown and not self._is_last_try and (has_term or len(self.source) <= _LONGEST_RETRIED):
            for part in shown:
                part.is_hidden = True
            self._attempt = Attempt(self._text, self._parts, self._vocabulary)
            self._is_last_try = True
            return False

        warnings = list(checks.doubts(self.source, draft)) + [
            f"{_PUT_BACK[part.kind]}: {excerpt(part.text)} was put back, perhaps in a wrong place."
            for part in lost + self._attempt.miscopied
            if part.kind in _PUT_BACK
        ]
        confidence = draft.confidence * _SHARE_LEFT_BY_A_WARNING ** len(warnings)
        texts = found | {part: part.text for part in lost}
        self.translation = Translation(self._finished(text, texts, lost), confidence, warnings)
        return True

    def _finished(self, text: str, texts: dict[Kept, str], lost: list[Kept]) -> str:
        text = re.sub(r"[^\S\xa0\u202f]+", " ", text).strip()
        text = slots.with_every_slot(text, self._text, self._parts, lost) if lost else text
        text = self._form.put_back(text) if not self.prefix else text
        for part in texts:
            is_plain_term = part.kind is Kind.TERM and texts[part].islower()
            if self._form.is_capitals and (is_plain_term or part.kind is Kind.NAME):
                texts[part] = texts[part].upper()
            elif is_plain_term and not self._form.starts_small:
                is_first = text.startswith(slots.slot(self._parts.index(part)))
                texts[part] = with_first_letter(texts[part], str.upper) if is_first else texts[part]
        # A model that knows no marks was shown each stand-in as a word of its own.
        keeps_glue = not self._vocabulary.knows_marks
        return slots.filled(text, self._text, self._parts, texts, keeps_glue) if texts else text
