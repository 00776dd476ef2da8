"""The elements of a `tf.data.Dataset`, a `PyDataset` or a generator, as columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import keras
import numpy as np

from kerasmt.text.preprocessor import Preprocessor
from kerasmt.tokens.token_ids import Examples, TokenIds

_WEIGHT_KEYS = ("weight", "sample_weight")
_FIRST_KEYS = ("source", "source_ids", "text", "target", "target_ids")


class Columns(NamedTuple):
    """For each side, a list of strings or of arrays of token ids."""

    sides: list[list[Any]]
    weights: list[float] | None
    is_batch: bool

    @classmethod
    def of(cls, element: Any, side_count: int) -> Self:
        *sides, weight = _fields(element, side_count)
        values = [_plain(side) for side in sides]
        is_batch = not _is_sentence(values[0])
        rows = [list(value) if is_batch else [value] for value in values]
        if any(len(side) != len(rows[0]) or not all(map(_is_sentence, side)) for side in rows):
            raise ValueError(
                f"Each side must hold as many sentences as the other, in {_shown(element)}."
            )
        rows = [[row.decode() if isinstance(row, bytes) else row for row in side] for side in rows]
        weights = None if weight is None else checked_weights(weight, len(rows[0])).tolist()
        return cls(rows, weights, is_batch)

    @classmethod
    def joined(cls, parts: Sequence["Columns"]) -> Self:
        sides = [
            [row for rows in side for row in rows]
            for side in zip(*(part.sides for part in parts), strict=True)
        ]
        if all(part.weights is None for part in parts):
            return cls(sides, None, True)
        return cls(sides, [w for part in parts for w in part.weights or [1.0] * part.size], True)

    @property
    def size(self) -> int:
        return len(self.sides[0])

    @property
    def is_text(self) -> bool:
        return all(isinstance(row, str) for side in self.sides for row in side)

    def rows(self) -> Iterator["Columns"]:
        for at in range(self.size):
            weights = self.weights and self.weights[at : at + 1]
            yield Columns([side[at : at + 1] for side in self.sides], weights, False)

    def examples(self, preprocessor: Preprocessor) -> Examples:
        if self.is_text:
            return preprocessor.encode(*self.sides)
        pairs = zip(preprocessor.tokenizers().items(), self.sides, strict=True)
        return {
            name: _token_ids(name, rows, each.vocabulary_size()) for (name, each), rows in pairs
        }


def checked_weights(weights: Any, count: int) -> np.ndarray:
    found = np.atleast_1d(np.asarray(weights))
    if (
        found.dtype.kind not in "biuf"
        or found.size != count
        or not (np.isfinite(found) & (found >= 0)).all()
    ):
        raise ValueError(
            f"Give {count:,} weight(s), one finite number of 0 or more for each example."
        )
    return found.ravel().astype(np.float32)


def _fields(element: Any, side_count: int) -> list[Any]:
    """Each side, and then the weight or None."""
    if isinstance(element, tuple | list) and element and isinstance(element[0], Mapping):
        element = _from_keras_data(*element)
    if isinstance(element, list) and any(isinstance(item, tuple) for item in element):
        raise ValueError("A list of tuples could be pairs or columns. Give a tuple of two lists.")
    if isinstance(element, Mapping):
        weight = next((element[key] for key in _WEIGHT_KEYS if key in element), None)
        for keys in (("source", "target"), ("source_ids", "target_ids"), ("text",)):
            if len(keys) >= side_count and all(key in element for key in keys[-side_count:]):
                return [*(element[key] for key in keys[-side_count:]), weight]
    elif isinstance(element, tuple) or (isinstance(element, list) and side_count > 1):
        if len(element) in (side_count, side_count + 1):
            return [*element, None][: side_count + 1]
    elif side_count == 1:
        return [element, None]
    wanted = (
        "(source, target), (source, target, weight), a dictionary with source and target"
        if side_count == 2
        else "a text, (text, weight), a dictionary with text"
    )
    raise ValueError(
        f"An element must be {wanted}, or what the preprocessor makes of those, "
        f"not {_shown(element)}."
    )


def _from_keras_data(x: Mapping[str, Any], y: Any = None, weight: Any = None) -> dict[str, Any]:
    target = "target" if "source" in x else "target_ids"
    return dict(x) | {
        key: value for key, value in {target: y, "weight": weight}.items() if value is not None
    }


def first_side(element: Any) -> Columns:
    """What `predict` reads of an element: the sources, or a language model's text."""
    while isinstance(element, tuple | Mapping):
        if isinstance(element, tuple):
            element = element[0]
        elif keys := [key for key in _FIRST_KEYS if key in element]:
            element = element[keys[0]]
        else:
            raise ValueError(f"There is no source or text in {_shown(element)}.")
    return Columns.of(element, 1)


def _shown(element: Any) -> str:
    return (
        f"a dictionary of {', '.join(map(str, element))}"
        if isinstance(element, Mapping)
        else f"{element!r:.80}"
    )


def _plain(value: Any) -> Any:
    if hasattr(value, "numpy"):  # a tensor of TensorFlow's
        value = value.numpy()
    elif keras.ops.is_tensor(value):
        value = np.asarray(value)
    if not isinstance(value, np.ndarray):
        return value
    if value.ndim > 1 and value.size and isinstance(value.flat[0], str | bytes):
        return value.ravel()  # such as the column that TextVectorization takes
    return value.item() if value.ndim == 0 else value


def _is_sentence(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return True
    if not isinstance(value, Sequence | np.ndarray):
        raise ValueError(f"A sentence must be a string or a row of token ids, not {value!r:.80}.")
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return value.ndim == 1 and value.dtype.kind in "iu"
    return len(value) > 0 and isinstance(value[0], int | np.integer)


def _token_ids(name: str, rows: list[Any], vocabulary_size: int) -> TokenIds:
    ids = TokenIds.from_lists([np.trim_zeros(np.asarray(row), "b").tolist() for row in rows])
    if ((ids.values <= 0) | (ids.values >= vocabulary_size)).any():
        raise ValueError(
            f"{name} run from 1 to {vocabulary_size - 1:,}, and 0 may only end or pad a row."
        )
    return ids
