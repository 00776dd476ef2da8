"""Text in: the corpus types, and the readers that fill them."""

from kerasmt.corpora.corpus import ParallelCorpus, TextCorpus
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.reading import read_parallel, read_text

__all__ = ["CorpusError", "ParallelCorpus", "TextCorpus", "read_parallel", "read_text"]
