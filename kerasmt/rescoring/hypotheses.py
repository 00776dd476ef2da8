"""N-best lists in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar, overload

from kerasmt.corpora import CorpusError

T = TypeVar("T")


@dataclass(frozen=True)
class Hypothesis:
    """One output of a decoder, with its named scores and the total that it was ranked by."""

    text: str
    features: Mapping[str, float] = field(default_factory=dict)
    total: float = 0.0


@dataclass(frozen=True)
class NBestList:
    """The hypotheses for one input, with the decoder's choice first.

    The id is the input's line number, from 0, or the name of an utterance. `place` says where the
    list was read, for messages.
    """

    id: int | str
    hypotheses: Sequence[Hypothesis]
    place: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "hypotheses", tuple(self.hypotheses))
        if not self.hypotheses:
            raise ValueError(f"The list with id {self.id!r} has no hypotheses.")

    def _fault(self, problem: str) -> CorpusError:
        return CorpusError(f"{self.place or 'In the n-best lists'}: {problem}")


class NBestLists(Sequence[NBestList]):
    """One `NBestList` an input. It slices like the references: `lists[50:]`, `references[50:]`.

    ```python
    lists = NBestLists.from_candidates(translator.candidates(text, n=20) for text in sources)
    lists[0].hypotheses[0].text
    ```
    """

    def __init__(self, lists: Iterable[NBestList]) -> None:
        self._lists = tuple(lists)
        self._lines: range = lists._lines if isinstance(lists, NBestLists) else range(len(self))

    @classmethod
    def from_candidates(cls, candidates: Iterable[Iterable[Any]]) -> Self:
        """From what `Translator.candidates` returns for each source in turn."""

        def hypothesis(candidate: Any) -> Hypothesis:
            features = {"log_prob": float(candidate.log_prob)}
            return Hypothesis(candidate.text, features, float(candidate.score))

        return cls(
            NBestList(line, [*map(hypothesis, found)]) for line, found in enumerate(candidates)
        )

    def __len__(self) -> int:
        return len(self._lists)

    def __iter__(self) -> Iterator[NBestList]:
        return iter(self._lists)

    @overload
    def __getitem__(self, index: int) -> NBestList: ...
    @overload
    def __getitem__(self, index: slice) -> "NBestLists": ...
    def __getitem__(self, index: int | slice) -> "NBestList | NBestLists":
        if not isinstance(index, slice):
            return self._lists[index]
        part = NBestLists(self._lists[index])
        part._lines = self._lines[index]
        return part

    def _with(self, lists: Iterable[NBestList]) -> "NBestLists":
        """Other lists for the same inputs."""
        changed = NBestLists(lists)
        changed._lines = self._lines
        return changed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NBestLists) and self._lists == other._lists

    def __repr__(self) -> str:
        hypotheses = sum(len(each.hypotheses) for each in self)
        return f"<NBestLists: {len(self):,} lists, {hypotheses:,} hypotheses>"


def one_for_each_list(
    lists: NBestLists, texts: Iterable[T] | Mapping[Any, T], what: str
) -> list[T]:
    """Match sources or references to the lists: by id for a mapping, and otherwise by line."""
    if isinstance(texts, str):
        raise TypeError(f"Give the {what}s as a list or a dictionary, not as one string.")
    if isinstance(texts, Mapping):
        by_id = {str(key): text for key, text in texts.items()}
        for each in lists:
            if str(each.id) not in by_id:
                raise each._fault(f"there is no {what} with the id {each.id!r}.")
        return [by_id[str(each.id)] for each in lists]
    listed = list(texts)
    for index, (each, line) in enumerate(zip(lists, lists._lines, strict=True)):
        if str(each.id) != str(line):
            remedy = (
                f"Ids are line numbers of the {what}s, from 0, with none left out."
                if isinstance(each.id, int)
                else f"Give the {what}s keyed by id."
            )
            raise each._fault(f"expected the id {line}, not {each.id!r}. {remedy}")
        if index == len(listed):
            raise each._fault(
                f"the id {each.id} has no {what}: there are {len(listed):,} {what}s for "
                f"{len(lists):,} lists."
            )
    if len(listed) > len(lists):
        if not lists:
            raise CorpusError(f"There are {len(listed):,} {what}s, but no n-best lists.")
        raise lists[-1]._fault(
            f"this list is the last, but there are {len(listed):,} {what}s for {len(lists):,} "
            "lists. Each needs a list."
        )
    return listed
