"""Choosing among a decoder's hypotheses again, by a weighted sum of old and new scores."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from kerasmt.baselines.scoring import learner_of
from kerasmt.rescoring import mert
from kerasmt.rescoring.features import (
    LIST_PREFIX,
    TOTAL,
    UNKNOWN_SUFFIX,
    WORD_PENALTY,
    Texts,
    added_features,
    list_features,
    score_in_turn,
    takes_sources,
)
from kerasmt.rescoring.hypotheses import Hypothesis, NBestList, NBestLists
from kerasmt.rescoring.sufficient_statistics import Metric, References, count_matches, metric_name
from kerasmt.rescoring.weights import SavedWeights, read_weights, write_weights


@dataclass(frozen=True)
class RescoringReport:
    """BLEU or word error rate, in percent, of three ways to choose from each list."""

    metric: str
    first_best: float  # the decoder's choice
    rescored: float  # the rescorer's
    oracle: float  # that of someone who knows the references
    lists: NBestLists = field(repr=False)  # in the rescorer's order


class Rescorer:
    """Reranks n-best lists with any models that have `score`.

    ```python
    lists, references = read_nbest("dev.nbest"), list(read_text("dev.en"))
    rescorer = Rescorer({"lm": language_model}).fit(lists, references, metric="bleu")
    rescorer.rerank(read_nbest("test.nbest"))
    ```

    `features` names those of the lists' own scores that count, where `total` is the decoder's
    total. By default all do. Until `fit`, the total and each model have the weight 1.

    A `language_model.dynamic()` learns from each hypothesis that is chosen, before the next list.
    """

    def __init__(self, models: Mapping[str, Any], *, features: Iterable[str] | None = None) -> None:
        if not isinstance(models, Mapping):
            raise TypeError('Give the models by name: Rescorer({"lm": model}).')
        for name, model in models.items():
            takes_sources(name, model)
            reserved = name.startswith(LIST_PREFIX) or name.endswith(UNKNOWN_SUFFIX)
            if reserved or name in (TOTAL, WORD_PENALTY):
                raise ValueError(f"{name!r} is the name of a feature. Give the model another.")
        self.models = dict(models)
        self._features = (
            None if features is None else [features] if isinstance(features, str) else [*features]
        )
        has_total = self._features is None or TOTAL in self._features
        self.weights: dict[str, float] = dict.fromkeys([TOTAL] * has_total + [*models], 1.0)
        self._untuned = dict(self.weights)
        self.metric = "bleu"
        self.tuning_report: RescoringReport | None = None

    def fit(
        self,
        lists: Iterable[NBestList],
        references: References,
        metric: str = "bleu",
        *,
        sources: Texts | None = None,
        lowercase: bool = False,
        seed: int = 0,
    ) -> Self:
        """Tune the weights for `bleu` or `wer`. Translators among the models need `sources`.

        References and sources are in the order of the lists, or keyed by the lists' ids. A
        reference may be a list of several. `lowercase` makes the metric ignore letter case.
        """
        lists, metric = _nonempty(lists), metric_name(metric)
        scorer, counts = count_matches(metric, lists, references, lowercase)
        columns = self._with_models(list_features(lists, self._features), lists, sources, {})
        rows = _padded_rows(lists)
        # With all weights at zero every list ties, and its first hypothesis wins.
        starts = [{TOTAL: 1.0}, self.weights, {}]
        weights = mert.tune(
            np.stack(list(columns.values()), axis=-1)[rows],
            counts[rows],
            scorer.merit,
            [np.array([start.get(name, 0.0) for name in columns]) for start in starts],
            seed,
        )
        self.weights = dict(zip(columns, weights.tolist(), strict=True))
        self.metric = metric
        self.tuning_report = self._report(metric, scorer, counts, lists, columns)
        return self

    def rerank(self, lists: Iterable[NBestList], *, sources: Texts | None = None) -> list[str]:
        """The best text of each list."""
        return [each.hypotheses[0].text for each in self.rescore(lists, sources=sources)]

    def rescore(self, lists: Iterable[NBestList], *, sources: Texts | None = None) -> NBestLists:
        """The lists sorted by their new totals, with the new features added."""
        lists = NBestLists(lists)
        return self._sorted(lists, self._columns(lists, sources)) if lists else lists

    def evaluate(
        self,
        lists: Iterable[NBestList],
        references: References,
        metric: str | None = None,
        *,
        sources: Texts | None = None,
        lowercase: bool = False,
    ) -> RescoringReport:
        """The first-best, rescored and oracle results, by default in the metric of `fit`."""
        lists, metric = _nonempty(lists), metric_name(metric or self.metric)
        scorer, counts = count_matches(metric, lists, references, lowercase)
        return self._report(metric, scorer, counts, lists, self._columns(lists, sources))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the weights as JSON. The models are saved on their own."""
        weights = {name: float(weight) for name, weight in self.weights.items()}
        write_weights(path, SavedWeights(self.metric, list(self.models), weights))

    @classmethod
    def load(cls, path: str | os.PathLike[str], models: Mapping[str, Any]) -> Self:
        """Join saved weights to the models, which must have the names that they were tuned with."""
        saved = read_weights(path)
        rescorer = cls(models)
        if set(saved.models) != set(models):
            raise ValueError(
                f"{path} was tuned for the models {sorted(saved.models)}, not {sorted(models)}. "
                "Give the same models, or tune again."
            )
        rescorer.weights, rescorer.metric = saved.weights, metric_name(saved.metric)
        return rescorer

    def _columns(self, lists: NBestLists, sources: Texts | None) -> dict[str, np.ndarray]:
        used = [name for name, weight in self.weights.items() if weight]
        wanted = [name.removeprefix(LIST_PREFIX) for name in used if name.startswith(LIST_PREFIX)]
        columns = self._with_models(
            list_features(lists, [TOTAL, *wanted]), lists, sources, self.weights
        )
        if strays := [name for name in used if name not in columns]:
            raise ValueError(
                f"There is a weight for {strays[0]!r}, but the features are {', '.join(columns)}."
            )
        if self.weights == self._untuned and self.weights.get(TOTAL):
            _warn_of_costs(lists)
        return columns

    def _with_models(
        self,
        columns: dict[str, np.ndarray],
        lists: NBestLists,
        sources: Texts | None,
        weights: Mapping[str, float],
    ) -> dict[str, np.ndarray]:
        """Dynamic models learn from what the `weights` choose: with none, each list's first."""
        learners = {name: new for name, model in self.models.items() if (new := learner_of(model))}
        columns = columns | added_features(lists, self.models, sources, learners)
        score_in_turn(lists, learners, columns, weights)
        return columns

    def _totals(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        weights = np.array([self.weights.get(name, 0.0) for name in columns])
        return mert.weighted(np.stack(list(columns.values()), axis=-1), weights)

    def _sorted(self, lists: NBestLists, columns: dict[str, np.ndarray]) -> NBestLists:
        added = [name for name in columns if name != TOTAL and not name.startswith(LIST_PREFIX)]
        rows = zip(
            self._totals(columns).tolist(), *(columns[name].tolist() for name in added), strict=True
        )
        rescored = []
        for each in lists:
            hypotheses = [
                Hypothesis(old.text, _merged(old.features, zip(added, values, strict=True)), total)
                for old, (total, *values) in zip(each.hypotheses, rows, strict=False)
            ]
            hypotheses.sort(key=lambda hypothesis: -hypothesis.total)
            rescored.append(replace(each, hypotheses=hypotheses))
        return lists._with(rescored)

    def _report(
        self,
        metric: str,
        scorer: Metric,
        counts: np.ndarray,
        lists: NBestLists,
        columns: dict[str, np.ndarray],
    ) -> RescoringReport:
        rows = _padded_rows(lists)
        counts = counts[rows]
        first, chosen = np.zeros(len(lists), int), self._totals(columns)[rows].argmax(axis=1)
        oracles = [mert.oracle(counts, scorer.merit, start) for start in (first, chosen)]
        best = max(oracles, key=lambda choices: float(scorer.merit(mert.summed(counts, choices))))
        first_best, rescored, oracle = (
            scorer.percent(mert.summed(counts, choices)) for choices in (first, chosen, best)
        )
        return RescoringReport(metric, first_best, rescored, oracle, self._sorted(lists, columns))


def _nonempty(lists: Iterable[NBestList]) -> NBestLists:
    if not (listed := NBestLists(lists)):
        raise ValueError("There are no n-best lists.")
    return listed


def _warn_of_costs(lists: NBestLists) -> None:
    totals = [[hypothesis.total for hypothesis in each.hypotheses] for each in lists]
    varied = [each for each in totals if min(each) < max(each)]
    if 2 * sum(each[0] == min(each) for each in varied) > len(varied):
        warnings.warn(
            "Most lists open with their lowest total, as if the scores were costs, but untuned "
            "weights take higher for better. Tune them with `fit` or --tune.",
            stacklevel=4,
        )


def _padded_rows(lists: NBestLists) -> np.ndarray:
    """Each hypothesis's place among all, of shape (lists, longest). Padding repeats the first."""
    sizes = np.array([len(each.hypotheses) for each in lists])[:, None]
    ranks = np.arange(sizes.max())
    return np.cumsum(sizes, axis=0) - sizes + np.where(ranks < sizes, ranks, 0)


def _merged(old: Mapping[str, float], new: Iterable[tuple[str, float]]) -> dict[str, float]:
    """The decoder's features keep their names, so a new `lm` beside theirs is `new_lm`."""
    merged = dict(old)
    for name, value in new:
        while name in merged or f"{name}[0]" in merged:
            name = f"new_{name}"
        merged[name] = value
    return merged
