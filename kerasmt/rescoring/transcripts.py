"""Reading the references or sources that go with n-best lists: one a line, or keyed by id."""

import re
from collections.abc import Iterator

from kerasmt.corpora import CorpusError
from kerasmt.corpora.files import PathLike
from kerasmt.corpora.lines import read_lines
from kerasmt.rescoring.escapes import unescape
from kerasmt.rescoring.hypotheses import NBestLists
from kerasmt.rescoring.keyed_tables import SEPARATORS, fitted, headed_table, trimmed_rows

_TRN_LINE = re.compile(r"(.*)\(([^()]+)\)\s*")
_NUMBER_AS_KEY = re.compile(r'.*\(([0-9]+)\)\s*$|\s*"?([0-9]+)"?(?:[\s,;]|$)')

Entry = tuple[int, str, str]  # line, id, text


def read_references(
    path: PathLike, lists: NBestLists, *, encoding: str = "utf-8"
) -> list[str] | dict[str, str]:
    """Read one text for each of `lists`. Sources are read the same way.

    The file is keyed by id: a table of id and text, Kaldi's `id text`, or NIST's `text (id)`.
    Where the lists' ids are line numbers, it may also have one text a line.
    """
    lines = list(read_lines(path, encoding=encoding))
    ids = {str(each.id) for each in lists}
    counted = ids == set(map(str, range(len(lists))))
    are_numbered = counted or all(isinstance(each.id, int) for each in lists)
    if table := headed_table(path, lines):
        entries = [(n, row[table.id_column], row[table.text_column]) for n, row in table.rows]
    elif not are_numbered or _has_ids(lines, ids):
        entries = _entries(path, lines, ids)
    else:
        while len(lines) > len(lists) and not lines[-1].strip():
            lines.pop()
        return [line.strip() for line in lines]
    found: dict[str, tuple[int, str]] = {}
    for line, id, text in entries:
        if found.setdefault(unescape(id), (line, text))[1] != text:
            raise CorpusError(
                f"{path}, line {line}: the id {id!r} has another text on line "
                f"{found[unescape(id)][0]}. Keep one, or use a file for each reference."
            )
    return {id: unescape(text) for id, (_, text) in found.items()}


def _has_ids(lines: list[str], ids: set[str]) -> bool:
    """Whether most lines are keyed by these numbers. One may open with its own by chance."""
    keys = {match[1] or match[2] for match in map(_NUMBER_AS_KEY.match, lines) if match}
    if len(ids) == 1:
        return any(line.partition("\t")[:2] == (*ids, "\t") for line in lines)
    return 2 * len(ids & keys) > len(ids)


def _entries(path: PathLike, lines: list[str], ids: set[str]) -> list[Entry]:
    """Of the layouts without a header, the one under which the file has most of the lists' ids."""

    def known(entries: list[Entry]) -> int:
        return len(ids & {unescape(id) for _, id, _ in entries})

    def known_before(separator: str) -> int:
        return len(ids & {unescape(line.split(separator)[0].strip(' "')) for line in lines})

    spaced = max(list(_kaldi_entries(lines)), list(_trn_entries(lines)), key=known)
    separator = max(SEPARATORS, key=known_before)
    if known(spaced) > known_before(separator):
        return spaced
    if known_before(separator) == 0:
        raise CorpusError(
            f"{path} has none of the lists' ids, such as {min(ids)!r}. Start each line with an id, "
            "then a tab and the text."
        )
    rows = (fitted(path, row, 2) for row in trimmed_rows(path, lines, separator))
    return [(line, cells[0], cells[1]) for line, cells in rows]


def _kaldi_entries(lines: list[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if fields := line.split(maxsplit=1):
            yield number, fields[0], "".join(fields[1:]).strip()


def _trn_entries(lines: list[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if match := _TRN_LINE.fullmatch(line):
            yield number, match[2].strip(), match[1].strip()
