"""Reading and writing n-best lists, in Moses's format or as a recogniser's table.

0 ||| the house is small ||| lm= -12.1 tm= -3.2 -4.7 ||| -6.4
"""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from kerasmt._support.atomic import write_lines
from kerasmt.corpora import CorpusError
from kerasmt.corpora.files import PathLike, format_suffix
from kerasmt.corpora.lines import read_lines
from kerasmt.rescoring.escapes import escape_name, escape_text, unescape
from kerasmt.rescoring.hypotheses import Hypothesis, NBestList, NBestLists
from kerasmt.rescoring.nbest_table import read_table, table_lines
from kerasmt.rescoring.transcripts import read_references

__all__ = [
    "Hypothesis",
    "NBestList",
    "NBestLists",
    "format_nbest_line",
    "read_nbest",
    "read_references",
    "write_nbest",
]

_LAYOUT = "id ||| text ||| features ||| total"
_OPENS_A_RECORD = re.compile(r"\s*(?:[^\s,;|]|(?<=[0-9A-F]);)+\s*\|\|\|")
_LINE_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_NUMBERED = re.compile(r"(.+)\[([0-9]{1,9})\]", re.DOTALL)
_SOURCE_SPAN = re.compile(r" \|[0-9]+-[0-9]+\|(?= |$)")  # Moses can put one after each phrase
# Marian puts these between the text and the features.
_ABOUT_WORDS = re.compile(r"WordScores=.*|(?:\d++-\d++\s*+)*|[\d.e-]+,[\d.e,\s-]+")
_SPARSE = re.compile(r"_|^(OOVPenalty|PassThrough|Glue)$")  # the named ones are Joshua's and cdec's
_UNLABELLED = "score"


def read_nbest(path: PathLike, *, encoding: str = "utf-8") -> NBestLists:
    """Read Moses lists, or a table of utterance id, text and scores. The content tells which.

    A feature with several values, such as `tm= -3 -4`, becomes `tm[0]` and `tm[1]`.
    """
    lines = list(read_lines(path, encoding=encoding))
    opening = [line for line in lines if line.strip()][:10]
    is_moses = 2 * sum(bool(_OPENS_A_RECORD.match(line)) for line in opening) >= len(opening)
    lists = _read_moses(path, lines) if is_moses else read_table(path, lines)
    if not lists:
        raise CorpusError(f"{path} holds no hypotheses.")
    return NBestLists(lists)


def write_nbest(path: PathLike, lists: Iterable[NBestList]) -> None:
    """Write Moses lists, or a table if the name has `.tsv` or `.csv`. `.gz` compresses."""
    delimiter = {".tsv": "\t", ".csv": ","}.get(format_suffix(path))
    moses_lines = (
        format_nbest_line(each.id, hypothesis.text, hypothesis.features, hypothesis.total)
        for each in lists
        for hypothesis in each.hypotheses
    )
    write_lines(path, table_lines(list(lists), delimiter) if delimiter else moses_lines)


def format_nbest_line(
    sentence_id: int | str, text: str, features: Mapping[str, float], total: float
) -> str:
    """One Moses record, without a line end. `read_nbest` gives back any text exactly."""
    fields = escape_name(str(sentence_id)), escape_text(text), " ".join(_feature_words(features))
    return " ||| ".join([*fields, repr(float(total))])


def _feature_words(features: Mapping[str, float]) -> Iterator[str]:
    continuation = None
    for name, value in features.items():
        numbered = _NUMBERED.fullmatch(name)
        if numbered and name == continuation:
            continuation = f"{numbered[1]}[{int(numbered[2]) + 1}]"
        elif numbered and _opens_a_group(numbered[1], name, list(features)):
            continuation = f"{numbered[1]}[1]"
            yield f"{escape_name(numbered[1])}="
        else:
            continuation = None
            yield f"{escape_name(name)}="
        yield repr(float(value))


def _opens_a_group(label: str, name: str, names: list[str]) -> bool:
    first = names.index(name)
    return label not in names and names[first : first + 2] == [f"{label}[0]", f"{label}[1]"]


