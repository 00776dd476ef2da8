"""Named data sets, each with `.train`, `.validation` and `.test`."""

from kerasmt.datasets.grammar import phrasebook
from kerasmt.datasets.published import multi30k, penn_treebank, tatoeba
from kerasmt.datasets.splits import Splits

__all__ = ["Splits", "multi30k", "penn_treebank", "phrasebook", "tatoeba"]
