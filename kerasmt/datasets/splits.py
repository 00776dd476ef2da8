"""What every named data set returns."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from kerasmt.corpora import ParallelCorpus, TextCorpus

Corpus = TypeVar("Corpus", ParallelCorpus, TextCorpus)


@dataclass(frozen=True)
class Splits(Generic[Corpus]):
    """The three parts of a data set, and a line on its makers and terms."""

    train: Corpus
    validation: Corpus
    test: Corpus
    description: str