def _read_moses(path: PathLike, lines: list[str]) -> list[NBestList]:
    found: dict[int | str, tuple[int, list[Hypothesis]]] = {}
    features_by_line = {}
    parser, previous = _RecordParser(), None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            id, hypothesis = parser.parse(line)
        except ValueError as error:
            raise CorpusError(f"{path}, line {number}: {error}") from None
        if id != previous and id in found:
            raise CorpusError(
                f"{path}, line {number}: the id {id!r} already had its list, from line "
                f"{found[id][0]}. If files were joined, number their sentences through."
            )
        found.setdefault(id, (number, []))[1].append(hypothesis)
        features_by_line[number], previous = hypothesis.features, id
    _warn_of_missing_features(path, features_by_line)
    lists = [NBestList(id, each, f"{path}, line {first}") for id, (first, each) in found.items()]
    in_numbers = all(isinstance(id, int) for id in found)
    return sorted(lists, key=lambda each: each.id) if in_numbers else lists


def _warn_of_missing_features(
    path: PathLike, features_by_line: Mapping[int, Mapping[str, float]]
) -> None:
    """A line may leave out a sparse feature, but hardly another."""
    counts = Counter(name for features in features_by_line.values() for name in features)
    for name, count in counts.items():
        if not _SPARSE.search(name) and len(features_by_line) / 2 <= count < len(features_by_line):
            line = next(line for line, found in features_by_line.items() if name not in found)
            warnings.warn(
                f"{path}, line {line}: the feature {name!r} is missing, and counts as 0. "
                f"{count:,} of {len(features_by_line):,} lines have it.",
                stacklevel=4,
            )
            return


class _RecordParser:
    """Parses lines, and holds each to the shape of those before it."""

    def __init__(self) -> None:
        self._field_count = 0
        self._widths: dict[str, int] = {}

    def parse(self, line: str) -> tuple[int | str, Hypothesis]:
        fields = [field.strip() for field in line.split("|||")]
        while len(fields) > 4 and "=" in fields[3] and _ABOUT_WORDS.fullmatch(fields[2]):
            del fields[2]
        has_total_only = len(fields) == 3 and len(fields[2].split()) == 1 and "=" not in fields[2]
        if (len(fields) < 4 and not has_total_only) or not fields[0]:
            raise ValueError(f"expected `{_LAYOUT}`.")
        self._field_count = self._field_count or len(fields)
        if len(fields) != self._field_count:
            raise ValueError(
                f"this line has {len(fields)} fields, and the first has {self._field_count}. "
                f"Expected `{_LAYOUT}`, with any `|||` in the text escaped."
            )
        id, text, features, total = (*fields[:2], "", fields[2]) if has_total_only else fields[:4]
        text = unescape(_SOURCE_SPAN.sub("", text))
        hypothesis = Hypothesis(text, self._features(features), _number(total))
        return int(id) if _LINE_NUMBER.fullmatch(id) else unescape(id), hypothesis

    def _features(self, field: str) -> dict[str, float]:
        """Moses writes `lm= -1 -2`, or `lm: -1 -2` of old. cdec writes `lm=-1`."""
        groups: dict[str, list[float]] = {}
        label = _UNLABELLED
        for word in field.split():
            value = word
            if word.endswith(("=", ":")):
                label, value = unescape(word[:-1]), ""
            elif "=" in word:
                name, _, value = word.rpartition("=")
                label = unescape(name)
            groups.setdefault(label, []).extend([_number(value)] if value else [])
        groups.pop("WordScores", None)  # one for each word, and so not a feature
        features: dict[str, float] = {}
        for label, values in groups.items():
            if not values:
                raise ValueError(f"the feature {label!r} has no value.")
            if len(values) != (width := self._widths.setdefault(label, len(values))):
                raise ValueError(f"{label!r} has {len(values)} values here, and {width} above.")
            names = [label] if width == 1 else [f"{label}[{index}]" for index in range(width)]
            features.update(zip(names, values, strict=True))
        return features


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"expected a finite number such as -1.5, not {text[:40]!r}.")
    return value
