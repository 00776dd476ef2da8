r"""The ARPA text format of back-off models. Its numbers are logarithms to base 10.

    \data\
    ngram 1=4
    ngram 2=3

    \1-grams:
    -0.52<TAB>cat<TAB>-0.30      probability, n-gram and, optionally, back-off weight
    ...
    \end\
"""

import math
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from urllib.parse import quote, unquote

import numpy as np

from kerasmt._support.atomic import write_lines
from kerasmt.baselines.ngrams import MAX_ORDER, Level
from kerasmt.baselines.sorted_keys import distinct
from kerasmt.baselines.word_list import (
    END_ID,
    FIRST_WORD_ID,
    UNKNOWN_ID,
    Tokenizer,
    WordList,
    split_at_ascii_space,
)
from kerasmt.corpora import CorpusError
from kerasmt.corpora.files import PathLike
from kerasmt.corpora.lines import read_lines

LN_10 = math.log(10)
LOG10_NEVER = -99.0  # the format's stand-in for a probability of zero
LOG10_MISSING_UNKNOWN = -100.0  # what KenLM charges where a file has no <unk>

# Other toolkits pass over a comment above the header.
_NEEDS_TOKENIZER = "# These tokens were cut by a kerasmt tokenizer, not at white space."

_COUNT = re.compile(r"ngram ([0-9]{1,9}) ?= ?([0-9]{1,15})")
_WRAPPED = re.compile(r"<text:(.*)>")
_UNWRITABLE = re.compile(r"|</?s>|<unk>|<UNK>|<text:.*>|.*[\x00-\x20].*", re.DOTALL)


def _spell(word: str) -> str:
    """Wrap a word that would pass for a control symbol or for two words: `<text:<unk>>`."""
    return f"<text:{quote(word, safe='<>/')}>" if _UNWRITABLE.fullmatch(word) else word


def _unspell(spelling: str) -> str:
    wrapped = _WRAPPED.fullmatch(spelling)
    word = unquote(wrapped[1]) if wrapped else spelling
    return word if _spell(word) == spelling else spelling


def has_arpa_header(path: PathLike) -> bool:
    try:
        return any(line.strip().lower() == "\\data\\" for line in islice(read_lines(path), 100))
    except (CorpusError, OSError):
        return False


def write_arpa(path: PathLike, tokenizer: Tokenizer, levels: Sequence[Level]) -> None:
    words = map(_spell, tokenizer.get_vocabulary()[FIRST_WORD_ID:])
    cuts_plainly = isinstance(tokenizer, WordList) or tokenizer.splits_on_whitespace
    comments = [] if cuts_plainly else [_NEEDS_TOKENIZER]
    write_lines(path, chain(comments, _arpa_lines(["</s>", "<unk>", *words, "<s>"], levels)))


def _arpa_lines(spellings: list[str], levels: Sequence[Level]) -> Iterator[str]:
    yield "\\data\\"
    for order, level in enumerate(levels, 1):
        yield f"ngram {order}={np.count_nonzero(~np.isnan(level.log_probs))}"
    last_words = np.array(spellings, object)
    ngrams = last_words
    for order, level in enumerate(levels, 1):
        yield f"\n\\{order}-grams:"
        if order > 1:
            contexts, words = np.divmod(level.keys, len(spellings))
            ngrams = ngrams[contexts] + (" " + last_words)[words]
        probs, backoffs = (
            (np.where(np.isneginf(logs), LOG10_NEVER, logs / LN_10)).tolist()
            for logs in (level.log_probs, level.log_backoffs)
        )
        for prob, ngram, backoff in zip(probs, ngrams, backoffs, strict=True):
            if not math.isnan(prob):
                yield f"{prob:.9g}\t{ngram}\t{backoff:.9g}" if backoff else f"{prob:.9g}\t{ngram}"
    yield "\n\\end\\"


@dataclass
class _Section:
    """The entries of one order, as the file lists them."""

    words: array = field(default_factory=lambda: array("i"))  # places in the list of unigrams
    probs: array = field(default_factory=lambda: array("d"))
    backoffs: array = field(default_factory=lambda: array("d"))
    lines: array = field(default_factory=lambda: array("q"))


