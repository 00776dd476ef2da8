"""The `columns` option: which two columns, keys or languages are the source and the target."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from kerasmt.corpora.column_names import language_code, meaning
from kerasmt.corpora.errors import COLUMNS_OPTION, CorpusError, listing

Columns = Sequence[str | int]


def checked(columns: Columns | None) -> Columns | None:
    if columns is None:
        return None
    pair = list(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else []
    if len(pair) != 2 or not all(isinstance(one, str | Integral) for one in pair):
        raise CorpusError(
            f"columns takes two names or numbers, such as ('en', 'fr') or (0, 1), not {columns!r}."
        )
    return [one if isinstance(one, str) else int(one) for one in pair]


def folded(name: object) -> str:
    """A name as it is compared: letter case, spacing and the choice of - or _ do not count."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return " ".join(text.replace("_", "-").split())


def positions(names: Sequence[object], column: str | int) -> list[int]:
    """Where `column` is among `names`. Failing its very name, `fr` finds `fr-FR` or `French`."""
    if isinstance(column, int):
        return [column] if 0 <= column < len(names) else []
    wanted = folded(column)
    if exact := [at for at, name in enumerate(names) if folded(name) == wanted]:
        return exact
    return [at for at, name in enumerate(names) if _same_language(folded(name), wanted)]


def _same_language(one: str, other: str) -> bool:
    if "-" in one and "-" in other:  # fr-CA is not fr-FR
        return False
    if len(shorter := min(one, other, key=len)) <= 3 and max(one, other).startswith(f"{shorter}-"):
        return True
    first, second = (meaning(name) or language_code(name) for name in (one, other))
    return first is not None and first == second and "id" not in (one, other)  # seldom Indonesian


def choose_columns(
    names: Sequence[object],
    columns: Columns | None,
    place: str,
    candidates: Sequence[int] | None = None,
) -> tuple[int, int]:
    """The positions of source and target. Without `columns`, there must be two `candidates`."""
    if columns is None:
        return _evident(names, range(len(names)) if candidates is None else candidates, place)
    chosen = []
    for column in columns:
        found = positions(names, column)
        if len(found) != 1:
            raise CorpusError(
                f"{place} has {'more than one' if found else 'no'} column {column!r}. "
                + _offer(names)
            )
        chosen += found
    if chosen[0] == chosen[1]:
        raise CorpusError(f"{place}: source and target are the same column. {_offer(names)}")
    return chosen[0], chosen[1]


def _evident(names: Sequence[object], candidates: Sequence[int], place: str) -> tuple[int, int]:
    meanings = {at: meaning(str(names[at])) for at in candidates}
    sides = [at for at in candidates if meanings[at] != "credits"]
    if len(sides) < 2:
        raise CorpusError(
            f"{place} needs two columns of text, a source and a target, but has "
            f"{listing(names[at] for at in sides) or 'none'}."
        )
    if len(sides) > 2:
        raise CorpusError(f"{place} has more than two columns. {_offer(names)}")
    first, second = sides
    if meanings[first] == "target" or meanings[second] == "source":
        return second, first
    return first, second


def _offer(names: Sequence[object]) -> str:
    return f"Choose two of {listing(names)} with {COLUMNS_OPTION}, by name or by number from 0."


def is_reversed(languages: Sequence[str], columns: Columns | None, place: str) -> bool:
    """For a format with a source and a target of its own, whether `columns` turns them round."""
    if columns is None:
        return False
    roles = ["source", "target"]
    by_role = all(positions(roles, column) for column in columns)
    is_target = [bool(positions(languages[1:], column)) for column in columns]
    if not (by_role or languages[0]) and sum(is_target) == 1:
        return is_target[0]  # a catalogue does not name its source's language
    names = roles if by_role else [one or role for one, role in zip(languages, roles, strict=True)]
    return choose_columns(names, columns, place)[0] == 1


def fields_of(record: Iterable[Any]) -> Mapping[Any, Any]:
    """A record's values by key or position. Hugging Face nests its own under `translation`."""
    if not isinstance(record, Mapping):
        return dict(enumerate(record))
    nested = record.get("translation")
    return nested if isinstance(nested, Mapping) else record


def choose_keys(fields: Mapping[Any, Any], columns: Columns | None, place: str) -> list[Any]:
    """The source's and the target's key. Of more than two, only those that hold text count."""
    names = list(fields)
    texts = [at for at, value in enumerate(fields.values()) if isinstance(value, str | None)]
    chosen = choose_columns(names, columns, place, texts if len(names) > 2 else None)
    return [names[at] for at in chosen]
