"""`translate`, once for Keras models and for exports."""

import functools
import itertools
from collections.abc import Iterable
from typing import Any, Literal, overload

import numpy as np

from kerasmt._support.options import MAX_TOKENS
from kerasmt.documents.detecting import with_language_checked
from kerasmt.documents.pairs import read_parallel
from kerasmt.documents.strings import translate_strings
from kerasmt.prose import checks
from kerasmt.prose.glossary import Glossary, Terms
from kerasmt.prose.languages import Language
from kerasmt.prose.modes import AUTO, Mode, check_mode, goes_through
from kerasmt.prose.results import Draft, Model, Translation, delivered
from kerasmt.prose.spans import Patterns
from kerasmt.prose.texts import translate_texts
from kerasmt.tokens.requests import SearchSettings, check_prefix_count, no_answer
from kerasmt.tokens.token_ids import TokenIds

MOST_DRAFTS = 10

Texts = str | Iterable[str]


@functools.lru_cache(maxsize=8)
def _as_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


class TextTranslator:
    """A subclass translates sentences, and this makes a translator of any text of it."""

    prose: Mode
    languages: tuple[str, str] | None
    source_tokenizer: Any
    target_tokenizer: Any
    length_penalty: float = 1.0
    no_repeat_ngram_size: int | None = None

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
        length_penalty: float | None = None,
        max_length: int | None = None,
        prefix: Texts | None = None,
        no_repeat_ngram_size: int | None = None,
        prose: Mode | None = None,
        glossary: Terms | None = None,
        protect: Patterns | None = None,
        details: bool = False,
        format: str = "text",
    ) -> Any:
        """Translate a string to a string, or a list to a list. A blank translates to a blank.

        Args:
            sources: Any texts. Without `prose`, sentences of at most 1,024 tokens.
            beam_size: From 1, which is greedy search, to 1,000.
            length_penalty: Hypotheses rank by `log P / length ** length_penalty`. By default it is
                the model's own, which is 1 unless `fit` has tuned it.
            max_length: The most tokens to write a sentence. By default it grows with the source.
            prefix: How the translation begins. A list of sources takes a list of prefixes.
            no_repeat_ngram_size: No run of this many tokens comes twice in a sentence. By default
                it is the model's own, and 0 allows any.
            prose: Split the text into sentences, and keep its layout, placeholders and numbers.
                False gives each string to the model as it is, and `"auto"` does so unless it has
                several sentences. By default it is `self.prose`.
            glossary: Terms that must be used: a dictionary, or the path of a file of pairs.
            protect: Regular expressions for more text that must come out unchanged.
            details: Return `Translation`s, with `text`, `confidence` and `warnings`.
                Without it, the warnings come as one `TranslationWarning`.
            format: "text", "html" or "markdown". The markup stays, and follows its words.
        """
        is_marked_up = format != "text"
        prose = self.prose or is_marked_up if prose is None else prose
        check_mode(prose)
        has_rules = glossary is not None or protect is not None
        if prose == AUTO and (is_marked_up or has_rules):
            prose = True
        if is_marked_up and not (prose and prefix is None):
            raise ValueError(f"format={format!r} translates prose, and takes no prefix.")
        if has_rules and not prose:
            raise ValueError("glossary and protect need prose=True, or --prose.")
        texts = self._as_texts(sources)
        prefixes = [] if prefix is None else self._as_texts(prefix)
        if prefix is not None:
            check_prefix_count(len(texts), len(prefixes))

        if no_repeat_ngram_size is None:
            no_repeat_ngram_size = self.no_repeat_ngram_size
        penalty = self.length_penalty if length_penalty is None else length_penalty
        searches = itertools.count()

        def search(sentences: list[str], starts: list[str]) -> list[list[Draft]]:
            settings = (beam_size, penalty, max_length, no_repeat_ngram_size)
            found = self._drafts(
                sentences, SearchSettings(*settings, starts if any(starts) else None)
            )
            if not next(searches) and not all(found):  # a later search is only a second try
                raise no_answer(found.index([]))
            return found

        source, target = self.source_tokenizer, self.target_tokenizer
        knows_marks = source.prose and target.prose
        model = Model(
            search,
            Language(self.languages[0] if self.languages else None),
            Language(self.languages[1] if self.languages else None),
            functools.cache(source.tokens_in),
            knows_marks,
            _as_set(source.familiar_words),
            score=self._scores_up_to,
        )
        is_prose = [goes_through(prose, text, model.source) for text in texts]

        def only(wanted: bool, strings: list[str]) -> list[str]:
            """Blanks hold the others' places, so that an error numbers its text rightly."""
            pairs = zip(strings, is_prose, strict=False)
            return [string if own == wanted else "" for string, own in pairs]

        def as_prose(plain: list[str]) -> list[Translation]:
            done = translate_texts(model, plain, terms, protect, only(True, prefixes))
            pairs = zip(plain, done, strict=True)
            return [with_language_checked(*pair, model) for pair in pairs]

        terms = Glossary.of(glossary, read_parallel)
        if is_marked_up:
            found = translate_strings(as_prose, texts, format, self.languages)
        else:
            found = as_prose(only(True, texts))
        if not all(is_prose):
            searches = itertools.count()
            for at, drafts in enumerate(search(only(False, texts), only(False, prefixes))):
                if not is_prose[at]:
                    found[at] = checks.as_it_is(texts[at], drafts[0], model)
        if not next(searches):
            search([], [])  # which refuses a wrong option
        return delivered(found, isinstance(sources, str), details)

    def _scores_up_to(
        self, sources: list[str], targets: list[str], places: list[list[int]]
    ) -> list[np.ndarray]:
        encode = self.target_tokenizer.encode
        ids = [row[:MAX_TOKENS] for row in encode(targets).lists(np.arange(len(targets)))]
        log_probs = self._token_log_probs(
            self.source_tokenizer.encode(sources), TokenIds.from_lists(ids)
        )
        starts = [text[:end] for text, ends in zip(targets, places, strict=True) for end in ends]
        counts = np.split(encode(starts).lengths, np.cumsum(list(map(len, places)))[:-1])
        return [
            np.cumsum(own).take(n - 1, mode="clip")
            for own, n in zip(log_probs, counts, strict=True)
        ]

    def _as_texts(self, texts: Texts) -> list[str]:
        if not isinstance(texts, Iterable) or isinstance(texts, bytes):
            raise TypeError(f"Expected a string or a list of strings, not {type(texts).__name__}.")
        return [texts] if isinstance(texts, str) else list(texts)

    def _drafts(self, sentences: list[str], search: SearchSettings) -> list[list[Draft]]:
        """Up to `MOST_DRAFTS` for each sentence, best first. Its constraints may leave it none."""
        raise NotImplementedError

    def _token_log_probs(self, sources: TokenIds, targets: TokenIds) -> list[np.ndarray]:
        """For each target, those of its tokens and of its end symbol."""
        raise NotImplementedError
