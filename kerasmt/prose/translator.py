"""`translate`, once for Keras models and for exports."""

import warnings
from collections.abc import Iterable
from typing import Any, Literal, overload

from kerasmt.options import check_flag
from kerasmt.prose import checks
from kerasmt.prose.glossary import Terms
from kerasmt.prose.layout import LETTER
from kerasmt.prose.results import Draft, Translation, Vocabulary
from kerasmt.prose.spans import Patterns
from kerasmt.prose.texts import CUT, translate_texts
from kerasmt.requests import SearchSettings, check_prefix_count

Texts = str | Iterable[str]


class TextTranslator:
    """A subclass translates sentences, and this makes a translator of any text of it."""

    prose: bool

    @overload
    def translate(
        self, sources: str, beam_size: int = ..., *, details: Literal[True], **options: Any
    ) -> Translation: ...

    @overload
    def translate(
        self, sources: Iterable[str], beam_size: int = ..., *, details: Literal[True], **rest: Any
    ) -> list[Translation]: ...

    @overload
    def translate(self, sources: str, beam_size: int = ..., **options: Any) -> str: ...

    @overload
    def translate(
        self, sources: Iterable[str], beam_size: int = ..., **options: Any
    ) -> list[str]: ...

    def translate(  # type: ignore[misc]
        self,
        sources: Texts,
        beam_size: int = 5,
        *,
        length_penalty: float = 1.0,
        max_length: int | None = None,
        prefix: Texts | None = None,
        no_repeat_ngram_size: int | None = None,
        prose: bool | None = None,
        glossary: Terms | None = None,
        protect: Patterns | None = None,
        details: bool = False,
    ) -> Any:
        """Translate a string to a string, or a list to a list. A blank translates to a blank.

        Args:
            sources: Any texts. Without `prose`, sentences of at most 1,024 tokens.
            beam_size: From 1, which is greedy search, to 1,000.
            length_penalty: Hypotheses rank by `log P / length ** length_penalty`.
            max_length: The most tokens to write a sentence. By default it grows with the source.
            prefix: How the translation begins. A list of sources takes a list of prefixes.
            no_repeat_ngram_size: No run of this many tokens comes twice in a sentence.
            prose: Split the text into sentences, and keep its layout, placeholders and numbers.
                False gives each string to the model as it is. By default it is `self.prose`.
            glossary: Terms that must be used: a dictionary, or the path of a file of pairs.
            protect: Regular expressions for more text that must come out unchanged.
            details: Return `Translation`s, with `text`, `confidence` and `warnings`.
        """
        prose = self.prose if prose is None else prose
        check_flag("prose", prose)
        if not prose and (glossary is not None or protect is not None):
            raise ValueError("glossary and protect need prose=True, or --prose.")
        texts = self._as_texts(sources)
        prefixes = [] if prefix is None else self._as_texts(prefix)
        if prefix is not None:
            check_prefix_count(len(texts), len(prefixes))

        def search(sentences: list[str], prefix: list[str] | None = None) -> list[Draft]:
            settings = (beam_size, length_penalty, max_length, no_repeat_ngram_size, prefix)
            return self._drafts(sentences, SearchSettings(*settings))

        found: list[Any]
        if prose:
            found = translate_texts(search, texts, glossary, protect, self._vocabulary, prefixes)
            if not any(map(LETTER.search, texts)):
                search([])  # which refuses a wrong option
            if not details and any(CUT in each.warnings for each in found):
                warnings.warn(CUT, stacklevel=2)
        else:
            found = search(texts, prefix=prefixes or None)
            found = list(map(_as_it_is, texts, found)) if details else found
        results = found if details else [each.text for each in found]
        return results[0] if isinstance(sources, str) else results

    def _as_texts(self, texts: Texts) -> list[str]:
        if not isinstance(texts, Iterable) or isinstance(texts, bytes):
            raise TypeError(f"Expected a string or a list of strings, not {type(texts).__name__}.")
        return [texts] if isinstance(texts, str) else list(texts)

    def _drafts(self, sentences: list[str], search: SearchSettings) -> list[Draft]:
        raise NotImplementedError

    @property
    def _vocabulary(self) -> Vocabulary:
        raise NotImplementedError


def _as_it_is(source: str, draft: Draft) -> Translation:
    doubts = [*checks.doubts(source, draft), *checks.lost_numbers(source, draft.text)]
    return Translation(draft.text, draft.confidence, doubts)
