"""BLEU and word error rate as counts that add up over sentences, so that tuning can swap one.

`merit` takes summed counts of shape (..., counts), and higher is better. `percent` is the figure to
report, for one row of them.
"""

import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import jiwer
import numpy as np
from sacrebleu.metrics import BLEU

from kerasmt.evaluation.metrics import bleu_metric
from kerasmt.rescoring.hypotheses import NBestLists, one_for_each_list

ORDERS = 4

References = Iterable[str | Sequence[str]] | Mapping[Any, str | Sequence[str]]


class Bleu:
    """Counts are: the hypothesis's length, the reference's, n-grams matched, and n-grams in all."""

    def __init__(self, bleu: BLEU) -> None:
        self._bleu = bleu

    def counts(self, hypothesis: str, references: Sequence[str]) -> list[int]:
        found = self._bleu.corpus_score([hypothesis], [[each] for each in references])
        return [found.sys_len, found.ref_len, *found.counts, *found.totals]

    def merit(self, counts: np.ndarray) -> np.ndarray:
        """sacreBLEU's default formula for many rows at once, which its own code cannot take."""
        length, reference_length = counts[..., 0], counts[..., 1]
        matched, possible = counts[..., 2 : 2 + ORDERS], counts[..., 2 + ORDERS :]
        smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched == 0, axis=-1))
        precision = np.log(smoothed / np.maximum(possible, 1)).mean(axis=-1)
        brevity = np.minimum(1 - reference_length / np.maximum(length, 1), 0)
        defined = matched.any(axis=-1) & possible.all(axis=-1)
        return 100 * np.exp(precision + brevity) * defined

    def percent(self, counts: np.ndarray) -> float:
        length, reference_length, *ngrams = counts.tolist()
        matched, possible = ngrams[:ORDERS], ngrams[ORDERS:]
        return BLEU.compute_bleu(matched, possible, length, reference_length, "exp").score


class WordErrorRate:
    """Counts are: the word errors, and the reference's words."""

    def counts(self, hypothesis: str, references: Sequence[str]) -> list[int]:
        if len(references) != 1:
            raise ValueError("The word error rate takes one reference for each list.")
        found = jiwer.process_words(references[0], hypothesis)
        wrong = found.substitutions + found.deletions
        return [wrong + found.insertions, wrong + found.hits]

    def merit(self, counts: np.ndarray) -> np.ndarray:
        return -100 * counts[..., 0] / np.maximum(counts[..., 1], 1)

    def percent(self, counts: np.ndarray) -> float:
        return abs(float(self.merit(counts)))


Metric = Bleu | WordErrorRate


def metric_name(name: str) -> str:
    if name.lower() not in ("bleu", "wer"):
        raise ValueError(f"The metric must be bleu or wer, not {name!r}.")
    return name.lower()


def count_matches(
    name: str, lists: NBestLists, references: References, lowercase: bool
) -> tuple[Metric, np.ndarray]:
    """The metric, and its counts for each hypothesis of each list in turn."""

    def fold(text: str) -> str:
        # jiwer splits at plain spaces alone, and neither metric composes accents.
        return " ".join(unicodedata.normalize("NFC", text.lower() if lowercase else text).split())

    truths = [
        [fold(text) for text in ([each] if isinstance(each, str) else each)]
        for each in one_for_each_list(lists, references, "reference")
    ]
    if [] in truths:
        raise lists[truths.index([])]._fault("its list of references is empty. Give at least one.")
    texts = [[fold(hypothesis.text) for hypothesis in each.hypotheses] for each in lists]
    _warn_of_unlike_case(texts, truths)
    metric = Bleu(bleu_metric(chain(*truths))) if name == "bleu" else WordErrorRate()
    counts = []
    for hypotheses, truth in zip(texts, truths, strict=True):
        distinct = {text: metric.counts(text, truth) for text in set(hypotheses)}
        counts += [distinct[text] for text in hypotheses]
    return metric, np.array(counts, np.int64)


def _warn_of_unlike_case(hypotheses: list[list[str]], references: list[list[str]]) -> None:
    one, other = ("".join(map("".join, side)) for side in (hypotheses, references))
    if one.islower() != other.islower() and one != one.swapcase() and other != other.swapcase():
        warnings.warn(
            f"The {'hypotheses' if one.islower() else 'references'} are all in lower case and the "
            f"{'references' if one.islower() else 'hypotheses'} are not. To ignore case, give "
            "`lowercase=True` or --lowercase.",
            stacklevel=4,
        )