class _Parser:
    """Reads the file from top to bottom. `_fields` is the current line, or empty at the end."""

    def __init__(self, path: PathLike, encoding: str) -> None:
        self.path = path
        self.unigrams: dict[str, int] = {}
        self.needs_tokenizer = False
        self._lines = enumerate(map(split_at_ascii_space, read_lines(path, encoding=encoding)), 1)
        self._line = 0
        self._fields: list[str] = []

    def fault(self, problem: str, line: int | None = None) -> CorpusError:
        return CorpusError(f"{self.path}, line {line or self._line}: {problem}")

    def sections(self) -> list[_Section]:
        counts = self._header()
        sections = []
        for order, count in enumerate(counts, 1):
            self._expect(f"\\{order}-grams:")
            sections.append(self._section(order))
            if (found := len(sections[-1].probs)) != count:
                raise self.fault(
                    f"the header promises {count:,} {order}-grams, but {found:,} are listed. "
                    "Get a complete copy, or correct the header."
                )
        self._expect("\\end\\")
        if self._advance():
            raise self.fault("text follows \\end\\. A file must hold one model.")
        return sections

    def _advance(self) -> bool:
        for line, fields in self._lines:
            if fields:
                self._line, self._fields = line, fields
                return True
        self._fields = []
        return False

    def _text(self) -> str:
        return " ".join(self._fields).lower()

    def _expect(self, heading: str) -> None:
        if not self._fields:
            raise self.fault(f"the file ends before {heading}. Get a complete copy.")
        if self._text() != heading:
            raise self.fault(f"expected {heading} here.")

    def _header(self) -> list[int]:
        while self._text() != "\\data\\":
            self.needs_tokenizer |= self._text() == _NEEDS_TOKENIZER.lower()
            if not self._advance():
                raise CorpusError(f"{self.path} is not an ARPA file: it has no \\data\\ line.")
        counts: list[int] = []
        while self._advance() and (match := _COUNT.fullmatch(self._text())):
            if int(match[1]) != len(counts) + 1:
                raise self.fault(f"expected the count of {len(counts) + 1}-grams here.")
            if len(counts) == MAX_ORDER:
                raise self.fault(f"the order is more than {MAX_ORDER}, which is the limit.")
            counts.append(int(match[2]))
        if not counts:
            raise self.fault("expected a line such as 'ngram 1=100' after \\data\\.")
        return counts

    def _section(self, order: int) -> _Section:
        section, unigrams = _Section(), self.unigrams
        while self._advance() and not self._fields[0].startswith("\\"):
            fields = self._fields
            if not order + 1 <= len(fields) <= order + 2:
                raise self.fault(
                    f"expected a probability, {order} word(s) and perhaps a back-off weight."
                )
            if order == 1:
                unigrams.setdefault(fields[1], len(unigrams))
            try:
                section.words.extend([unigrams[word] for word in fields[1 : order + 1]])
            except KeyError as error:
                raise self.fault(f"the word {error} is not among the 1-grams.") from None
            section.probs.append(self._logarithm(fields[0], most=0.0))
            has_backoff = len(fields) == order + 2
            section.backoffs.append(self._logarithm(fields[-1], 100.0) if has_backoff else 0.0)
            section.lines.append(self._line)
        return section

    def _logarithm(self, text: str, most: float) -> float:
        try:
            value = float(text)
        except ValueError:
            raise self.fault(f"expected a number such as -1.5, not {text[:40]!r}.") from None
        if not value <= most:
            raise self.fault(f"{text[:40]} is not a logarithm of {most:g} or less.")
        return value


def read_arpa(
    path: PathLike, tokenizer: Tokenizer | None, encoding: str
) -> tuple[Tokenizer, list[Level]]:
    parser = _Parser(path, encoding)
    sections = parser.sections()
    if parser.needs_tokenizer and tokenizer is None:
        raise CorpusError(
            f"{path} lists a tokenizer's tokens, and ARPA cannot say how to cut text into them. "
            "Open it with KneserNey.from_arpa(path, tokenizer=...), or save the model as .npz."
        )
    tokenizer, ids = _number_words(path, list(parser.unigrams), tokenizer)
    return tokenizer, _build_trie(parser, sections, ids, tokenizer.vocabulary_size() + 1)


def _number_words(
    path: PathLike, spellings: list[str], tokenizer: Tokenizer | None
) -> tuple[Tokenizer, np.ndarray]:
    """A tokenizer for the file's words, and the id of each of the file's unigrams."""
    for symbol in ("<s>", "</s>"):
        if symbol not in spellings:
            raise CorpusError(f"{path} has no 1-gram {symbol}, so it cannot score sentences.")
    unknown = "<unk>" if "<unk>" in spellings else "<UNK>"
    words = {_unspell(each): each for each in spellings if each not in ("<s>", "</s>", unknown)}
    if len(words) != len(set(spellings) - {"<s>", "</s>", unknown}):
        raise CorpusError(f"{path} lists one word both plainly and as <text:...>. Remove one.")
    if tokenizer is None:
        tokenizer = WordList(words)
    vocabulary = tokenizer.get_vocabulary()[FIRST_WORD_ID:]
    if odd := set(vocabulary) ^ set(words):
        raise ValueError(
            f"The tokenizer and {path} must have the same words, but {len(odd):,} are in only one "
            f"of them, such as {min(odd)!r}."
        )
    ids = {words[word]: index for index, word in enumerate(vocabulary, FIRST_WORD_ID)}
    ids |= {"</s>": END_ID, unknown: UNKNOWN_ID, "<s>": tokenizer.vocabulary_size()}
    return tokenizer, np.array([ids[spelling] for spelling in spellings])


def _build_trie(
    parser: _Parser, sections: list[_Section], ids: np.ndarray, radix: int
) -> list[Level]:
    ngrams = [np.asarray(each.words).reshape(-1, order) for order, each in enumerate(sections, 1)]
    rows = [np.zeros(len(each), np.int64) for each in ngrams]
    levels = []
    for depth, section in enumerate(sections):
        # Pruning may drop the prefix of an n-gram that it keeps, so a level also holds the
        # prefixes of all longer n-grams.
        wanted = [
            prefixes * radix + ids[longer[:, depth]]
            for prefixes, longer in zip(rows, ngrams[depth:], strict=True)
        ]
        keys = distinct(np.concatenate(wanted)) if depth else np.arange(radix)
        own, *rows = (np.searchsorted(keys, each) for each in wanted)
        if (repeated := np.flatnonzero(np.bincount(own)[own] > 1)).size:
            first, again = np.flatnonzero(own == own[repeated[0]])[:2]
            problem = f"this n-gram is also on line {section.lines[first]}. Remove one."
            raise parser.fault(problem, section.lines[again])
        level = Level(keys, np.full(len(keys), np.nan), np.zeros(len(keys)))
        level.log_probs[own] = np.asarray(section.probs) * LN_10
        level.log_backoffs[own] = np.asarray(section.backoffs) * LN_10
        levels.append(level)
    if np.isnan(levels[0].log_probs[UNKNOWN_ID]):
        levels[0].log_probs[UNKNOWN_ID] = LOG10_MISSING_UNKNOWN * LN_10
    return levels
