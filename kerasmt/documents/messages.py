"""A program's messages, whatever catalogue holds them: placeholders, plurals and mnemonics."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from kerasmt.documents import plurals
from kerasmt.documents.codes import Codes, Later, written
from kerasmt.documents.directives import GUESSED, JAVA, Syntax, with_safe_apostrophes
from kerasmt.documents.icu import HAS_BRANCHES, IcuMessage
from kerasmt.documents.job import Job
from kerasmt.documents.mnemonics import Mnemonics, with_mnemonic
from kerasmt.documents.passages import Passage
from kerasmt.prose.codes import CODE, WORD

_CHOICE = re.compile(r"(\{\s*\d+\s*,\s*choice\s*,)(.*)\}", re.DOTALL)
_TITLE_CASE = re.compile(r"[A-Z][a-z]++(?: [A-Z][a-z]++)++\W*")
_LATER_WORD = re.compile(r"(?<= )\w+")
_LIMIT = re.compile(r"((?:^|\|)[^|#<≤]*[#<≤])")


class Message:
    """Once its passages are translated, `text` is the translation, or else the source."""

    def __init__(self, messages: "Messages", place: str, source: str, codes: Codes) -> None:
        self._messages, self._job, self._place = messages, messages.job, place
        self.source, self.codes = source, codes
        self._passages: list[Passage] = []
        self._later: Later = source
        self._syntax: Syntax | None = None
        self._is_reshaped = self._has_ordinals = self._is_faulty = False

    def read(self, coded: str, syntax: Syntax) -> "Message":
        self._syntax = syntax
        self._later = self._leaf(self._with_choices(coded, syntax), syntax.escaped)
        return self

    def read_icu(self, text: str) -> "Message":
        try:
            icu = IcuMessage(text, self.codes, self._job.target, self._leaf)
        except SyntaxError as error:
            self._job.leave(self._place, f"it is not a sound ICU message ({error})")
            self._is_faulty = True
        else:
            self._later = icu.later
            self._is_reshaped, self._has_ordinals = icu.is_reshaped, icu.has_ordinals
        return self

    def _with_choices(self, coded: str, syntax: Syntax) -> str:
        """Java reads a choice's branch a second time if it holds a placeholder."""

        def branch(text: str) -> Later:
            quote = "''" if "{" in text else "'"
            coded = JAVA.coded(text.replace(quote * 2, "''"), self.codes)
            return self._leaf(coded, lambda words: words.replace("'", quote * 2))

        def choice(code: re.Match[str]) -> str:
            if not (found := _CHOICE.fullmatch(str(self.codes[code[0]]))):
                return code[0]
            parts: list[Later] = list(pieces := _LIMIT.split(found[2]))
            parts[2::2] = map(branch, pieces[2::2])
            return self.codes.add(WORD, [found[1], parts, "}"])

        return CODE.sub(choice, coded) if syntax is JAVA else coded

    def _leaf(self, coded: str, escape: Callable[[str], str]) -> Later:
        plain, mnemonic = self._messages.mnemonics.taken_out(coded)
        passage = self._job.add(self._place, self._messages.in_usual_case(plain), self.codes)
        self._passages.append(passage)

        def write() -> str:
            text = passage.translation if passage.is_changed else coded
            if mnemonic and passage.is_changed:
                text = with_mnemonic(text, mnemonic)
            return self.codes.spelt(text, escape)

        return write

    @functools.cached_property
    def translation(self) -> str | None:
        """None if it is left."""
        if self._has_ordinals and self._passages:
            self._passages[-1].doubts += ["ordinal: check the ending of each number."]
        if self._is_faulty or any(one.why_left for one in self._passages):
            return None
        if not (self._is_reshaped or any(one.is_changed for one in self._passages)):
            return self.source
        text, syntax = written(self._later), self._syntax
        if syntax and len(syntax.directives(text)) != len(syntax.directives(self.source)):
            for passage in self._passages:
                passage.leave("its translation would have other placeholders")
            return None
        return with_safe_apostrophes(text) if syntax is GUESSED else text

    @property
    def text(self) -> str:
        return self.source if self.translation is None else self.translation


class Messages:
    """Adds the passages of a catalogue's messages to a job. `texts` are all of its sources.

    With `codes`, a text holds the codes of its elements already, and its translation keeps them.
    """

    def __init__(self, job: Job, texts: Iterable[str]) -> None:
        self.job, self.mnemonics = job, Mnemonics(texts := list(texts))
        self.small_words = set(re.findall(r"\b[a-z]+\b", " ".join(texts)))

    def in_usual_case(self, text: str) -> str:
        """`All Pages` could be a name, unless the catalogue has `pages` too."""
        later = _LATER_WORD.findall(text) if _TITLE_CASE.fullmatch(text) else []
        is_common = later and self.small_words.issuperset(map(str.lower, later))
        return _LATER_WORD.sub(lambda word: word[0].lower(), text) if is_common else text

    def add(
        self, place: str, text: str, syntax: Syntax = GUESSED, codes: Codes | None = None
    ) -> Message:
        message = Message(self, place, text, codes or Codes())
        text = text if codes else message.codes.guarded(text)
        if syntax in (GUESSED, JAVA) and HAS_BRANCHES.search(text):
            return message.read_icu(text)
        return message.read(syntax.coded(text, message.codes), syntax)

    def by_category(
        self,
        place: str,
        forms: Mapping[str, str],
        syntax: Syntax = GUESSED,
        codes: Codes | None = None,
        is_ordinal: bool = False,
    ) -> dict[str, Message]:
        """A message for each of the target's plural categories."""
        own = codes or Codes()
        coded = {k: syntax.coded(v if codes else own.guarded(v), own) for k, v in forms.items()}
        found = plurals.target_forms(coded, self.job.target, is_ordinal=is_ordinal)
        return {name: self._form(place, text, syntax, own) for name, text in found.items()}

    def by_numbers(
        self, place: str, one: str, other: str, numbers: Sequence[frozenset[int]], syntax: Syntax
    ) -> list[Message]:
        """A message for each set of numbers."""
        codes = Codes()
        one, other = (syntax.coded(codes.guarded(text), codes) for text in (one, other))
        count = plurals.count_in(one, other)
        forms = (plurals.form_for(each, one, other, count) for each in numbers)
        return [self._form(place, text, syntax, codes) for text in forms]

    def _form(self, place: str, coded: str, syntax: Syntax, codes: Codes) -> Message:
        return Message(self, place, codes.spelt(coded, syntax.escaped), codes).read(coded, syntax)
