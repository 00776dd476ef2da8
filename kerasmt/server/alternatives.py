"""Other translations of a text, which keep its codes, numbers and terms as the best one does."""

from typing import Any

from kerasmt.documents.translator import MOST_DRAFTS, TextTranslator
from kerasmt.prose.results import Draft, Translation
from kerasmt.server.batching import StandIn
from kerasmt.tokens.folding import folded
from kerasmt.tokens.requests import SearchSettings


class _Reranked(StandIn):
    """Offers the prose layer each sentence's drafts from that of `rank` on, searching only once."""

    def __init__(self, model: TextTranslator) -> None:
        super().__init__(model)
        self.rank, self._found = 0, dict[tuple[str, str], list[Draft]]()

    def _drafts(self, sentences: list[str], search: SearchSettings) -> list[list[Draft]]:
        asked = list(zip(sentences, search.prefix or [""] * len(sentences), strict=True))
        if new := [pair for pair in asked if pair not in self._found]:
            sources, prefixes = map(list, zip(*new, strict=True))
            search = search._replace(prefix=search.prefix and prefixes)
            self._found.update(zip(new, self.model._drafts(sources, search), strict=True))
        return [own[self.rank :] + own[: self.rank] for own in map(self._found.__getitem__, asked)]


def alternatives(
    translator: TextTranslator,
    texts: list[str],
    best: list[Translation],
    count: int,
    **options: Any,
) -> list[list[str]]:
    """Up to `count` for each text. None raises a doubt that its `best` translation does not."""
    reranked, found = _Reranked(translator), [list[str]() for _ in texts]
    for reranked.rank in range(MOST_DRAFTS):
        if all(len(own) == count for own in found):
            break
        others = reranked.translate(texts, beam_size=MOST_DRAFTS, **options)
        for own, first, other in zip(found, best, others, strict=True):
            is_new = folded(other.text) not in map(folded, (first.text, *own))  # as it looks
            if is_new and len(own) < count and set(other.warnings) <= set(first.warnings):
                own.append(other.text)
    return found
