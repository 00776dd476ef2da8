"""From hypotheses to distinct, ranked texts."""

from collections.abc import Iterable

import numpy as np

from kerasmt.documents.translator import MOST_DRAFTS
from kerasmt.prose.results import Draft
from kerasmt.search import Hypotheses
from kerasmt.tasks.results import Candidate
from kerasmt.tokens.token_ids import Ints
from kerasmt.tokens.tokenizer import Tokenizer

BLANK = Candidate("", 0.0, 0.0, True, (0,))


def drafts(
    batches: Iterable[tuple[Ints, Hypotheses]], tokenizer: Tokenizer, count: int
) -> list[list[Draft]]:
    """Each source's first hypotheses, apart from the impossible ones."""
    results: list[list[Draft]] = [[] for _ in range(count)]
    for rows, found in batches:
        places = np.nonzero(~np.isneginf(found.log_probs[:, :MOST_DRAFTS]))
        token_ids, *figures = (field[places] for field in found)
        for row, *draft in zip(rows[places[0]], tokenizer.decode(token_ids), *figures, strict=True):
            results[row].append(Draft.of(*draft))
    return results


def ranked_candidates(
    batches: Iterable[tuple[Ints, Hypotheses]],
    tokenizer: Tokenizer,
    count: int,
    length_penalty: float,
) -> list[list[Candidate]]:
    """Each source's candidates, best first. Of those with one text, the best stays."""
    results: list[list[Candidate]] = [[] for _ in range(count)]
    for rows, found in batches:
        scores = found.log_probs / np.maximum(found.lengths, 1) ** float(length_penalty)
        for place, row in enumerate(rows):
            order = np.argsort(-scores[place], kind="stable")
            order = order[np.isfinite(scores[place, order])]
            best: dict[str, Candidate] = {}
            for index, text in zip(
                order, tokenizer.decode(found.token_ids[place, order]), strict=True
            ):
                if text not in best:
                    ids, length, log_prob, finished = (field[place, index] for field in found)
                    score, tokens = float(scores[place, index]), tuple(ids[:length].tolist())
                    best[text] = Candidate(text, float(log_prob), score, bool(finished), tokens)
            results[row] = list(best.values())
    return results
