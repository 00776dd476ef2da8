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
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np

from kerasmt._support.atomic import write_lines
from kerasmt.baselines.ngrams import MAX_ORDER, Level
from kerasmt.baselines.sorted_keys import ABSENT, numbered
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

_LINES_AT_ONCE = 4096
_LINE_END = b"\xff"  # which no UTF-8 holds

# Other toolkits pass over a comment above the header.
_NEEDS_TOKENIZER = "# These tokens were cut by a kerasmt tokenizer, not at white space."

_COUNT = re.compile(r"ngram ([0-9]{1,9}) ?= ?([0-9]{1,15})")
_HEADING = re.compile(r"[ \t\r\f\v]*\\")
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
    """Entries come many lines at a time, which leaves all the loops to NumPy and `join`."""
    yield "\\data\\"
    listed = [np.flatnonzero(~np.isnan(level.log_probs)) for level in levels]
    for order, rows in enumerate(listed, 1):
        yield f"ngram {order}={len(rows)}"
    after_tab, after_space = (gap + np.array(spellings, object) for gap in "\t ")
    for order, (level, rows) in enumerate(zip(levels, listed, strict=True), 1):
        yield f"\n\\{order}-grams:"
        probs = _printed("\n%.9g", level.log_probs)
        backoffs = np.where(level.log_backoffs == 0, "", _printed("\t%.9g", level.log_backoffs))
        for start in range(0, len(rows), _LINES_AT_ONCE):
            part = prefixes = rows[start : start + _LINES_AT_ONCE]
            columns = [backoffs[part]]  # from right to left
            for lower in reversed(levels[1:order]):
                prefixes, words = np.divmod(lower.keys[prefixes], len(spellings))
                columns.append(after_space[words])
            columns += [after_tab[prefixes], probs[part]]
            yield "".join(np.column_stack(columns[::-1]).ravel().tolist()).removeprefix("\n")
    yield "\n\\end\\"


def _printed(pattern: str, logs: np.ndarray) -> np.ndarray:
    """In base 10. Printing a number is slow and most of them repeat, so each is printed once."""
    distinct, rows = np.unique(logs, return_inverse=True)
    numbers = np.where(np.isneginf(distinct), LOG10_NEVER, distinct / LN_10).tolist()
    return np.array([pattern % number for number in numbers], object)[rows]


class _Section(NamedTuple):
    """Entries of one order, as the file lists them."""

    words: np.ndarray  # (entries, order), as places in the list of unigrams
    probs: np.ndarray
    backoffs: np.ndarray
    lines: np.ndarray


class _Parser:
    """Reads the file from top to bottom. `_fields` is the current line, or empty at the end."""

    def __init__(self, path: PathLike, encoding: str) -> None:
        self.path = path
        self.unigrams: dict[bytes, int] = {}
        self.needs_tokenizer = False
        self._lines = read_lines(path, encoding=encoding)
        self._lines_read = 0
        self._line = 0  # the last that was not blank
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
        for line in self._lines:
            self._lines_read += 1
            if fields := split_at_ascii_space(line):
                self._line, self._fields = self._lines_read, fields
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
        parts, is_over = [], False
        while not is_over:
            lines = list(islice(self._lines, _LINES_AT_ONCE))
            headings = (
                at for at, line in enumerate(lines) if "\\" in line and _HEADING.match(line)
            )
            end = next(headings, len(lines))
            parts.append(self._entries(lines[:end], order))
            is_over = end < _LINES_AT_ONCE
        self._lines = chain(lines[end:], self._lines)
        self._advance()
        return _Section(*map(np.concatenate, zip(*parts, strict=True)))

    def _entries(self, lines: list[str], order: int) -> _Section:
        """Bytes split at ASCII's white space alone, as the format asks."""
        text = "\n".join([*lines, ""]).encode().replace(b"\n", b" %b " % _LINE_END)
        fields = np.fromiter(text.split(), object)
        ends = np.flatnonzero(fields == np.array(_LINE_END, object))
        widths = np.diff(ends, prepend=-1) - 1
        (filled,) = np.nonzero(widths)
        firsts, widths = (ends - widths)[filled], widths[filled]
        numbers = self._lines_read + 1 + filled
        self._lines_read += len(lines)
        self._line = int(numbers.max(initial=self._line))

        has_backoff = widths == order + 2
        for line in numbers[~has_backoff & (widths != order + 1)]:
            problem = f"expected a probability, {order} word(s) and perhaps a back-off weight."
            raise self.fault(problem, line)
        spellings = fields[firsts[:, None] + np.arange(1, order + 1)].ravel().tolist()
        for word in spellings if order == 1 else ():
            self.unigrams.setdefault(word, len(self.unigrams))
        words = np.fromiter(map(self.unigrams.get, spellings, repeat(ABSENT)), np.int32)
        for at in np.flatnonzero(words == ABSENT):
            problem = f"the word {spellings[at].decode()!r} is not among the 1-grams."
            raise self.fault(problem, numbers[at // order])
        probs, backoffs = self._logarithms(fields[firsts], numbers, 0.0), np.zeros(len(firsts))
        written = fields[firsts[has_backoff] + order + 1]
        backoffs[has_backoff] = self._logarithms(written, numbers[has_backoff], 100.0)
        return _Section(words.reshape(-1, order), probs, backoffs, numbers)

    def _logarithms(self, fields: np.ndarray, lines: np.ndarray, most: float) -> np.ndarray:
        values: list[float] = []
        try:
            values.extend(map(float, fields.tolist()))
        except ValueError:  # `values` holds those before the fault
            text, line = fields[len(values)].decode()[:40], lines[len(values)]
            raise self.fault(f"expected a number such as -1.5, not {text!r}.", line) from None
        logarithms = np.array(values)
        for at in np.flatnonzero(~(logarithms <= most)):
            problem = f"{fields[at].decode()[:40]} is not a logarithm of {most:g} or less."
            raise self.fault(problem, lines[at])
        return logarithms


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
    tokenizer, ids = _number_words(path, [word.decode() for word in parser.unigrams], tokenizer)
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
    ngrams = [section.words for section in sections]
    rows = [np.zeros(len(each), np.int64) for each in ngrams]
    levels = []
    for depth, section in enumerate(sections):
        # Pruning may drop the prefix of an n-gram that it keeps, so a level also holds the
        # prefixes of all longer n-grams.
        wanted = [
            prefixes * radix + ids[longer[:, depth]]
            for prefixes, longer in zip(rows, ngrams[depth:], strict=True)
        ]
        keys, found = np.arange(radix), np.concatenate(wanted)
        if depth:
            keys, found = numbered(found)
        own, *rows = np.split(found, np.cumsum(list(map(len, wanted)))[:-1])
        if (repeated := np.flatnonzero(np.bincount(own)[own] > 1)).size:
            first, again = np.flatnonzero(own == own[repeated[0]])[:2]
            problem = f"this n-gram is also on line {section.lines[first]}. Remove one."
            raise parser.fault(problem, section.lines[again])
        level = Level(keys, np.full(len(keys), np.nan), np.zeros(len(keys)))
        level.log_probs[own] = section.probs * LN_10
        level.log_backoffs[own] = section.backoffs * LN_10
        levels.append(level)
    if np.isnan(levels[0].log_probs[UNKNOWN_ID]):
        levels[0].log_probs[UNKNOWN_ID] = LOG10_MISSING_UNKNOWN * LN_10
    return levels
