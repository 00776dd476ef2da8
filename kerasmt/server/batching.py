"""Sharing a model among requests.

Each request runs the prose layer in a thread of its own, with its own format and glossary. Only
its calls to the model meet those of the others, so it gets what it would get alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kerasmt.documents.translator import Texts, TextTranslator
from kerasmt.prose.modes import AUTO
from kerasmt.prose.results import Draft
from kerasmt.server.lanes import Lanes, Row, Work
from kerasmt.tokens.requests import SearchSettings


@dataclass
class _Search:
    model: TextTranslator
    settings: SearchSettings  # whose `prefix` says only whether there are any

    def __call__(self, rows: Sequence[Row]) -> list[list[Draft]]:
        sentences, prefixes = map(list, zip(*rows, strict=True))
        settings = self.settings._replace(prefix=prefixes if self.settings.prefix else None)
        return self.model._drafts(sentences, settings)


@dataclass
class _Scoring:
    model: TextTranslator

    def __call__(self, rows: Sequence[Row]) -> list[np.ndarray]:
        return self.model._scores_up_to(*map(list, zip(*rows, strict=True)))


class StandIn(TextTranslator):
    """Translates as `model` does. A subclass steps in between the prose layer and the model."""

    def __init__(self, model: TextTranslator) -> None:
        self.model, self.prose, self.languages = model, model.prose, model.languages
        self.source_tokenizer = model.source_tokenizer
        self.target_tokenizer = model.target_tokenizer
        self.length_penalty = model.length_penalty
        self.no_repeat_ngram_size = model.no_repeat_ngram_size
        self._search_defaults: dict[str, Any] = getattr(model, "_search_defaults", {})

    def translate(self, sources: Texts, **options: Any) -> Any:  # type: ignore[override]
        return super().translate(sources, **self._search_defaults | options)

    def _scores_up_to(self, *columns: Any) -> list[np.ndarray]:
        return self.model._scores_up_to(*columns)


class Batched(StandIn):
    def __init__(self, model: TextTranslator, lanes: Lanes, prose: bool | None = None) -> None:
        super().__init__(model)
        self.prose = (model.prose or AUTO) if prose is None else prose
        self._lanes, self._may_regroup = lanes, not getattr(model, "_depends_on_batch", False)

    def _drafts(self, sentences: list[str], search: SearchSettings) -> list[list[Draft]]:
        work = _Search(self.model, search._replace(prefix=bool(search.prefix)))
        return self._run(work, sentences, search.prefix or [""] * len(sentences))

    def _scores_up_to(self, *columns: Any) -> list[np.ndarray]:
        return self._run(_Scoring(self.model), *columns)

    def _run(self, work: Work, *columns: Sequence[Any]) -> list[Any]:
        rows = list(zip(*columns, strict=True))
        return list(self._lanes.run(work, rows, self._may_regroup)) if rows else []
